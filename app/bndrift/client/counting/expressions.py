"""Narwhals expressions that every engine reads alike."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import narwhals as nw

from bndrift.tables.spellings import NUMBER_PATTERNS
from bndrift.variables import Variable

_MOST_COMPARISONS = 24


def is_text(dtype: Any) -> bool:
    return isinstance(dtype, nw.String | nw.Categorical | nw.Enum)


def joined(join: Callable[[Any, Any], Any], parts: Sequence[nw.Expr]) -> nw.Expr:
    """A balanced tree, since engines limit the depth of an expression."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    whole: nw.Expr = join(joined(join, parts[:half]), joined(join, parts[half:]))
    return whole


def looked_up(key: nw.Expr, digits: Mapping[Any, int], default: int) -> nw.Expr:
    """The digit of each key that is not null."""
    if len(digits) <= _MOST_COMPARISONS:
        return first_of(((key == value, digit) for value, digit in digits.items()), nw.lit(default))
    # One membership test for each bit of the digit, however many values there are.
    bits = []
    for bit in (1 << shift for shift in range(max(default, *digits.values()).bit_length())):
        if unlike := [value for value, digit in digits.items() if (digit ^ default) & bit]:
            bits.append(key.is_in(unlike).cast(nw.Int32) * (-bit if default & bit else bit))
    return joined(operator.add, [*bits, nw.lit(default)])


def first_of(choices: Iterable[tuple[nw.Expr, int]], otherwise: nw.Expr) -> nw.Expr:
    for condition, value in reversed(list(choices)):
        otherwise = nw.when(condition).then(nw.lit(value)).otherwise(otherwise)
    return otherwise


def binned(number: nw.Expr, variable: Variable, first_digit: int, outside: nw.Expr) -> nw.Expr:
    """The digit of a number's range, by the rules of `Coder`. NaN and null are outside."""
    ranges = variable.ranges or ()
    past = operator.gt if variable.right_closed else operator.ge
    steps = [past(number, float(high or 0)).cast(nw.Int32) for _, high in ranges[:-1]]
    points = [
        (number == float(low), first_digit + code)
        for code, (low, high) in enumerate(ranges)
        if low is not None and low == high
    ]
    digit = first_of(points, joined(operator.add, [*steps, nw.lit(first_digit)]))
    inside = ~number.is_nan()
    if (lowest := ranges[0][0]) is not None:
        inside &= number >= float(lowest)
    if (highest := ranges[-1][1]) is not None:
        inside &= number <= float(highest)
    return nw.when(inside).then(digit).otherwise(outside)


def is_number(text: nw.Expr, mark: str) -> nw.Expr:
    return text.str.contains(f"^(?:{NUMBER_PATTERNS[mark]})$")


def parsed(text: nw.Expr, mark: str) -> nw.Expr:
    """Stripped text as a number, or null. A value that only the other mark explains counts too."""

    def bare(mark: str) -> nw.Expr:
        digits = text.str.replace_all(f"[^-+0-9eE{mark}]", "")
        return digits.str.replace_all(",", ".", literal=True) if mark == "," else digits

    other = "." if mark == "," else ","
    second = nw.when(is_number(text, other)).then(bare(other))
    return nw.when(is_number(text, mark)).then(bare(mark)).otherwise(second).cast(nw.Float64)


def is_blank(schema: Mapping[str, Any]) -> nw.Expr:
    """Whether all the fields of a row are empty."""
    blanks = [
        nw.col(name).cast(nw.String).str.strip_chars().fill_null("") == ""
        if is_text(dtype)
        else nw.col(name).is_null()
        for name, dtype in schema.items()
    ]
    return joined(operator.and_, blanks)
