"""To and from pgmpy's models. pgmpy is slow to import, so only `to_pgmpy` does it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.networks.builder import Builder, node_error
from bndrift.networks.network import Network
from bndrift.variables import Variable

_ATTRIBUTE = "bndrift"
"""The node attribute that carries what pgmpy has no place for, there and back."""


def from_pgmpy(model: Any) -> Network:
    """The network of a `DiscreteBayesianNetwork` that has all its tables. Names become text."""
    if not hasattr(model, "get_cpds"):
        raise InvalidInput(f"expected a pgmpy network with tables, got {type(model).__name__}")
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    builder = Builder(Limits())
    for name, attributes in model.nodes(data=True):
        cpd = cpds.get(name)
        if not hasattr(cpd, "state_names") or cpd is None:
            raise node_error(str(name), "it has no table of discrete states")
        if set(cpd.variables[1:]) != set(model.predecessors(name)):
            raise node_error(str(name), "its table and the edges disagree on its parents")
        variable, cases = _restored(cpd, attributes.get(_ATTRIBUTE))
        builder.declare(variable, complete=_ATTRIBUTE in attributes)
        parents = [str(parent) for parent in cpd.variables[1:]]
        builder.define(variable.name, parents, partial(_table, cpd), cases)
    return builder.build()


def to_pgmpy(network: Network) -> Any:
    """The network as a `DiscreteBayesianNetwork`."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from([node.name for node in network.nodes])
    model.add_edges_from(network.edges)
    for node in network.nodes:
        model.nodes[node.name][_ATTRIBUTE] = node
        cpd = TabularCPD(
            node.name,
            len(node.states),
            node.table.T.copy(),
            evidence=list(node.parents),
            evidence_card=network.shape(node.parents),
            state_names={name: list(network[name].states) for name in node.family},
        )
        model.cpds.append(cpd)  # add_cpds would search the list each time.
    return model


def _restored(cpd: Any, original: Any) -> tuple[Variable, Floats | None]:
    """The variable and case counts, with what still holds of the node that `to_pgmpy` was given."""
    name, states = str(cpd.variable), _states(cpd, cpd.variable)
    if original is None or (original.name, original.states) != (name, states):
        return Variable(name=name, states=states), None
    same = tuple(cpd.variables[1:]) == original.parents and np.array_equal(
        cpd.get_values().T, original.table
    )
    return original.variable, original.cases if same else None


def _states(cpd: Any, name: Any) -> tuple[str, ...]:
    return tuple(map(str, cpd.state_names[name]))


def _table(cpd: Any, node: Variable, parents: Sequence[Variable]) -> Floats:
    """A table may list a parent's states in another order than the parent's own table does."""
    values = np.moveaxis(np.asarray(cpd.values, dtype=np.float64), 0, -1)
    for axis, (name, parent) in enumerate(zip(cpd.variables[1:], parents, strict=True)):
        places = {state: place for place, state in enumerate(_states(cpd, name))}
        if places.keys() != set(parent.states):
            raise node_error(node.name, f"its table has other states for {quoted(parent.name)}")
        values = values.take([places[state] for state in parent.states], axis)
    return values
