"""What BIF has no place for, kept in a variable's properties as `bndrift_KEY = JSON`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from bndrift.arrays import Floats
from bndrift.networks.builder import check_length, node_error
from bndrift.networks.intervals import spelt_intervals
from bndrift.networks.network import Node
from bndrift.variables import Range, Variable

_PROPERTY = re.compile(r"\s*+bndrift_(\w++)\s*+=(.*)", re.DOTALL)
# Other readers end a property, a block or a string at these, or split on them.
_DELICATE = re.compile(r'\\["\\]|[;={}]')
_Count = Annotated[int, Field(ge=0, le=2**62)]


class Properties(BaseModel):
    name: str | None = None
    states: tuple[str, ...] | None = None
    label: str | None = None
    state_labels: tuple[str, ...] | None = None
    ranges: tuple[Range, ...] | None = None
    right_closed: bool = True
    other: str | None = None
    presence: tuple[_Count, _Count] | None = None
    cases: list[float] | None = None

    def applied_to(self, written: Variable) -> Variable:
        """The variable that `written` stands for."""
        if self.states is not None:
            check_length(written, "bndrift_states", len(self.states), len(written.states))
        return replace(written, **self.model_dump(exclude={"cases"}, exclude_defaults=True))

    @property
    def case_counts(self) -> Floats | None:
        return None if self.cases is None else np.array(self.cases)


def read_properties(node: str, statements: Iterable[str]) -> Properties:
    pairs = [match.groups() for match in map(_PROPERTY.match, statements) if match]
    document = ",".join(f'"{key}":{value}' for key, value in pairs)
    try:
        return Properties.model_validate_json(f"{{{document}}}")
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][0] if first["loc"] else "*"
        raise node_error(node, f"its property bndrift_{key} is wrong: {first['msg']}") from error


def write_properties(node: Node, written: Variable) -> Iterator[str]:
    """The statements from which `node` comes back when it is declared as `written`."""
    for key, field in Properties.model_fields.items():
        value = getattr(node, key)
        if isinstance(value, np.ndarray):
            value = [int(count) if count % 1 == 0 else count for count in value.tolist()]
        # Without a property, states that spell intervals would gain ranges.
        spelt = key == "ranges" and spelt_intervals(written.states) is not None
        if spelt or value != getattr(written, key, field.default):
            yield f"bndrift_{key} = {_harmless_json(value)}"


def _harmless_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _DELICATE.sub(lambda match: f"\\u{ord(match[0][-1]):04x}", text)
