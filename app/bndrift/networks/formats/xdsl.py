"""Reads XDSL, the format of GeNIe and SMILE."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.networks.builder import (
    MOST_PARENTS,
    Builder,
    cell_count,
    checked_rows,
    node_error,
    unsupported,
)
from bndrift.networks.formats.scanner import listed_table, numbers_in, words_in
from bndrift.networks.formats.xml_tree import text_of
from bndrift.networks.intervals import with_bounds, with_values
from bndrift.networks.network import Network
from bndrift.variables import Variable


def read_xdsl(root: Element, limits: Limits) -> Network:
    if root.find("dynamic") is not None:
        raise InvalidInput("this is a dynamic network; unroll it in GeNIe and save the result")
    labels = {node.get("id"): text_of(node, "name") for node in root.iterfind("extensions//node")}
    builder = Builder(limits)
    for element in root.iterfind("nodes/*"):
        name = element.get("id", "")
        if element.tag not in _TABLES:
            raise unsupported(name, element.tag)
        builder.declare(_variable(element, name, labels.get(name, "")))
        parents = text_of(element, "parents").split(maxsplit=MOST_PARENTS)
        builder.define(name, parents, partial(_TABLES[element.tag], element))
    return builder.build()


def _variable(element: Element, name: str, label: str) -> Variable:
    states = tuple(state.get("id", "") for state in element.findall("state"))
    labels = tuple(state.get("label") or state.get("id", "") for state in element.findall("state"))
    variable = Variable(
        name=name,
        states=states,
        label=label if label not in ("", name) else None,
        state_labels=labels if labels != states else None,
    )
    if bounds := text_of(element, "intervals"):
        return with_bounds(variable, numbers_in(bounds, len(states) + 1, variable, "<intervals>"))
    if values := text_of(element, "pointvalues"):
        return with_values(variable, numbers_in(values, len(states), variable, "<pointvalues>"))
    return variable


def _cpt(element: Element, node: Variable, parents: Sequence[Variable]) -> Floats:
    return listed_table(text_of(element, "probabilities"), node, parents)


def _deterministic(element: Element, node: Variable, parents: Sequence[Variable]) -> Floats:
    codes = {state: code for code, state in enumerate(node.states)}
    text = text_of(element, "resultingstates")
    results = words_in(text, cell_count(parents), node, "<resultingstates>")
    if unknown := next((state for state in results if state not in codes), None):
        raise node_error(node.name, f"it has no state {quoted(unknown)}")
    table = np.zeros((len(results), len(codes)))
    table[np.arange(len(results)), [codes[state] for state in results]] = 1
    return table


def _noisy_max(element: Element, node: Variable, parents: Sequence[Variable]) -> Floats:
    """Each parent and the leak draw a state, and the one that is listed first wins."""
    size, causes = len(node.states), sum(len(parent.states) for parent in parents)
    cells = numbers_in(text_of(element, "parameters"), (causes + 1) * size, node, "<parameters>")
    draws = checked_rows(node, cells.reshape(-1, size), lambda row: f"distribution {row + 1}")
    at_least = draws[:, ::-1].cumsum(axis=1)[:, ::-1]
    combined = at_least[-1:]
    for rows in _rows_by_state(element, node, parents):
        combined = (combined[:, None] * at_least[rows]).reshape(-1, size)
    return np.maximum(-np.diff(combined, axis=1, append=0), 0)


def _rows_by_state(
    element: Element, node: Variable, parents: Sequence[Variable]
) -> list[list[int]]:
    """For each state of each parent, which of the listed distributions is its own."""
    sizes = [len(parent.states) for parent in parents]
    text = text_of(element, "strengths")
    strengths = numbers_in(text, sum(sizes), node, "<strengths>") if text else None
    rows, start = [], 0
    for parent, size in zip(parents, sizes, strict=True):
        order = np.arange(size) if strengths is None else strengths[start : start + size]
        if not np.array_equal(np.sort(order), np.arange(size)):
            problem = f"<strengths> must list each state of {quoted(parent.name)} once"
            raise node_error(node.name, problem)
        rows.append((start + np.argsort(order)).tolist())
        start += size
    return rows


_TABLES = {"cpt": _cpt, "deterministic": _deterministic, "noisymax": _noisy_max}
