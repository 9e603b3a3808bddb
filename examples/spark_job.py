"""Tests one day of a Parquet table. Spark does the counting, and only the counts are sent.

spark-submit examples/spark_job.py house /data/events 2025-03-01
"""

import sys

from pyspark.sql import SparkSession

from bndrift import Client

monitor, table, day = sys.argv[1:]
events = SparkSession.builder.getOrCreate().read.parquet(table)

result = Client().monitor(monitor).send(events.where(events["day"] == day), time=day)
print(f"{day}: {result.status} ({result.cases:,} cases)", *result.drifted)
sys.exit(3 if result.opened else 0)
