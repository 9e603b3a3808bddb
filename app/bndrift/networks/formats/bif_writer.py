"""Writes BIF that loses nothing and that pgmpy reads too.

pgmpy drops quotes before it parses, so they cannot protect a name. A name that it would misread
is written as a plain stand-in, and the true one goes into a property.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

from bndrift.networks.formats.bif_properties import write_properties
from bndrift.networks.network import Network, Node
from bndrift.variables import Variable

_UNSAFE = re.compile(r'(?:[\s\x00-\x1f\x7f,;|(){}"\\]|/(?=[/*]))+')
# pgmpy takes these for the start of a list of numbers, even inside a node's name.
_KEYWORD = re.compile(r"(table|default)(?=[-+.\deE])")


def write_bif(network: Network) -> str:
    names = _stand_ins([node.name for node in network.nodes], _plain_node, str.lower)
    written = {
        node.name: Variable(name=name, states=_written_states(node.states))
        for node, name in zip(network.nodes, names, strict=True)
    }
    lines = ["network bndrift {", "}"]
    for node in network.nodes:
        lines += _variable_block(node, written[node.name])
    for node in network.nodes:
        lines += _probability_block(node, written)
    return "\n".join(lines) + "\n"


def _plain(name: str) -> str:
    return _UNSAFE.sub("_", name)


def _plain_node(name: str) -> str:
    return _KEYWORD.sub(r"\1_", _plain(name))


def _plain_or_spaced(state: str) -> str:
    return (
        state if all(word and word == _plain(word) for word in state.split(" ")) else _plain(state)
    )


def _written_states(states: Sequence[str]) -> tuple[str, ...]:
    # Where a list has no comma, pgmpy splits it at spaces.
    return _stand_ins(states, _plain_or_spaced if len(states) > 1 else _plain, str)


def _stand_ins(
    names: Sequence[str], plain: Callable[[str], str], key: Callable[[str], str]
) -> tuple[str, ...]:
    """Plain names with distinct keys. A name that is plain already has the first claim."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for place, name in enumerate(sorted(names, key=lambda name: plain(name) != name), 1):
        candidate = plain(name)
        while key(candidate) in taken:
            candidate += f"_{place}"
        taken.add(key(candidate))
        chosen[name] = candidate
    return tuple(chosen[name] for name in names)


def _tokens(variable: Variable) -> list[str]:
    return [f'"{state}"' if " " in state else state for state in variable.states]


def _variable_block(node: Node, written: Variable) -> Iterator[str]:
    yield f"variable {written.name} {{"
    yield f"  type discrete [ {len(node.states)} ] {{ {', '.join(_tokens(written))} }};"
    for statement in write_properties(node, written):
        yield f"  property {statement};"
    yield "}"


def _probability_block(node: Node, written: Mapping[str, Variable]) -> Iterator[str]:
    parents = [written[parent] for parent in node.parents]
    given = " | " + ", ".join(parent.name for parent in parents) if parents else ""
    yield f"probability ( {written[node.name].name}{given} ) {{"
    for labels, row in zip(product(*map(_tokens, parents)), node.table.tolist(), strict=True):
        start = f"({', '.join(labels)})" if parents else "table"
        yield f"  {start} {', '.join(map(repr, row))};"
    yield "}"
