"""How much each edge matters."""

import math
from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Floats
from bndrift.networks.inference import joints
from bndrift.networks.network import Network


@dataclass(frozen=True)
class Link:
    parent: str
    child: str
    strength: float
    """I(parent; child | the child's other parents), in bits."""


def link_strengths(network: Network) -> list[Link]:
    """Every edge, weakest first."""
    children = [node for node in network.nodes if node.parents]
    links = []
    # Only the parents are inferred. The child's table is exact, so a sample invents no dependence.
    for node, given in zip(children, joints(network, [n.parents for n in children]), strict=True):
        joint = given.probabilities[..., None] * node.table.reshape(network.shape(node.family))
        for axis, parent in enumerate(node.parents):
            links.append(Link(parent, node.name, conditional_information(joint, axis)))
    return sorted(links, key=lambda link: link.strength)


def conditional_information(joint: Floats, axis: int) -> float:
    """I(that axis; the last axis | the other axes) in bits, from probabilities or counts."""
    total = joint.sum()
    if total == 0:
        return 0.0
    shares = joint / total
    without = shares.sum(axis=axis)
    nats = _entropy_of_last(without) - _entropy_of_last(shares)
    return nats / math.log(2) if nats > 1e-14 else 0.0


def _entropy_of_last(shares: Floats) -> float:
    """H(the last axis | the others), in nats."""
    sums = shares.sum(axis=-1, keepdims=True)
    given = np.divide(shares, sums, out=np.ones_like(shares), where=shares > 0)
    return -float((shares * np.log(given)).sum())
