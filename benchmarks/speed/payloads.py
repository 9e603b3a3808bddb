"""The same simulated cases in each format."""

import io

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa

from bndrift.networks.network import Network
from bndrift.networks.sampling import sample_codes


def frame(network: Network, rows: int, seed: int) -> pd.DataFrame:
    codes = sample_codes(network, rows, np.random.default_rng(seed))
    return pd.DataFrame(
        {
            node.name: np.array(node.states, dtype=object)[column]
            for node, column in zip(network.nodes, codes, strict=True)
        }
    )


def _arrow(cases: pd.DataFrame) -> bytes:
    table, file = pa.Table.from_pandas(cases), io.BytesIO()
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


def counts(network: Network, cases: pd.DataFrame) -> bytes:
    tables = [
        {
            "columns": node.family,
            "rows": cases.value_counts(list(node.family)).reset_index().to_numpy().tolist(),
        }
        for node in network.nodes
    ]
    return orjson.dumps({"cases": len(cases), "tables": tables})


FORMATS = {
    "CSV": lambda cases: cases.to_csv(index=False).encode(),
    "Parquet": lambda cases: cases.to_parquet(),
    "JSON": lambda cases: cases.to_json(orient="records").encode(),
    "Arrow": _arrow,
}
