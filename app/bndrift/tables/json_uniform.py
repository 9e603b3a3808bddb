"""The quick way through JSON rows that all have the same keys in the same order.

Cut at each comma and closing brace, such rows are CSV whose fields read `"key": value`. Arrow
reduces each column to its different fields, and only those are checked and unquoted. Every byte
is in some field, so whatever passes is valid JSON; all else is left to the general parser.
"""

import re
from functools import lru_cache

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from bndrift.limits import Limits
from bndrift.tables.arrow import flags, from_texts, matches, only_where
from bndrift.tables.delimited import parse_rows
from bndrift.tables.spellings import text_of

Part = dict[str, pa.Array]
"""Some rows of a table, by key."""

_SPLIT = arrow_csv.ParseOptions(quote_char=False, ignore_empty_lines=False)
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_SCALAR = rf"{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN"
_KEY = rf"[ \t]*({_STRING})[ \t]*:[ \t]*"
_KEYS = {False: re.compile(_KEY), True: re.compile(r"[ \t]*\{" + _KEY)}
_VALUE = re.compile(rf"({_SCALAR})[ \t]*")
_FEW_FIELDS = 200
_LONGEST_FIELD = 100


def uniform_rows(data: bytes, in_array: bool, first: bool, limits: Limits) -> list[Part] | None:
    """The rows of the data, which starts the table or follows a row; None if they are unlike."""
    data = data.rstrip(b" \t\r\n")
    if not data.endswith(b"}"):
        return None
    # In an array each row then starts with a comma, and so with one blank field.
    lead = b"," if in_array and first else b""
    lines = (lead + data).replace(b"\n", b"\t").replace(b"\r", b"\t").replace(b"}", b"\n")
    width = lines.count(b",", 0, lines.index(b"\n")) + 1
    if not in_array < width <= limits.columns:
        return None
    try:
        table = parse_rows(lines, width, tuple(range(width)), _SPLIT)
        return [_part(batch.columns, in_array) for batch in table.to_batches()]
    except (pa.ArrowInvalid, ValueError):
        return None


def _part(columns: list[pa.Array], in_array: bool) -> Part:
    if in_array and "".join(columns.pop(0).dictionary.to_pylist()).strip(" \t"):
        raise ValueError("text between rows")
    part = {}
    for place, column in enumerate(columns):
        fields = column.dictionary
        if len(fields) <= _FEW_FIELDS and fields.nbytes < _FEW_FIELDS * _LONGEST_FIELD:
            key, values = _few_values(fields.to_pylist(), place == 0)
        else:
            key, values = _many_values(fields, place == 0)
        part[key] = pa.DictionaryArray.from_arrays(column.indices, values, safe=False)
    if len(part) < len(columns):
        raise ValueError("a repeated key")
    return part


def _few_values(fields: list[str], opens_row: bool) -> tuple[str, pa.Array]:
    short = max(map(len, fields)) <= _LONGEST_FIELD
    read = _remembered_field if short else _field
    keys, values = zip(*[read(field, opens_row) for field in fields], strict=True)
    if len(set(keys)) > 1:
        raise ValueError("keys in another order")
    return keys[0], from_texts(values)


def _field(field: str, opens_row: bool) -> tuple[str, str]:
    key = _KEYS[opens_row].match(field)
    value = key and _VALUE.fullmatch(field, key.end())
    if not key or not value:
        raise ValueError("no key with a single value")
    text = value[1]
    return orjson.loads(key[1]), text_of(orjson.loads(text)) if text[0] in '"n' else text


_remembered_field = lru_cache(maxsize=2**15)(_field)


def _many_values(fields: pa.Array, opens_row: bool) -> tuple[str, pa.Array]:
    fields = pc.ascii_trim(fields, " \t")
    key = _KEYS[opens_row].match(fields[0].as_py())
    if not key or not flags(pc.starts_with(fields, key[0])).all():
        raise ValueError("keys in another order")
    values = pc.utf8_replace_slice(fields, 0, key.end(), "")
    if not matches(values, f"(?-i:{_SCALAR})").all():
        raise ValueError("no single value")
    if np.any(flags(pc.match_substring(values, "\\"))):
        return orjson.loads(key[1]), _few_values(fields.to_pylist(), opens_row)[1]
    present = ~flags(pc.starts_with(values, "null"))
    return orjson.loads(key[1]), only_where(present, pc.ascii_trim(values, '"'))
