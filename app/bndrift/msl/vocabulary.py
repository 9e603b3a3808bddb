"""The values of one column that training has seen, and which spellings reach them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from bndrift.msl.state import State
from bndrift.tables.spellings import TRUTHS, loose_key

_TRUTH_OF: dict[Hashable, bool] = {loose_key(text): truth for text, truth in TRUTHS.items()}
_LETTERS = ("t", "y", "f", "n")


@dataclass(frozen=True, eq=False)
class Vocabulary(State):
    """A value's code is its place. Values are only appended, under their first spelling."""

    values: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def code(self, text: str) -> int | None:
        exact = self._exact.get(text)
        return self._loose.get(loose_key(text)) if exact is None else exact

    def extended(self, texts: Sequence[str]) -> "Vocabulary":
        """`texts` differ from each other and from the values, also loosely."""
        return Vocabulary((*self.values, *texts)) if texts else self

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {text: code for code, text in enumerate(self.values)}

    @cached_property
    def _loose(self) -> dict[Hashable, int]:
        codes: dict[Hashable, int] = {loose_key(text): code for text, code in self._exact.items()}
        truths = {_TRUTH_OF[key]: code for key, code in codes.items() if key in _TRUTH_OF}
        if len(truths) < len(codes):
            return codes
        # Until both truths are known, `n` or `f` may be the start of some other set of letters.
        doubtful = _LETTERS if len(truths) < 2 else ()
        if any(letter in codes for letter in doubtful):
            return codes
        spellings = {key: truth for key, truth in _TRUTH_OF.items() if key not in doubtful}
        return {key: truths[truth] for key, truth in spellings.items() if truth in truths}
