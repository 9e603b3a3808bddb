"""Counts cases where they lie, into the body of `POST /counts`.

Values are matched by the service's own table code, so both sides apply one set of rules.
"""

import gzip
from typing import Any

import orjson

from bndrift.client.counting.held import count_held
from bndrift.client.counting.tally import Needs
from bndrift.client.data import is_lazy
from bndrift.resources import MonitorInfo, NetworkInfo

_WORTH_PACKING_BYTES = 2**14


def counted(
    data: Any, monitor: MonitorInfo, network: NetworkInfo, count_column: str | None
) -> bytes:
    """`data` is a lazy frame, an Arrow table or a path."""
    needs = Needs.of(monitor, network)
    if is_lazy(data):
        from bndrift.client.counting.engine import count_in_engine

        tally = count_in_engine(data, needs, count_column)
    else:
        tally = count_held(data, needs, count_column)
    body = orjson.dumps(tally.body(), option=orjson.OPT_SERIALIZE_NUMPY)
    return gzip.compress(body, 1) if len(body) > _WORTH_PACKING_BYTES else body
