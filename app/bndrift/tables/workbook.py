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
from bndrift.tables.source import Expected, HeldSource, Source, check_padding, check_shape
from bndrift.tables.spellings import DECIMAL_COMMA, text_of
from bndrift.unpacking import Body, opened

# A cell that closes itself holds only a style, and takes no room.
_PLACED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_PLACED_ROW = re.compile(rb"""\sr\s*=\s*["'](\d{1,10})["']""")
_ROW_OR_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?(?:(row)|c(?![^<>]*\sr\s*=))[\s/>]")
_BYTES_PER_CELL = 32
_ROWS_GLANCED = 20
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_workbook(body: Body, limits: Limits, expected: Expected) -> Source:
    """The visible sheet with the most expected names; of equals, the largest."""
    _check_size(body, limits)
    best: tuple[tuple[int, int], list[str], list[list[Any]]] | None = None
    for rows in _sheets(body):
        top = [list(map(text_of, row)) for row in rows[:ROWS_SEARCHED]]
        index = find_header(top, expected)
        if index is None:
            continue
        known = known_names(top[index], expected)
        fit = known, len(rows) * len(top[index])
        if best is None or fit > best[0]:
            best = fit, top[index], rows[index + 1 :]
        if known >= expected.columns > 1:
            break
    if best is None:
        raise InvalidInput("The workbook is empty: it has not even a header")
    _, header, rows = best
    check_shape(limits, len(header))
    return _Sheet(header, rows)


class _Sheet(HeldSource):
    def __init__(self, header: list[str], rows: list[list[Any]]) -> None:
        columns = (from_texts(list(map(text_of, cells))) for cells in zip(*rows, strict=True))
        super().__init__(header, [dict(enumerate(columns))])
        # Numbers that were pasted from another locale stay text.
        texts = (cell for row in rows[:_ROWS_GLANCED] for cell in row if isinstance(cell, str))
        self.decimal_commas_likely = any(map(re.compile(DECIMAL_COMMA).fullmatch, texts))
        self._last_row = list(map(text_of, next(filter(any, reversed(rows)), ())))

    def last_row(self) -> list[str]:
        return self._last_row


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
                    cells = _cells_spanned(xml)
                check_padding(limits, cells, member.file_size)
                limits.check("body_bytes", cells * _BYTES_PER_CELL, "A sheet's size in memory")
    except _ZIP_ERRORS as error:
        raise InvalidInput(f"The xlsx file is cut off or damaged: {quoted(error)}") from error


def _cells_spanned(xml: IO[bytes]) -> int:
    """calamine allocates the whole rectangle around a sheet's cells, however few they are."""
    width = height = last_row = rows = longest = run = 0
    for text in _whole_tags(xml):
        if cells := _PLACED_CELL.findall(text):
            letters, numbers = map(set, zip(*cells, strict=True))
            width = max(width, *map(_column_number, letters))
            height = max(height, *map(int, numbers))
        last_row = max([last_row, *map(int, _PLACED_ROW.findall(text))])
        # A cell without an address follows the one before it.
        for starts_row in _ROW_OR_UNPLACED_CELL.findall(text):
            rows, run = (rows + 1, 0) if starts_row else (rows, run + 1)
            longest = max(longest, run)
    return (width + longest) * (max(height, last_row + rows) if longest else height)


def _whole_tags(xml: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := xml.read(MEGABYTE):
        text, end, rest = (rest + chunk).rpartition(b">")
        rest = rest[-MEGABYTE:]
        yield text + end


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))
