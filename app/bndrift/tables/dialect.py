"""How a delimited text is laid out: its separator, its header and where its rows start."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from bndrift.errors import InvalidInput
from bndrift.tables.header import ROWS_SEARCHED, Row, find_header, known_names, usual_width
from bndrift.tables.quoting import last_line_end
from bndrift.tables.source import Expected
from bndrift.tables.spellings import DECIMAL_COMMA, folded, readings

_SEPARATORS = "\t;,|"
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_DECLARATION = re.compile(rb'"?sep=([\t -!#-~])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: tuple[str, ...]
    start: int
    """The offset of the first row after the header."""


def plain_dialect(head: bytes, expected: Expected) -> Dialect | None:
    """The dialect of a clean file: the expected names on line 1, and as many fields on line 2."""
    lines = [match[0] for match in islice(_LINE.finditer(head), 2)]
    if len(lines) < 2:
        return None
    separator = max(_SEPARATORS, key=lambda candidate: lines[0].count(candidate.encode()))
    rows, ends = _split(lines, separator)
    if len(rows) < 2 or len(rows[0]) != len(rows[1]) or len(rows[0]) < 2:
        return None
    if known_names(rows[0], expected) < max(expected.columns, 2):
        return None
    return Dialect(separator, tuple(rows[0]), ends[0])


def find_dialect(head: bytes, expected: Expected) -> Dialect:
    """The dialect under which the first lines look most like the expected table."""
    declared = _DECLARATION.match(head)
    skipped = declared.end() if declared else 0
    lines = [match[0] for match in islice(_LINE.finditer(head, skipped), 2 * ROWS_SEARCHED)]
    separators = [declared[1].decode()] if declared else _separators_in(lines)
    trials = [trial for mark in separators if (trial := _try(lines, mark, expected))]
    if not trials:
        raise InvalidInput("The table is empty: it has not even a header")
    _, dialect = max(trials, key=lambda trial: trial[0])
    return Dialect(dialect.separator, dialect.header, skipped + dialect.start)


def has_decimal_commas(rows: bytes, separator: str) -> bool:
    """Whether the separator, or a value in these first rows, speaks for decimal commas."""
    if separator == ";":
        return True
    edge = '"' if separator == "," else f'["\r\n{re.escape(separator)}]'
    return b"," in rows and bool(re.search(f"{edge}{DECIMAL_COMMA}{edge}".encode(), rows))


def last_row(tail: bytes, separator: str) -> Row:
    """The fields of the last line that is not empty."""
    filled = tail.rstrip(b" \r\n" + separator.encode())
    rows, _ = _split([filled[last_line_end(filled) :]], separator)
    return rows[0] if rows else ()


def _separators_in(lines: list[bytes]) -> list[str]:
    text = b"".join(lines)
    found = [separator for separator in _SEPARATORS if separator.encode() in text]
    return [";"] if found == [","] and _is_one_column_of_numbers(lines) else found or [","]


def _is_one_column_of_numbers(lines: list[bytes]) -> bool:
    """A spreadsheet that separates by semicolons leaves the decimal commas of one column bare."""
    with_commas = (line.decode(errors="replace") for line in lines if b"," in line)
    return all(readings(folded(line)) for line in with_commas)


def _try(
    lines: list[bytes], separator: str, expected: Expected
) -> tuple[tuple[int, ...], Dialect] | None:
    """The dialect with this separator, and how well it fits."""
    rows, ends = _split(lines, separator)
    index = find_header(rows, expected)
    if index is None:
        return None
    below = [row for row in rows[index + 1 :] if "".join(row).strip()]
    quotes_names = b"".join(lines)[ends[index] :].startswith(b'"')
    header = _widened(rows[index], below, quotes_names)
    width, alike = usual_width([header, *below])
    fit = known_names(header, expected), len(header) == width > 1, alike, -index, width > 1
    return fit, Dialect(separator, header, ends[index])


def _split(lines: list[bytes], separator: str) -> tuple[list[Row], list[int]]:
    """The rows of the lines, and the offset at which each ends."""
    texts = (line.decode(errors="replace") for line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=separator != " ")
    rows: list[Row] = []
    ends = []
    # A field that is too long for the csv module only ends the sample.
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            ends.append(sum(map(len, lines[: reader.line_num])))
    return rows, ends


def _widened(header: Row, below: list[Row], starts_quoted: bool) -> tuple[str, ...]:
    """The header, fitted to rows that all end in a separator or start with R's row names."""
    widths = set(map(len, below))
    if len(widths) != 1:
        return tuple(header)
    extra = widths.pop() - len(header)
    if extra < 0 and not "".join(header[extra:]).strip():
        return tuple(header[:extra])
    if extra > 0 and not any("".join(row[-extra:]).strip() for row in below):
        return (*header, *[""] * extra)
    names = [row[0] for row in below]
    numbered = names == [str(number + 1) for number in range(max(len(names), 2))]
    if extra == 1 and (numbered or (starts_quoted and len(set(names)) == len(names))):
        return ("", *header)
    return tuple(header)
