"""Where the whole rows of delimited text end, and its quotes as Arrow expects them."""

import re

import numpy as np

_DOUBLED = rb'"(?:[^"]++|"")*+"'
_BACKSLASHED = rb'"(?:[^"\\]++|\\.|"")*+"'


def whole_rows(data: bytes, separator: str, last: bool) -> tuple[int, bytes | memoryview]:
    """How many bytes of the data are whole rows, and those rows with doubled quotes."""
    end = len(data) if last else last_line_end(data)
    rows = memoryview(data)[:end]
    if b'"' not in data:
        return end, rows
    if b"\\" in data and b'\\"' in data:
        backslashed = _rows_end(rows, separator, _BACKSLASHED)
        if backslashed > _rows_end(rows, separator, _DOUBLED):
            fields = _field_start(separator) + _BACKSLASHED
            return backslashed, re.sub(fields, _with_doubled_quotes, data[:backslashed])
    if np.count_nonzero(np.frombuffer(rows, np.uint8) == ord('"')) % 2:
        end = _rows_end(rows, separator, _DOUBLED)
    if separator != " " and b" " in data and f'{separator} "'.encode() in data:
        return end, _without_padding(data[:end], separator)
    return end, rows[:end]


def last_line_end(data: bytes) -> int:
    return (data.rfind(b"\n") + 1) or (data.rfind(b"\r") + 1)


def _rows_end(rows: memoryview, separator: str, quoted: bytes) -> int:
    """Where the well-quoted rows end. A quote that does not start its field is plain text."""
    mark = re.escape(separator.encode())
    field = rb'(?:%b *+|(?!")[^%b\r\n]*+)' % (quoted, mark)
    found = re.match(rb"(?s)(?:%b(?:%b%b)*+(?:\r\n?|\n|\Z))*+" % (field, mark, field), rows)
    return found.end() if found else 0


def _with_doubled_quotes(field: re.Match[bytes]) -> bytes:
    parts = field[0][1:-1].split(b"\\\\")
    return b'"%b"' % b"\\".join(part.replace(b'\\"', b'""') for part in parts)


def _without_padding(rows: bytes, separator: str) -> bytes:
    """Arrow knows a quote only at the very start of a field."""
    return re.sub(_field_start(separator) + rb" *+(%b)" % _DOUBLED, rb"\1", rows)


def _field_start(separator: str) -> bytes:
    return rb"(?s)(?<![^%b\r\n])" % re.escape(separator.encode())
