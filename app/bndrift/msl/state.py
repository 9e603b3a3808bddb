"""Immutable state, stored in parts so that a training batch writes only what it changed.

Everything that a classifier knows is a tree of frozen dataclasses, arrays and plain values. Bulky
members that outlive a batch (rows, trees, naive Bayes learners) are `Part`s: each is packed once,
under the hash of its bytes, and its owner holds only that key. Field names are the stored format.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

from bndrift.arrays import pack, unpack

_OVERHEAD_BYTES = 2000


@dataclass(frozen=True, eq=False)
class State:
    """Subclasses can be stored, and they are all that loading will construct."""

    types: ClassVar[dict[str, type["State"]]] = {}

    def __init_subclass__(cls) -> None:
        State.types[cls.__name__] = cls


@dataclass(frozen=True, eq=False)
class Part(State):
    """State that is stored on its own. It holds no other part."""

    def packed(self) -> bytes:
        return self._fresh_bytes.pop() if self._fresh_bytes else pack(_document(self, {}))

    @cached_property
    def key(self) -> str:
        self._fresh_bytes.append(self.packed())
        return hashlib.sha256(self._fresh_bytes[0]).hexdigest()[:24]

    @cached_property
    def size(self) -> int:
        """Roughly, in bytes of memory."""
        members = (getattr(self, field.name) for field in fields(self))
        return _OVERHEAD_BYTES + sum(getattr(member, "nbytes", 0) for member in members)

    @cached_property
    def _fresh_bytes(self) -> list[bytes]:
        """What was hashed, kept until it is written so that it is packed only once."""
        return []


def save(state: State) -> tuple[bytes, dict[str, Part]]:
    """The head of `state`, and the parts that it refers to by key."""
    parts: dict[str, Part] = {}
    return pack(_document(state, parts)), parts


def load(head: bytes, parts: Mapping[str, Part]) -> Any:
    """The state that `save` took apart."""
    return _restored(unpack(head, tuple), parts)


def load_part(key: str, packed: bytes) -> Part:
    part: Part = load(packed, {})
    # Another release of the compressor may pack it to other bytes; the key must stay.
    vars(part)["key"] = key
    return part


def _document(state: State, parts: dict[str, Part]) -> dict[str, Any]:
    members = {field.name: _member(getattr(state, field.name), parts) for field in fields(state)}
    return {"$type": type(state).__name__, **members}


def _member(value: Any, parts: dict[str, Part]) -> Any:
    if isinstance(value, Part):
        parts[value.key] = value
        return {"$part": value.key}
    if isinstance(value, State):
        return _document(value, parts)
    if isinstance(value, tuple):
        return [_member(item, parts) for item in value]
    return value


def _restored(value: Any, parts: Mapping[str, Part]) -> Any:
    if isinstance(value, tuple):
        return tuple(_restored(item, parts) for item in value)
    if not isinstance(value, dict):
        return value
    if "$part" in value:
        return parts[value["$part"]]
    kind = State.types[value.pop("$type")]
    return kind(**{name: _restored(member, parts) for name, member in value.items()})
