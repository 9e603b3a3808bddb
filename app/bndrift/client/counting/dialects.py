"""The little that differs between engines."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import pyarrow as pa

Frame = nw.LazyFrame[Any]

_METHOD_LIMIT = "spark.sql.codegen.hugeMethodLimit"
_MOST_COMPILED_BYTES = "8000"
_setting = threading.Lock()


def collected(frame: Frame) -> pa.Table:
    if frame.implementation.is_polars():
        return frame.collect(engine="streaming").to_arrow()
    if frame.implementation.is_pyspark():
        with _small_methods(frame.to_native().sparkSession.conf):
            return frame.collect().to_arrow()
    return frame.collect().to_arrow()


def with_plain_names(frame: Frame, header: tuple[str, ...]) -> Frame:
    """Spark and DuckDB would read a dot in a column's name as a path, so they rename by place."""
    names = [f"c{place}" for place in range(len(header))]
    native: Any = frame.to_native()
    if frame.implementation.is_spark_like():
        native = native.toDF(*names)
    elif frame.implementation.is_duckdb():
        places = ", ".join(f"#{place} AS {name}" for place, name in enumerate(names, 1))
        native = native.project(places)
    else:
        return frame.rename(dict(zip(header, names, strict=True)))
    renamed: Frame = nw.from_native(native)
    return renamed


@contextmanager
def _small_methods(conf: Any) -> Iterator[None]:
    """Spark fuses a wide query into one method, which Java will not compile past 8,000 bytes."""
    with _setting:
        is_ours = conf.get(_METHOD_LIMIT, None) is None
        if is_ours:
            conf.set(_METHOD_LIMIT, _MOST_COMPILED_BYTES)
    try:
        yield
    finally:
        if is_ours:
            conf.unset(_METHOD_LIMIT)
