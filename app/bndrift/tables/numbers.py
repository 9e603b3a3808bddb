"""Columns of numbers, with a decimal point or a decimal comma."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bndrift.arrays import Bools, Floats
from bndrift.errors import InvalidInput, quoted
from bndrift.tables.arrow import (
    as_text,
    distinct,
    flags,
    floats,
    from_texts,
    matches,
    only_where,
)
from bndrift.tables.spellings import MISSING_SPELLINGS, NUMBER_PATTERNS

WholeColumn = Callable[[], Iterable[pa.Array]]
"""Reads a column again from its start, for when one block leaves its meaning open."""

_MISSING = from_texts(sorted(MISSING_SPELLINGS))
_FEW = 100
"""Up to this many texts, Python is done before Arrow has built its lookup table."""
_FORMATS = [
    (r" *[$€£¥] *", ""),
    (r"^\(([0-9.,]+%?)\)$", r"-\1"),
    (r"^([0-9.,]+%?)-$", r"-\1"),
    (r" ?%$", "e-2"),
]


def is_numeric(array: pa.Array) -> bool:
    kind = array.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def typed_numbers(array: pa.Array) -> Floats:
    """A numeric column, with NaN at each null."""
    if array.type == pa.float32():
        # Widened directly, 0.1 would become 0.10000000149 and leave the range that ends there.
        array = as_text(array)
    return floats(array)


def spelt_missing(texts: pa.Array) -> Bools:
    if len(texts) <= _FEW:
        words = ((text or "").strip().lower() for text in texts.to_pylist())
        return np.fromiter((word in MISSING_SPELLINGS for word in words), bool, len(texts))
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    return flags(pc.is_in(plain, _MISSING)) | flags(texts.is_null())


class NumberParser:
    """Reads one column's text as numbers. All its blocks must agree on the decimal mark."""

    def __init__(self, whole: WholeColumn = tuple, commas_likely: bool = False) -> None:
        self._whole, self._commas_likely = whole, commas_likely
        self._mark: str | None = None

    def parse(self, texts: pa.Array) -> Floats:
        """The numbers, with NaN for whatever is none."""
        if self._mark or not self._commas_likely:
            with suppress(pa.ArrowInvalid):
                return _bare_numbers(texts, self._mark or ".")
        texts = _plain(texts)
        fits = _fits(texts)
        self._mark = self._mark or _mark_shown(fits) or self._settle(texts, fits)
        return _read_either(texts, fits, self._mark or ".")

    def _settle(self, texts: pa.Array, fits: dict[str, Bools]) -> str | None:
        """The mark that the rest of the column shows, if values here depend on it."""
        doubtful = "[.,]" if self._commas_likely else ","
        open_values = fits["."] & fits[","] & matches(texts, f".*{doubtful}.*")
        if not open_values.any():
            return None
        for block in self._whole():
            if mark := _mark_shown(_fits(_plain(distinct(block)[0]))):
                return mark
        value = texts[int(open_values.argmax())].as_py()
        raise InvalidInput(
            f"{quoted(value)} is ambiguous: no value shows whether its mark is decimal or "
            "separates thousands. Save the table with commas between fields, decimal points "
            "and no thousands separators"
        )


def likely_numbers(texts: pa.Array, mark: str) -> Floats:
    """For a look at a column that may not be needed: `mark` decides what the values leave open."""
    texts = _plain(texts)
    fits = _fits(texts)
    return _read_either(texts, fits, _mark_shown(fits) or mark)


def _bare_numbers(texts: pa.Array, mark: str) -> Floats:
    """The quick way, for gaps and numbers without any format. Arrow refuses all else."""
    if mark == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "'"), ",", ".")
    try:
        return floats(texts)
    except pa.ArrowInvalid:
        return floats(only_where(~spelt_missing(texts), texts))


def _plain(texts: pa.Array) -> pa.Array:
    """The texts without what a spreadsheet's number format adds to them."""
    if not flags(pc.string_is_ascii(texts)).all():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    texts = pc.utf8_trim_whitespace(texts)
    if flags(pc.match_substring_regex(texts, "[$€£¥%(]|-$")).any():
        for pattern, replacement in _FORMATS:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _fits(texts: pa.Array) -> dict[str, Bools]:
    return {
        mark: matches(texts, f"{pattern}|[+-]?inf(?:inity)?")
        for mark, pattern in NUMBER_PATTERNS.items()
    }


def _mark_shown(fits: dict[str, Bools]) -> str | None:
    points, commas = np.sum(fits["."] & ~fits[","]), np.sum(fits[","] & ~fits["."])
    return None if points == commas else "." if points > commas else ","


def _read_either(texts: pa.Array, fits: dict[str, Bools], mark: str) -> Floats:
    """A value that only the other mark explains can still mean just one number."""
    other = "." if mark == "," else ","
    numbers = _read(texts, fits[mark], mark)
    return np.where(fits[mark], numbers, _read(texts, fits[other] & ~fits[mark], other))


def _read(texts: pa.Array, chosen: Bools, mark: str) -> Floats:
    groups = "[, '’]" if mark == "." else "[. '’]"
    bare = pc.replace_substring_regex(only_where(chosen, texts), groups, "")
    return floats(pc.replace_substring(bare, ",", "."))
