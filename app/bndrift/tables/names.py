"""Which column belongs to which variable."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from bndrift.errors import InvalidInput, quoted
from bndrift.tables.spellings import folded
from bndrift.variables import Variable

_SHOWN = 12


def match_columns(
    header: Sequence[str], variables: Sequence[Variable], columns: Mapping[str, str]
) -> list[int | None]:
    """Each variable's place in the header, or None. `columns` maps a node to its column's name.

    Exact names come first, then exact labels, then both loosely. A column serves one variable,
    unless `columns` says otherwise, and a loose match that fits two variables fits neither.
    """
    places: list[int | None] = [None] * len(variables)
    names = [None if v.name in columns else v.name for v in variables]
    labels = [None if v.name in columns else v.label for v in variables]
    for index, variable in enumerate(variables):
        if variable.name in columns:
            places[index] = find_column(header, columns[variable.name])
    _claim(places, header, header, names)
    _claim(places, header, header, labels)
    if None in places:
        loose = [folded(name) for name in header]
        for wanted in names, labels:
            _claim(places, header, loose, [name and folded(name) for name in wanted])
    return places


def find_column(header: Sequence[str], name: str) -> int | None:
    """The place of the column of that name, exactly or else loosely."""
    found = [place for place, column in enumerate(header) if column == name]
    if not found:
        key = folded(name)
        found = [place for place, column in enumerate(header) if folded(column) == key]
    return _only(found, header) if found else None


def need_column(header: Sequence[str], name: str, purpose: str) -> int:
    place = find_column(header, name)
    if place is None:
        raise InvalidInput(
            f"The table has no column {quoted(name)} for {purpose}; it has {listed(header)}"
        )
    return place


def listed(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(quoted(name, 40) for name in names[:_SHOWN]) + more or "none"


def _claim(
    places: list[int | None],
    header: Sequence[str],
    keys: Sequence[str],
    wanted: Sequence[str | None],
) -> None:
    """Give each variable without a place the free column whose key it alone wants."""
    taken = set(places)
    free, claims = defaultdict(list), defaultdict(list)
    for place, key in enumerate(keys):
        if place not in taken:
            free[key].append(place)
    for index, name in enumerate(wanted):
        if places[index] is None and name and name in free:
            claims[name].append(index)
    for name, claimants in claims.items():
        if len(claimants) == 1:
            places[claimants[0]] = _only(free[name], header)


def _only(found: list[int], header: Sequence[str]) -> int:
    if len(found) > 1:
        raise InvalidInput(
            f"The column {quoted(header[found[0]])} is there twice, as columns {found[0] + 1} and "
            f"{found[1] + 1}; the table has {listed(header)}"
        )
    return found[0]
