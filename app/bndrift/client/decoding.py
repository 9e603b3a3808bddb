"""The service's JSON as the dataclasses that it was made from.

A validation library would do this too, but would double the start-up time of `bndrift send`.
"""

from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

Resource = TypeVar("Resource")
_Decoder = Callable[[Any], Any]


def decoded(kind: type[Resource], content: Any) -> Resource:
    """Fields that only a newer service knows are left out."""
    decode = _decoder(kind)  # type: ignore[arg-type]
    resource: Resource = decode(content) if decode else content
    return resource


@cache
def _decoder(kind: Any) -> _Decoder | None:
    """None where the JSON value is right as it is."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is datetime:
        return datetime.fromisoformat
    if is_dataclass(kind):
        return _record_decoder(kind)
    if origin is tuple:
        return tuple
    if origin is list and (item := _decoder(arguments[0])):
        return lambda values: list(map(item, values))
    if origin in (Union, UnionType) and arguments[1:] == (NoneType,):
        present = _decoder(arguments[0])
        return present and (lambda value: None if value is None else present(value))
    return None


def _record_decoder(kind: Any) -> _Decoder:
    hints = get_type_hints(kind)
    nested = [(name, decode) for name, hint in hints.items() if (decode := _decoder(hint))]

    def record(content: dict[str, Any]) -> Any:
        values = {name: content[name] for name in hints}
        for name, decode in nested:
            values[name] = decode(values[name])
        return kind(**values)

    return record
