"""Telling a table's format from its bytes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bndrift.errors import InvalidInput
from bndrift.limits import Limits
from bndrift.tables.delimited import DelimitedSource
from bndrift.tables.encoding import as_utf8
from bndrift.tables.ipc import IpcSource
from bndrift.tables.json_tables import read_json
from bndrift.tables.parquet import ParquetSource
from bndrift.tables.source import Expected, Source, check_shape
from bndrift.tables.totals import refuse_totals
from bndrift.tables.workbook import read_workbook
from bndrift.unpacking import Body, part_of, unpacked

_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*(?:[{\[\]]|$))')
_PARQUET = re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls or password-protected workbook",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x1f\x8b": "gzipped twice",
    b"%PDF-": "a PDF file",
    b"SQLite format 3": "an SQLite database",
}


@contextmanager
def open_table(body: Body | Source, limits: Limits, expected: Expected) -> Iterator[Source]:
    if isinstance(body, Source):
        yield body
        return
    with unpacked(body, limits, "body_bytes") as plain:
        if source := _binary_source(plain, limits, expected):
            refuse_totals(source)
            yield source
            return
        with as_utf8(plain, limits.code_page) as text:
            if _JSON.match(part_of(text, 0, 4096)):
                source = read_json(text, limits)
            else:
                source = DelimitedSource(text, limits, expected)
            check_shape(limits, len(source.header))
            refuse_totals(source)
            yield source


def _binary_source(body: Body, limits: Limits, expected: Expected) -> Source | None:
    start = part_of(body, 0, 16)
    if _PARQUET.match(start):
        return ParquetSource(body, limits)
    if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return IpcSource(body, limits)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(body, limits, expected)
    for magic, name in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise InvalidInput(
                f"The table is {name}; send CSV, JSON, Parquet, Arrow or xlsx, plain or gzipped"
            )
    return None
