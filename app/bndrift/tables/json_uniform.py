"""The quick way through JSON rows that all have the same keys in the same order.

Cut at each comma and closing brace, such rows are CSV whose fields read `"key": value`. Arrow
reduces each column to its different fields, and only those are checked and unquoted. Every byte
is in some field, so whatever passes is valid JSON; all else is left to the general parser.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from bndrift.limits import Limits
from bndrift.tables.arrow import flags, from_texts, matches, only_where
from bndrift.tables.delimited import parse_rows
from bndrift.tables.json_values import with_marks_escaped
from bndrift.tables.spellings import text_of

Part = dict[str, pa.Array]
"""Some rows of a table, by key."""

_AS_LINES = bytes.maketrans(b"\r\n}", b"\t\t\n")
_SPLIT = arrow_csv.ParseOptions(quote_char=False, ignore_empty_lines=False)
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_SCALAR = rf"{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN"
_KEY = rf"[ \t]*({_STRING})[ \t]*:[ \t]*"
_KEYS = {False: re.compile(_KEY), True: re.compile(r"[ \t]*\{" + _KEY)}
_VALUE = re.compile(rf"({_SCALAR})[ \t]*")
_FEW_BYTES = 1024


def uniform_rows(data: bytes, in_array: bool, limits: Limits) -> Part | None:
    """The rows of data that ends in a brace; None if they are unlike.

    In an array each row must follow a comma, so that it starts with one blank field.
    """
    return _cut(data, in_array, limits) or _cut(with_marks_escaped(data), in_array, limits)


def _cut(data: bytes, in_array: bool, limits: Limits) -> Part | None:
    lines = data.translate(_AS_LINES)
    width = lines.count(b",", 0, lines.find(b"\n")) + 1
    if not in_array < width <= limits.columns or not lines.endswith(b"\n"):
        return None
    try:
        table = parse_rows(lines, width, tuple(range(width)), _SPLIT)
        return _part(table.combine_chunks().to_batches()[0].columns, in_array)
    except (pa.ArrowInvalid, ValueError):
        return None


def _part(columns: list[pa.Array], in_array: bool) -> Part:
    if in_array and "".join(columns.pop(0).dictionary.to_pylist()).strip(" \t"):
        raise ValueError("text between rows")
    part = {}
    for place, column in enumerate(columns):
        fields = column.dictionary
        if fields.get_total_buffer_size() <= _FEW_BYTES:
            key, values = _remembered_values(tuple(fields.to_pylist()), place == 0)
        else:
            key, values = _many_values(fields, place == 0)
        part[key] = pa.DictionaryArray.from_arrays(column.indices, values, safe=False)
    if len(part) < len(columns):
        raise ValueError("a repeated key")
    return part


def _few_values(fields: Sequence[str], opens_row: bool) -> tuple[str, pa.Array]:
    keys, values = zip(*[_field(field, opens_row) for field in fields], strict=True)
    if len(set(keys)) > 1:
        raise ValueError("keys in another order")
    return keys[0], from_texts(values)


def _field(field: str, opens_row: bool) -> tuple[str, str]:
    key = _KEYS[opens_row].match(field)
    value = key and _VALUE.fullmatch(field, key.end())
    if not key or not value:
        raise ValueError("no key with a single value")
    return orjson.loads(key[1]), _unquoted(value[1])


def _unquoted(value: str) -> str:
    return text_of(orjson.loads(value)) if value[0] in '"n' else value


_remembered_values = lru_cache(maxsize=2**13)(_few_values)


def _many_values(fields: pa.Array, opens_row: bool) -> tuple[str, pa.Array]:
    fields = pc.ascii_trim(fields, " \t")
    key = _KEYS[opens_row].match(fields[0].as_py())
    if not key or not flags(pc.starts_with(fields, key[0])).all():
        raise ValueError("keys in another order")
    values = pc.utf8_replace_slice(fields, 0, key.end(), "")
    if not matches(values, f"(?-i:{_SCALAR})").all():
        raise ValueError("no single value")
    if flags(pc.match_substring(values, "\\")).any():
        texts = [_unquoted(value) for value in values.to_pylist()]
        return orjson.loads(key[1]), from_texts(texts)
    present = ~flags(pc.starts_with(values, "null"))
    return orjson.loads(key[1]), only_where(present, pc.ascii_trim(values, '"'))
