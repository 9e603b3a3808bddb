"""A drift monitor that names the node of a Bayesian network whose mechanism changed."""

from typing import TYPE_CHECKING, Any

from bndrift.errors import BndriftError

if TYPE_CHECKING:
    from bndrift.client import Client

__all__ = ["BndriftError", "Client"]


def __getattr__(name: str) -> Any:
    """The client loads on first use, since the service and its workers have no need of it."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bndrift.client import Client

    return Client
