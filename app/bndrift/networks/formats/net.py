"""Reads Hugin's NET language, which GeNIe, SamIam, bnlearn and aGrUM write too."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.networks.builder import Builder, are_weights, node_error, uniform_table, unsupported
from bndrift.networks.formats.scanner import Scanner, find_names, listed_table, numbers_in
from bndrift.networks.intervals import with_bounds, with_values
from bndrift.networks.network import Network
from bndrift.variables import Variable

# Every repetition is possessive, so that no input makes a pattern backtrack.
_INSIDE_STRING = r'(?:[^"\\]++|\\[\s\S])*+'
_COMMENT = r"%[^\r\n]*+"
_NAME = r'[^\s(){}|=;:%"]++'
_BLANK = re.compile(rf"(?:[\s;]++|{_COMMENT})*+")
START = re.compile(rf"{_BLANK.pattern}(?:net|class|node|discrete|continuous|potential)\b")
_WORD = re.compile(_NAME)
_OPEN = re.compile(r"\{")
_CLOSE = re.compile(r"\}")
_KEY = re.compile(rf"({_NAME})(?:\s++|{_COMMENT})*+=")
_VALUE = re.compile(rf'((?:[^;"%{{}}]++|"{_INSIDE_STRING}"|{_COMMENT})*+);')
_FAMILY = re.compile(rf"\(((?:[^(){{}}%]++|{_COMMENT})*+)\)")
_STRING_OR_COMMENT = re.compile(rf'("{_INSIDE_STRING}")|{_COMMENT}')
_TEXT = re.compile(rf'"({_INSIDE_STRING})"|([^\s(),"]++)')
_ESCAPE = re.compile(r'\\(["\\n])')
_SEPARATORS = str.maketrans("(),", "   ")
_READ = {"label", "states", "subtype", "state_values", "data", "model_data"}


def read_net(text: str, limits: Limits) -> Network:
    scanner, builder = Scanner(text, _BLANK), Builder(limits)
    first = scanner.expect(_WORD, "'net' or 'class'")[0]
    if first == "class":
        _read_class(scanner, builder)
    else:
        _read_block(first, scanner, builder)
    while not scanner.at_end:
        _read_block(scanner.expect(_WORD, "a node or potential")[0], scanner, builder)
    return builder.build()


def _read_class(scanner: Scanner, builder: Builder) -> None:
    scanner.expect(_WORD, "the name of the class")
    scanner.expect(_OPEN, "'{'")
    while not scanner.take(_CLOSE):
        if scanner.take(_KEY):
            scanner.expect(_VALUE, "a value that ends in ';'")
        else:
            _read_block(scanner.expect(_WORD, "a node, a potential or '}'")[0], scanner, builder)


def _read_block(kind: str, scanner: Scanner, builder: Builder) -> None:
    if kind == "discrete":
        kind = scanner.expect(_WORD, "'node'")[0]
    if kind == "net":
        _attributes(scanner)
    elif kind == "potential":
        _read_potential(scanner, builder)
    elif kind == "node":
        name = scanner.expect(_WORD, "the name of the node")[0]
        builder.declare(_variable(name, _attributes(scanner)))
    elif kind in {"continuous", "decision", "utility", "function", "instance", "temporal"}:
        name = scanner.expect(_WORD, "the name of the node")[0]
        raise unsupported(scanner.expect(_WORD, "a name")[0] if name == "node" else name, kind)
    elif kind == "class":
        raise scanner.error("a second class: save the network without instance nodes")
    else:
        raise scanner.error(f"expected a node or potential, found {quoted(kind)}")


def _attributes(scanner: Scanner) -> dict[str, str]:
    scanner.expect(_OPEN, "'{'")
    attributes = {}
    while not scanner.take(_CLOSE):
        key = scanner.expect(_KEY, "an attribute or '}'")[1]
        if key in attributes:
            raise scanner.error(f"{quoted(key)} is given twice")
        value = scanner.expect(_VALUE, f"a value of {quoted(key)} that ends in ';'")[1]
        if key in _READ:
            attributes[key] = _uncommented(value)
    return attributes


def _uncommented(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text) if "%" in text else text


def _texts(value: str) -> list[str]:
    return [
        _ESCAPE.sub(lambda match: match[1].replace("n", "\n"), text)
        for text in find_names(_TEXT, value)
    ]


def _variable(name: str, attributes: dict[str, str]) -> Variable:
    label = "".join(_texts(attributes.get("label", ""))).strip()
    subtype = "".join(_texts(attributes.get("subtype", "")))
    values = attributes.get("state_values", "").translate(_SEPARATORS)
    states = _texts(attributes.get("states", ""))
    if subtype == "boolean" and not any(states):
        states = ["false", "true"]
    elif not states:
        states = [""] * (len(find_names(_WORD, values)) - (subtype == "interval"))
    variable = Variable(
        name=name, states=tuple(states), label=label if label not in ("", name) else None
    )
    if subtype == "interval" and values.strip():
        return with_bounds(variable, numbers_in(values, len(states) + 1, variable, "state_values"))
    if subtype == "number" and values.strip():
        return with_values(variable, numbers_in(values, len(states), variable, "state_values"))
    return variable


def _read_potential(scanner: Scanner, builder: Builder) -> None:
    family = _uncommented(scanner.expect(_FAMILY, "'( node | parents )'")[1]).replace(",", " ")
    head, _, tail = family.partition("|")
    names = find_names(_WORD, head)
    if len(names) != 1:
        raise InvalidInput(f"the potential {quoted(family)} must be that of one node")
    builder.define(names[0], find_names(_WORD, tail), partial(_table, _attributes(scanner)))


def _table(attributes: dict[str, str], node: Variable, parents: Sequence[Variable]) -> Floats:
    if "data" in attributes:
        cells = listed_table(attributes["data"].translate(_SEPARATORS), node, parents)
        return _scaled(cells.reshape(-1, len(node.states)))
    if attributes.get("model_data", "").translate(_SEPARATORS).strip():
        raise node_error(node.name, "it has an expression but no table; save it with its tables")
    # The language gives a potential without data equal weights.
    return uniform_table(node, parents)


def _scaled(table: Floats) -> Floats:
    """Scale the rows that are plainly weights. Others may be mistakes, to be refused."""
    if not are_weights(table):
        return table
    sums = table.sum(axis=1, keepdims=True)
    whole = (table % 1 == 0).all(axis=1, keepdims=True)
    weights = (whole | (np.abs(sums - 100) <= 1) | (sums >= 2).all()) & (sums > 0)
    return table / np.where(weights, sums, 1.0)
