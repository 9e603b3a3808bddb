"""What the readers of the text formats share: a cursor that knows its line, and numbers."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, quoted
from bndrift.networks.builder import MOST_STATES, cell_count, check_length, node_error
from bndrift.variables import Variable


class Scanner:
    """Moves through a text, one pattern at a time, past what `blank` matches."""

    def __init__(self, text: str, blank: re.Pattern[str]) -> None:
        self._text = text
        self._blank = blank
        self._position = 0
        self._move_to(0)

    @property
    def at_end(self) -> bool:
        return self._position == len(self._text)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._position)
        if match:
            self._move_to(match.end())
        return match

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if match := self.take(pattern):
            return match
        if self.at_end:
            raise self.error(f"the file ends where {what} should follow; is it cut off?")
        found = self._text[self._position : self._position + 60].splitlines()[0]
        raise self.error(f"expected {what}, found {quoted(found)}")

    def error(self, problem: str) -> InvalidInput:
        line = self._text.count("\n", 0, self._position) + 1
        return InvalidInput(f"line {line}: {problem}")

    def _move_to(self, position: int) -> None:
        blank = self._blank.match(self._text, position)
        self._position = blank.end() if blank else position


def words_in(text: str, needed: int, node: Variable, what: str) -> list[str]:
    """The `needed` words of a text. A longer text is refused without being split."""
    words = text.split(maxsplit=needed)
    if len(words) > needed:
        raise node_error(node.name, f"{what} has more than the {needed:,} entries that it needs")
    check_length(node, what, len(words), needed)
    return words


def numbers_in(text: str, needed: int, node: Variable, what: str) -> Floats:
    return as_numbers(words_in(text, needed, node, what), node)


def listed_table(text: str, node: Variable, parents: Sequence[Variable]) -> Floats:
    return numbers_in(text, cell_count((*parents, node)), node, "the table")


def as_numbers(words: list[str], node: Variable) -> Floats:
    try:
        return np.array(words, dtype=np.float64)
    except ValueError as error:
        word = next(word for word in words if not _is_number(word))
        raise node_error(node.name, f"{quoted(word)} is not a number") from error


def find_names(pattern: re.Pattern[str], text: str) -> list[str]:
    """The group that took part in each match. It stops once there are too many for any list."""
    matches = islice(pattern.finditer(text), MOST_STATES + 1)
    return [match[match.lastindex or 0] for match in matches]


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
