"""The networks that every service has."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from types import MappingProxyType

from bndrift.limits import Limits
from bndrift.networks.formats.bif import read_bif
from bndrift.networks.network import Network

_NAMES = ("burglary-earthquake", "chest-clinic")


@cache
def bundled_networks() -> Mapping[str, Network]:
    # The default limits: those that a user sets are for the user's input.
    limits = Limits.model_construct()
    folder = files("bndrift.models")
    texts = {name: (folder / f"{name}.bif").read_text(encoding="utf-8") for name in _NAMES}
    return MappingProxyType({name: read_bif(text, limits) for name, text in texts.items()})
