"""A discrete variable and its coding: all that is needed to turn a column into states."""

from dataclasses import dataclass

Range = tuple[float | None, float | None]
"""The low and high end of a state's numbers; None is an open end."""


@dataclass(frozen=True, kw_only=True)
class Variable:
    name: str
    states: tuple[str, ...]
    label: str | None = None
    """Another name for the variable, from the network file."""
    state_labels: tuple[str, ...] | None = None
    """Another name for each state, from the network file."""
    ranges: tuple[Range, ...] | None = None
    """One per state, ascending, each starting where the one before ends."""
    right_closed: bool = True
    """Ranges are (low, high] if so, else [low, high). A finite outermost end is always included."""
    other: str | None = None
    """The state that takes every value which matches no state."""
    presence: tuple[int, int] | None = None
    """In the table that it was learned from, the cases with a value and those without."""
