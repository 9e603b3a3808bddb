"""Reads the Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import quoted
from bndrift.limits import Limits
from bndrift.networks.builder import (
    MOST_STATES,
    Builder,
    cell_count,
    describe_row,
    node_error,
    unsupported,
)
from bndrift.networks.formats.bif_properties import read_properties
from bndrift.networks.formats.scanner import (
    Scanner,
    as_numbers,
    find_names,
    listed_table,
    numbers_in,
    words_in,
)
from bndrift.networks.network import Network
from bndrift.variables import Variable

# Every repetition is possessive, so that no input makes a pattern backtrack.
_STRING = r'"[^"]*+"'
_COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/"


def _text_without(ends: str) -> str:
    """A group that runs to the first of `ends` outside strings and comments."""
    return rf'((?:[^{ends}"/]++|{_STRING}|{_COMMENT}|/(?!\*))*+)'


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_HEAD = _text_without("{};")
_BLANK = _pattern(rf"(?:[\s;]++|{_COMMENT})*+")
START = _pattern(rf"{_BLANK.pattern}(?:network|variable|probability)\b")
_BLOCK = _pattern(rf"(network|variable|probability)\b{_HEAD}\{{")
_END = _pattern(r"\}")
_PROPERTY = _pattern(rf'property\b((?:[^;"]++|{_STRING})*+);')
_TYPE = _pattern(rf"type\b{_HEAD}\{{{_text_without('{}')}\}}")
_DISCRETE = _pattern(r"discrete\s*+(?:\[\s*+(\d{1,9})\s*+\])?")
_ROW = _pattern(rf"\({_text_without('){};')}\){_HEAD};")
_LIST = _pattern(rf"(table|default)\b{_HEAD};")
_STRING_OR_COMMENT = _pattern(rf"({_STRING})|{_COMMENT}")
_WORD = _pattern(r'"([^"]*+)"|([^\s,|"]++)')
_PHRASE = _pattern(r'"([^"]*+)"|([^\s,|"][^,|"]*+)')


@dataclass
class _Probability:
    """A probability block, as text."""

    header: str
    rows: list[tuple[str, str]] = field(default_factory=list)
    lists: dict[str, str] = field(default_factory=dict)


def read_bif(text: str, limits: Limits) -> Network:
    return _Reader(text, limits).read()


class _Reader:
    def __init__(self, text: str, limits: Limits) -> None:
        self._scanner = Scanner(text, _BLANK)
        self._limits = limits
        self._builder = Builder(limits)
        self._rows = 0
        self._blocks: list[_Probability] = []
        # Both by the name in the file, which a property may replace.
        self._written: dict[str, Variable] = {}
        self._meant: dict[str, tuple[str, Floats | None]] = {}

    def read(self) -> Network:
        while not self._scanner.at_end:
            kind, head = self._scanner.expect(_BLOCK, "a variable or probability block").groups()
            head = _uncommented(head).strip()
            if kind.lower() == "variable":
                self._variable(head[1:-1] if re.fullmatch(_STRING, head) else head)
            elif kind.lower() == "probability":
                self._probability(head)
            else:
                self._properties()
                self._scanner.expect(_END, "a property or '}'")
        for block in self._blocks:
            self._define(block)
        return self._builder.build()

    def _properties(self) -> list[str]:
        return [match[1] for match in iter(lambda: self._scanner.take(_PROPERTY), None)]

    def _variable(self, name: str) -> None:
        statements = self._properties()
        kind, states = self._scanner.expect(_TYPE, f"the type of {quoted(name)}").groups()
        statements += self._properties()
        self._scanner.expect(_END, f"a property of {quoted(name)} or '}}'")
        if name in self._written:
            raise node_error(name, "it is declared twice")
        written = self._written[name] = Variable(name=name, states=_states(name, kind, states))
        properties = read_properties(name, statements)
        variable = properties.applied_to(written)
        self._builder.declare(variable, complete=bool(properties.model_fields_set))
        self._meant[name] = variable.name, properties.case_counts

    def _probability(self, header: str) -> None:
        if not (header.startswith("(") and header.endswith(")")):
            raise self._scanner.error("expected '( node | parents )' after 'probability'")
        block = _Probability(header[1:-1])
        self._blocks.append(block)
        self._limits.check("nodes", len(self._blocks), "the number of tables")
        while True:
            if row := self._scanner.take(_ROW):
                block.rows.append((row[1], row[2]))
                self._rows += 1
                self._limits.check("table_cells", self._rows, "the number of table rows")
            elif listed := self._scanner.take(_LIST):
                if listed[1].lower() in block.lists:
                    raise self._scanner.error(f"{quoted(header)} has a second {listed[1]}")
                block.lists[listed[1].lower()] = listed[2]
            elif not self._properties():
                break
        self._scanner.expect(_END, f"a row of {quoted(header)} that ends in ';', or '}}'")

    def _define(self, block: _Probability) -> None:
        written = _names(block.header, lambda names: all(name in self._written for name in names))
        if not written:
            raise self._scanner.error("a probability block names no node")
        (name, cases), *parents = (self._meant.get(name, (name, None)) for name in written)
        make_table = partial(self._table, block, written[1:])
        self._builder.define(name, [parent for parent, _ in parents], make_table, cases)

    def _table(
        self, block: _Probability, written: list[str], node: Variable, _: Sequence[Variable]
    ) -> Floats:
        parents = [self._written[name] for name in written]
        if "table" not in block.lists:
            return _table_from_rows(block, node, parents)
        if block.rows:
            raise node_error(node.name, "it has both a table and single rows")
        cells = listed_table(_spaced(block.lists["table"]), node, parents)
        return cells.reshape(len(node.states), -1).T


def _uncommented(text: str) -> str:
    if "//" not in text and "/*" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text)


def _names(text: str, fit: Callable[[list[str]], bool]) -> list[str]:
    """Split a list at spaces and commas or, if only that fits, at commas alone."""
    text = _uncommented(text)
    words = find_names(_WORD, text)
    if fit(words):
        return words
    phrases = [phrase.strip() for phrase in find_names(_PHRASE, text)]
    return phrases if fit(phrases) else words


def _spaced(text: str) -> str:
    return _uncommented(text).replace(",", " ")


def _states(name: str, kind: str, listed: str) -> tuple[str, ...]:
    kind = _uncommented(kind).strip()
    discrete = _DISCRETE.fullmatch(kind)
    if not discrete:
        raise unsupported(name, kind)
    count = int(discrete[1]) if discrete[1] else None
    states = _names(listed, lambda names: count in (None, len(names)))
    if count not in (None, len(states)) and len(states) <= MOST_STATES:
        raise node_error(name, f"it declares {count} states but lists {len(states)}")
    return tuple(states)


def _table_from_rows(block: _Probability, node: Variable, parents: list[Variable]) -> Floats:
    places = np.array(_row_places(node, parents, [labels for labels, _ in block.rows]), np.intp)
    size = len(node.states)
    table = np.empty((cell_count(parents), size))
    given = np.bincount(places, minlength=len(table))
    if given.max() > 1:
        raise node_error(node.name, f"{describe_row(parents, int(given.argmax()))} is given twice")
    if "default" in block.lists:
        table[:] = numbers_in(_spaced(block.lists["default"]), size, node, "the default row")
    elif not given.all():
        raise node_error(node.name, f"{describe_row(parents, int(given.argmin()))} is missing")
    words: list[str] = []
    for place, (_, text) in zip(places, block.rows, strict=True):
        row = _spaced(text).split(maxsplit=size)
        if len(row) != size:  # Only now is the row worth describing.
            words_in(_spaced(text), size, node, describe_row(parents, place))
        words += row
    table[places] = as_numbers(words, node).reshape(-1, size)
    return table


def _row_places(node: Variable, parents: list[Variable], rows: list[str]) -> list[int]:
    codes = [{state: code for code, state in enumerate(parent.states)} for parent in parents]
    places = []
    for row in rows:
        labels = _names(row, lambda names: len(names) == len(parents))
        if len(labels) != len(parents):
            raise node_error(node.name, f"the row {quoted(row)} needs one state for each parent")
        place = 0
        for parent, known, label in zip(parents, codes, labels, strict=True):
            if label not in known:
                raise node_error(node.name, f"{quoted(parent.name)} has no state {quoted(label)}")
            place = place * len(known) + known[label]
        places.append(place)
    return places
