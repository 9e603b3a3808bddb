"""What a column holds, judged by its values and its name."""

import re
from enum import StrEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bndrift.arrays import Floats
from bndrift.tables.arrow import matches, view
from bndrift.tables.times import from_epoch, from_serials, look_like_dates


class ColumnKind(StrEnum):
    number = "number"
    category = "category"
    empty = "empty"
    id = "id"
    time = "time"
    text = "text"

    @property
    def reason(self) -> str | None:
        """Why such a column cannot be a node or a feature; None if it can."""
        return _REASONS.get(self.value)


_REASONS = {
    "empty": "it is empty",
    "id": "it is an id or a row number",
    "time": "it holds dates or times",
    "text": "it holds free text",
}
_INDEX_NAME = re.compile(r"|unnamed: \d+|__index_level_\d+__|\.\.\.\d+|column \d+ \(unnamed\)")
_ID_WORDS = {"id", "uuid", "guid", "pk", "rowid", "rownum", "rownames", "uid"}
_KEY_WORDS = {"key", "no", "nr", "num", "number", "ref", "serial", "index", "idx", "row", "code"}
_DATE_WORDS = {"date", "datetime", "timestamp", "when", "created", "updated", "modified"}
_TIME_WORDS = _DATE_WORDS | {"time", "ts", "epoch", "at", "day", "dt", "unix"}
_TEXT_WORDS = {"comment", "comments", "note", "notes", "description", "text", "message", "remarks"}
_ENOUGH_ROWS = 20
_MOST_CATEGORIES = 50


def kind_by_name(name: str, rows: int, different: int) -> ColumnKind | None:
    """An index, or an id that is not a short list of repeated codes such as `store_id`."""
    if _INDEX_NAME.fullmatch(name.strip().lower()) and 2 * different > rows:
        return ColumnKind.id
    words = _words(name)
    if words and (words[-1] in _ID_WORDS or words[0] == "id"):
        few = different <= _MOST_CATEGORIES and 2 * different <= rows
        return None if few else ColumnKind.id
    return None


def kind_of_numbers(name: str, numbers: Floats) -> ColumnKind:
    """For the numbers that are present. Being all different makes no number an id."""
    words = _words(name)
    if _TIME_WORDS.intersection(words) and _are_times(numbers):
        return ColumnKind.time
    if _DATE_WORDS.intersection(words) and not np.isnat(from_serials(numbers)).any():
        return ColumnKind.time
    if not np.all(numbers == np.floor(numbers)):
        return ColumnKind.number
    steps, enough = np.diff(numbers), len(numbers) >= _ENOUGH_ROWS
    if enough and np.all(steps >= 0) and steps.any() and _are_times(numbers):
        return ColumnKind.time
    unique = len(np.unique(numbers)) == len(numbers)
    # Whole numbers that leave no gap, in any order, count the rows.
    gapless = unique and np.ptp(numbers) == len(numbers) - 1
    if gapless and (enough or (len(numbers) >= 8 and np.all(steps == 1) and numbers[0] in (0, 1))):
        return ColumnKind.id
    keyed = bool(words) and words[-1] in _KEY_WORDS
    if keyed and unique and (gapless or (enough and (np.all(steps > 0) or numbers.min() >= 1e5))):
        return ColumnKind.id if len(numbers) > 1 else ColumnKind.number
    return ColumnKind.number


def kind_of_texts(name: str, texts: pa.Array, rows: int) -> ColumnKind:
    """For the different texts of a column that has `rows` values."""
    sample = texts.slice(0, 1000)
    if look_like_dates(sample).mean() > 0.9:
        return ColumnKind.time
    if matches(sample, r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}").all():
        return ColumnKind.id if 2 * len(texts) > rows else ColumnKind.category
    if 2 * len(texts) <= rows:
        return ColumnKind.category
    spaces = view(pc.count_substring(sample, " "), np.int32).mean()
    nearly_unique = rows >= _ENOUGH_ROWS and len(texts) > 0.9 * rows
    if spaces >= 5 or _TEXT_WORDS.intersection(_words(name)[-1:]):
        return ColumnKind.text
    if nearly_unique or len(texts) > 10 * _MOST_CATEGORIES:
        return ColumnKind.text if spaces >= 1 else ColumnKind.id
    return ColumnKind.category


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _are_times(numbers: Floats) -> bool:
    """Epoch times from 1995 on, or dates written as 20240131."""
    if np.all(from_epoch(numbers) > np.datetime64("1995")):
        return True
    month, day = numbers // 100 % 100, numbers % 100
    dated = (numbers > 19e6) & (numbers < 21e6) & (month >= 1) & (month <= 12)
    return bool(np.all(dated & (day >= 1) & (day <= 31)))
