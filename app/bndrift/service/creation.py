"""What `PUT` means for every kind of resource."""

from collections.abc import Sequence

from bndrift.errors import Conflict, quoted

_MOST_NAMED = 5


def refuse_other_content(kind: str, name: str, differences: Sequence[str], way_out: str) -> None:
    """The same content under a used name changes nothing; other content is a conflict."""
    if differences:
        more = len(differences) - _MOST_NAMED
        named = "; ".join(differences[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
        raise Conflict(f"{kind} {quoted(name)} exists with other content ({named}). {way_out}")
