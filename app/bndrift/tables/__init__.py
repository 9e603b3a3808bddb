"""Tables in any format, read as state codes or as whole columns.

Names load on first use, so that matching column names needs neither NumPy nor Arrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bndrift.tables.names import match_columns
from bndrift.tables.spellings import MISSING

if TYPE_CHECKING:
    from bndrift.tables.cases import CaseReader, Cases, Piece
    from bndrift.tables.coder import Coder
    from bndrift.tables.frame import Frame, read_frame
    from bndrift.tables.kinds import ColumnKind
    from bndrift.unpacking import Body

__all__ = [
    "MISSING",
    "Body",
    "CaseReader",
    "Cases",
    "Coder",
    "ColumnKind",
    "Frame",
    "Piece",
    "match_columns",
    "read_frame",
]

_HOMES = {
    "Body": "unpacking",
    "CaseReader": "tables.cases",
    "Cases": "tables.cases",
    "Coder": "tables.coder",
    "ColumnKind": "tables.kinds",
    "Frame": "tables.frame",
    "Piece": "tables.cases",
    "read_frame": "tables.frame",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"bndrift.{_HOMES[name]}"), name)
