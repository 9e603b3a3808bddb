"""xlsx workbooks, read by calamine."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import MEGABYTE, Limits
from bndrift.tables.arrow import from_texts
from bndrift.tables.header import ROWS_SEARCHED, find_header, known_names
from bndrift.tables.source import Expected, HeldSource, Source, check_shape
from bndrift.tables.spellings import text_of
from bndrift.unpacking import Body, opened

_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,7})([0-9]{1,10})["']""")
_BYTES_PER_CELL = 32
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_workbook(body: Body, limits: Limits, expected: Expected) -> Source:
    """The visible sheet with the most expected names; of equals, the first."""
    _check_size(body, limits)
    best: tuple[int, list[str], list[list[Any]]] | None = None
    for rows in _sheets(body):
        top = [list(map(text_of, row)) for row in rows[:ROWS_SEARCHED]]
        index = find_header(top, expected)
        if index is None:
            continue
        known = known_names(top[index], expected)
        if best is None or known > best[0]:
            best = known, top[index], rows[index + 1 :]
        if known >= expected.columns:
            break
    if best is None:
        raise InvalidInput("The workbook is empty: it has not even a header")
    _, header, rows = best
    check_shape(limits, len(header))
    columns = (from_texts(list(map(text_of, cells))) for cells in zip(*rows, strict=True))
    return HeldSource(header, [dict(enumerate(columns))])


def _sheets(body: Body) -> Iterator[list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with opened(body) as file, CalamineWorkbook.from_filelike(file) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible:
                    yield book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
    except (CalamineError, ValueError, OverflowError, OSError) as error:
        raise InvalidInput(f"The xlsx file is damaged: {quoted(error, 200)}") from error


def _check_size(body: Body, limits: Limits) -> None:
    try:
        with opened(body) as file, zipfile.ZipFile(file) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InvalidInput("The table is a zip file but no xlsx workbook; unzip it first")
            size = sum(member.file_size for member in archive.infolist())
            limits.check("body_bytes", size, "The size in bytes after unpacking xlsx")
            for member in archive.infolist():
                with archive.open(member) as xml:
                    size = _cells_spanned(xml) * _BYTES_PER_CELL
                limits.check("body_bytes", size, "The size in bytes of a sheet's cells")
    except _ZIP_ERRORS as error:
        raise InvalidInput(f"The xlsx file is cut off or damaged: {quoted(error)}") from error


def _cells_spanned(xml: IO[bytes]) -> int:
    """calamine allocates the whole rectangle around a sheet's cells, however few they are."""
    width, height, tail = 0, 0, b""
    while chunk := xml.read(MEGABYTE):
        if cells := _CELL.findall(tail + chunk):
            letters, numbers = map(set, zip(*cells, strict=True))
            width = max(width, *map(_column_number, letters))
            height = max(height, *map(int, numbers))
        tail = chunk[-64:]
    return width * height


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))
