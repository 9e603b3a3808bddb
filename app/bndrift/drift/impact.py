"""The network as the monitor now sees it, and what a change at one node does to the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bndrift.arrays import Floats
from bndrift.drift.explanation import shares
from bndrift.drift.layout import Family, Layout
from bndrift.networks.inference import marginal_shifts
from bndrift.networks.network import Network
from bndrift.resources import Impact

_MOST_AFFECTED = 5
_LEAST_SHIFT = 1e-4


def updated_network(network: Network, layout: Layout, normal: Floats) -> Network:
    """`network` with the tables that the `normal` counts give, where all parents are observed."""
    updated = {}
    for index, family in enumerate(layout.families):
        node = network[family.node]
        if family.given == node.parents:
            counts = layout.grid.table(normal, index)
            # The old row counts as one case, so that it stands where there is no data.
            table = shares(counts + node.table)
            updated[node.name] = replace(node, table=table, cases=counts.sum(axis=1))
    return Network(tuple(updated.get(node.name, node) for node in network.nodes))


def impact(
    network: Network, family: Family, before: Floats, after: Floats, targets: Sequence[str]
) -> list[Impact]:
    """What a family's move from the counts `before` to those `after` does to `targets`.

    Every state of each target is reported. With no targets, the descendants that are most
    affected are, each by the state that gains most.
    """
    node = network[family.node]
    was = shares(before + (node.table if family.given == node.parents else 1 / len(node.states)))
    networks = [_with_table(network, family, table) for table in (was, shares(after + was))]
    nodes = list(targets) or sorted(network.descendants(family.node))
    shifts = marginal_shifts(networks[0], networks[1], nodes)
    impacts = {
        name: [
            Impact(name, state, float(old), float(new))
            for state, old, new in zip(network[name].states, *shifts[name], strict=True)
        ]
        for name in nodes
    }
    if targets:
        return [item for name in nodes for item in impacts[name]]
    gains = {name: shifts[name][1] - shifts[name][0] for name in nodes}
    affected = sorted(nodes, key=lambda name: -gains[name].max())[:_MOST_AFFECTED]
    return [
        impacts[name][int(np.argmax(gains[name]))]
        for name in affected
        if gains[name].max() >= _LEAST_SHIFT
    ]


def _with_table(network: Network, family: Family, table: Floats) -> Network:
    changed = replace(network[family.node], parents=family.given, table=table, cases=None)
    return Network(tuple(changed if node.name == family.node else node for node in network.nodes))
