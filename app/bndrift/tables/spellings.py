"""When two spellings are the same name or value."""

import json
import re
import unicodedata
from decimal import Decimal

MISSING = -1
"""The code of a missing value. States count up from 0, and unknown values down from -2."""

MISSING_SPELLINGS = frozenset(
    {"", "null", "na", "n/a", "nan", "-nan", "none", "\\n", "?", "*", "<na>", "nat"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}

# Numbers with either decimal mark, in the syntax that Python and Arrow share.
_NUMBER = r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
_NUMBER += r"(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?"
NUMBER_PATTERNS = {
    ".": _NUMBER.format(mark=r"\.", group="[, '’]"),
    ",": _NUMBER.format(mark=",", group="[. '’]"),
}
_NUMBERS = {mark: re.compile(pattern) for mark, pattern in NUMBER_PATTERNS.items()}
DECIMAL_COMMA = r"-?[0-9][0-9.]{0,20},[0-9]{1,2}"
"""A value whose comma cannot separate thousands."""
_LONGEST_NUMBER = 100
_LONGEST_STORED = 200
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)\.0+")
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ t]00:00:00(?:\.0+)?")


def folded(text: str) -> str:
    """The text without its case, surrounding spaces and Unicode form."""
    if text.isascii():
        return text.strip().lower()
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return unicodedata.normalize("NFKC", plain).replace("\ufeff", "").replace("\u200b", "").strip()


def readings(text: str) -> list[Decimal]:
    """The numbers that folded text can mean, the one with a decimal point first."""
    if len(text) > _LONGEST_NUMBER:
        return []
    return [
        Decimal(re.sub(f"[^-+0-9e{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(text)
    ]


def loose_key(text: str) -> str | Decimal:
    """What is equal for all loose spellings of a value."""
    plain = folded(text)
    if numbers := readings(plain):
        return numbers[0]
    return day[1] if (day := _MIDNIGHT.fullmatch(plain)) else plain


def text_of(value: object) -> str:
    """A JSON or spreadsheet value as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    return str(value).removesuffix(".0")


def storable(text: str) -> str:
    """The text without the characters that a database refuses."""
    return _UNSTORABLE.sub("\ufffd", text)


def tidy(text: str) -> str:
    """A value as it is shown: storable, trimmed, composed, and a whole number without its `.0`."""
    plain = storable(unicodedata.normalize("NFC", text.strip()))
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(plain)) else plain


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_STORED else text[:_LONGEST_STORED] + "…"
