"""Whatever holds cases, as the body of a request. Frame libraries load only when one is given."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import orjson

from bndrift.client.transport import Content
from bndrift.errors import InvalidInput, TooLarge, quoted

Data = Any
"""A path, a file, bytes, a list of dicts, a dict of columns, or a data frame of any library."""

_MOST_COLLECTED_VALUES = 100_000_000
_FINITE = {str, int, bool, type(None)}


def normalised(data: Data) -> Any:
    """The data as a `Path`, bytes, an Arrow table or a lazy frame."""
    if isinstance(data, str | os.PathLike):
        # `Path.expanduser` would raise on a name such as Excel's `~$book.xlsx`.
        return _file(Path(os.path.expanduser(data)))  # noqa: PTH111
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, Mapping | list | tuple | Iterator) and not _is_stream(data):
        return as_json(data if isinstance(data, Mapping) else list(data))
    if hasattr(type(data), "read"):
        content = data.read()
        return content.encode() if isinstance(content, str) else content
    return _frame(data)


def is_lazy(data: Any) -> bool:
    """For data that is normalised."""
    return hasattr(type(data), "collect_schema")


@contextmanager
def content_of(data: Any) -> Iterator[Content]:
    """Normalised data as a body. A file is streamed, and a lazy frame is collected."""
    if isinstance(data, Path):
        with _reading(data):
            file = data.open("rb")
        with file:
            yield file
    elif isinstance(data, bytes):
        yield data
    else:
        yield arrow_stream(_collected(data) if is_lazy(data) else data)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"cannot read {quoted(path, 300)}: {error.strerror}") from error


def _file(path: Path) -> Path | bytes:
    """A pipe is read whole, since it has no length and a retry could not read it again."""
    with _reading(path):
        return path if path.is_file() else path.read_bytes()


def _is_stream(data: Any) -> bool:
    return hasattr(type(data), "read") or hasattr(type(data), "__arrow_c_stream__")


def as_json(data: Any) -> bytes:
    """Values that JSON lacks, such as NumPy's and decimals, go as a CSV file would hold them."""
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATETIME
    try:
        body = orjson.dumps(data, _plain, options)
        # JSON has no infinity. orjson writes null for it, which would make a value a gap.
        return orjson.dumps(_spelt(data), _plain, options) if b"null" in body else body
    except TypeError as error:
        raise InvalidInput(f"the cases cannot be sent as JSON: {error}") from error


def _spelt(value: Any) -> Any:
    """The value with each infinity as text."""
    if isinstance(value, dict):
        return {k: v if type(v) in _FINITE else _spelt(v) for k, v in value.items()}
    if isinstance(value, list):
        return [item if type(item) in _FINITE else _spelt(item) for item in value]
    if isinstance(value, float):
        return str(value) if math.isinf(value) else value
    return _spelt(_plain(value)) if type(value) not in _FINITE else value


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range | tuple):
        return list(value)
    if hasattr(value, "to_list"):
        return value.to_list()
    if isinstance(value, Enum):
        return value.value
    if getattr(value, "dtype", None) == "float32" and not value.shape:
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _frame(data: Any) -> Any:
    import narwhals as nw
    import pyarrow as pa

    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        return _from_pandas(data)
    if isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        return pa.table(data)
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        return frame
    if hasattr(data, "__arrow_c_stream__") and not isinstance(frame, nw.Series):
        return pa.table(data)
    raise InvalidInput(
        "expected a path, a list of dicts, or a pandas, Polars, Arrow, DuckDB or PySpark frame,"
        f" not {type(data).__name__}"
    )


def _from_pandas(frame: Any) -> Any:
    """A named index, as `groupby` leaves it, is data too."""
    import pyarrow as pa

    columns = [(str(name), values) for name, values in frame.items()]
    for name in frame.index.names:
        if name is not None and name not in frame.columns:
            columns.append((str(name), frame.index.get_level_values(name).to_series()))
    arrays = [_from_series(values) for _, values in columns]
    return pa.Table.from_arrays(arrays, [name for name, _ in columns])


def _from_series(values: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # Values of mixed types are sent as `to_csv` would write them.
        return pa.array(values.astype(object).map(str, na_action="ignore"), from_pandas=True)


def _collected(frame: Any) -> Any:
    most = _MOST_COLLECTED_VALUES // max(len(frame.collect_schema()), 1)
    table = frame.head(most + 1).collect(backend="pyarrow").to_native()
    if len(table) > most:
        raise TooLarge(
            f"this call sends the rows themselves, and the frame has over {most:,}. Select fewer"
            " columns, take a sample, or group the rows and give count_column"
        )
    return table


def arrow_stream(table: Any) -> memoryview:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue()).cast("B")
