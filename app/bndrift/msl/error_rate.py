"""The drift test: are the latest errors more than the running error rate explains?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bndrift.arrays import Bools
from bndrift.msl.state import State

DRIFT_Z = 3.0
TESTED_ROWS = 50
"""The fewest rows that can show a drift."""
_TAIL_Z = 4.5
"""Higher than `DRIFT_Z`, because every tail of a step is tried."""
_KNOWN_ROWS = 100
_BLOCK_ROWS = 50
_CALM_SCATTER = 10.0
_HALF_LIFE_ROWS = 2000


@dataclass(frozen=True)
class ErrorRate(State):
    """Errors among rows that were predicted before they were learned; old ones fade."""

    errors: float = 0.0
    rows: float = 0.0
    held_errors: int = 0
    held_rows: int = 0
    """Steps too short to be tested are held back, and tested together."""
    scatter: float = 0.0
    expected_scatter: float = 0.0
    """How much errors varied between blocks of rows, and how much independent ones would have."""

    @property
    def rate(self) -> float | None:
        return self.errors / self.rows if self.rows else None

    def excess(self, errors: Any, rows: Any) -> Any:
        """The z of a two-sample test of `errors` in `rows` against this rate; takes arrays too."""
        pooled = (errors + self.errors + 1) / (rows + self.rows + 2)
        variance = pooled * (1 - pooled) * (1 / rows + 1 / self.rows)
        return (errors / rows - self.errors / self.rows) / (variance * self.burstiness) ** 0.5

    @property
    def burstiness(self) -> float:
        """Errors that come in runs, as those of a time series do, are fewer pieces of evidence."""
        return max(1.0, self.scatter / (self.expected_scatter + _CALM_SCATTER))

    def explains(self, wrong: Bools, z: float) -> bool:
        """Whether this rate is known, and `wrong` is at most `z` standard errors above it."""
        return bool(self.rows and self.excess(np.count_nonzero(wrong), len(wrong)) < z)

    def drifted(self, wrong: Bools) -> bool:
        errors, rows = self._with_held(wrong)
        if rows < TESTED_ROWS or self.rows < _KNOWN_ROWS:
            return False
        return bool(self.excess(errors, rows) > DRIFT_Z)

    def onset(self, wrong: Bools) -> int | None:
        """The row at which a drift began within the step, or None if there is no drift."""
        drifted = self.drifted(wrong)
        if len(wrong) < 2 * TESTED_ROWS or self.rows < _KNOWN_ROWS:
            return 0 if drifted else None
        errors = np.cumsum(wrong[::-1])[TESTED_ROWS - 1 :][::-1]
        rows = len(wrong) - np.arange(len(errors))
        if not drifted and self.excess(errors, rows).max() <= _TAIL_Z:
            return None
        start = int(np.argmax((errors / rows - self.errors / self.rows) * np.sqrt(rows)))
        return start if start >= TESTED_ROWS else 0

    def recorded(self, wrong: Bools) -> "ErrorRate":
        errors, rows = self._with_held(wrong)
        if rows < TESTED_ROWS:
            return replace(self, held_errors=errors, held_rows=rows)
        kept = 0.5 ** (rows / _HALF_LIFE_ROWS)
        scatter, expected = _scatter(wrong)
        return ErrorRate(
            errors=kept * self.errors + errors,
            rows=kept * self.rows + rows,
            scatter=kept * self.scatter + scatter,
            expected_scatter=kept * self.expected_scatter + expected,
        )

    def _with_held(self, wrong: Bools) -> tuple[int, int]:
        return self.held_errors + int(np.count_nonzero(wrong)), self.held_rows + len(wrong)


def _scatter(wrong: Bools) -> tuple[float, float]:
    blocks = len(wrong) // _BLOCK_ROWS
    if blocks < 2:
        return 0.0, 0.0
    errors = wrong[: blocks * _BLOCK_ROWS].reshape(blocks, -1).sum(axis=1)
    mean = float(errors.sum()) / blocks
    return float(((errors - mean) ** 2).sum()), (blocks - 1) * mean * (1 - mean / _BLOCK_ROWS)
