"""Ways in which one node's mechanism changes. Each gives the node and its new table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bndrift.networks.inference import joints
from bndrift.networks.network import Network, Node

CAP = 30
"""Batches after the change in which it must be found."""
_RAMP = 20


@dataclass(frozen=True)
class Change:
    node: str
    table: np.ndarray
    progress: Callable[[int], float] = lambda _: 1
    """How much of the change is there in each batch after it began, from 0."""
    batches: int = CAP

    def network_at(self, network: Network, batch: int) -> Network:
        before = network[self.node].table
        return network.with_tables(
            {self.node: before + self.progress(batch) * (self.table - before)}
        )


def sudden(network: Network, trial: int, rng: np.random.Generator) -> Change:
    """In turn, 0.05 or 0.15 leaves the likeliest state of one row, or 0.03 or 0.10 that of each."""
    node = network.nodes[rng.integers(len(network.nodes))]
    shares = _row_shares(network, node)
    one_row = [rng.choice(len(shares), p=shares)]
    rows = one_row if trial % 4 < 2 else range(len(shares))
    table = node.table.copy()
    for row in rows:
        likeliest = table[row].argmax()
        moved = min((0.05, 0.15, 0.03, 0.10)[trial % 4], table[row, likeliest])
        table[row] += moved / (len(node.states) - 1)
        table[row, likeliest] = node.table[row, likeliest] - moved
    return Change(node.name, table)


def one_batch(network: Network, trial: int, rng: np.random.Generator) -> Change:
    """One of the two larger sudden changes, for a single batch."""
    change = sudden(network, trial * 2 + 1, rng)
    return Change(change.node, change.table, batches=1)


def gradual(network: Network, trial: int, rng: np.random.Generator) -> Change:
    """One of the two larger sudden changes, reached in even steps."""
    change = sudden(network, trial * 2 + 1, rng)
    return Change(change.node, change.table, lambda batch: min((batch + 1) / _RAMP, 1))


def dependence(network: Network, trial: int, rng: np.random.Generator) -> Change:
    """A leaf depends a fifth less on its parents, which leaves every marginal as it was."""
    leaves = [node for node in network.nodes if node.parents and not network.children(node.name)]
    node = leaves[rng.integers(len(leaves))]
    return Change(node.name, 0.8 * node.table + 0.2 * (_row_shares(network, node) @ node.table))


def _row_shares(network: Network, node: Node) -> np.ndarray:
    (joint,) = joints(network, [node.family])
    shares = joint.probabilities.reshape(node.table.shape).sum(axis=1)
    return shares / shares.sum()


KINDS = {"sudden": sudden, "one batch": one_batch, "gradual": gradual, "dependence": dependence}
