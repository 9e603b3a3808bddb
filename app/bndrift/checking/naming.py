"""The name under which a run is stored. It is always a new one, so that no two runs mix."""

import re
from itertools import chain, count
from pathlib import Path

from bndrift.errors import Conflict, quoted
from bndrift.service.context import Service
from bndrift.store import monitors, networks

_LONGEST_STEM = 44


def new_name(service: Service, wanted: str | None, file: str) -> str:
    """By default the file's name, numbered if the database has that already."""
    if wanted is not None:
        if _is_taken(service, wanted):
            raise Conflict(
                f"--name: the database already has a monitor or network {quoted(wanted)}"
            )
        return wanted
    words = re.findall(r"[a-zA-Z0-9]+", Path(file).name.partition(".")[0])
    stem = "-".join(words)[:_LONGEST_STEM] or "check"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not _is_taken(service, name))


def _is_taken(service: Service, name: str) -> bool:
    with service.database.reading() as connection:
        return bool(monitors.find(connection, name) or networks.find(connection, name))
