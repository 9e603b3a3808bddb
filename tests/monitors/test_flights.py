"""A real year, in which weather and timetables move the data every day."""

from tests.monitors.support import Monitor, ok
from tests.shared_data import SHARED, needs_shared


@needs_shared
def test_the_year_has_few_alerts_and_the_blizzard_is_one(client):
    ok(client.put("/v1/networks/flights", content=(SHARED / "data/flights.bif").read_bytes()))
    monitor = Monitor.create(client, "flights", "flights", baseline="data", warmup=28)
    year = (SHARED / "data/flights.csv.gz").read_bytes()
    totals = ok(client.post(f"{monitor.path}/backfill?time_column=date&period=day", content=year))
    mechanisms = [(a["node"], a["opened_at"][:10]) for a in monitor.alerts(kind="mechanism")]
    assert (totals["batches"], totals["cases"]) == (365, 336_776)
    assert totals["alerts"] <= 46
    assert len(mechanisms) <= 40
    assert ("cancelled", "2013-02-08") in mechanisms
