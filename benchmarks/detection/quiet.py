"""How often alerts open when nothing has changed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from benchmarks import inputs
from benchmarks.detection.watch import Watch
from bndrift.networks.inference import joints
from bndrift.networks.network import Network, Node
from bndrift.networks.sampling import sample_codes

_MOST_ROWS = 5_000


def two_nodes(share: float = 0.3) -> Network:
    cause = Node(name="cause", states=("no", "yes"), table=np.array([[1 - share, share]]))
    table = np.array([[0.8, 0.2], [0.4, 0.6]])
    return Network(
        (cause, Node(name="effect", states=("no", "yes"), parents=("cause",), table=table))
    )


def wobbled(network: Network, rng: np.random.Generator) -> Network:
    """With each row redrawn from a Dirichlet of concentration 200 about itself."""
    draws = {node.name: rng.gamma(200 * node.table) for node in network.nodes}
    return network.with_tables({n: d / d.sum(axis=1, keepdims=True) for n, d in draws.items()})


@dataclass(frozen=True)
class Setting:
    name: str
    network: Callable[[], Network]
    size: int
    options: dict[str, Any] = field(default_factory=dict)
    hide_a_third: bool = False
    gaps: bool = False
    """Each third node is missing at a rate that depends on its own value."""
    batches: int = 4000
    lifetime: int = 200
    """Batches after which a new monitor is started."""


def false_alarms(setting: Setting, rate: float, rng: np.random.Generator) -> float:
    """The share of tested batches that open an alert."""
    network = setting.network()
    names = [node.name for node in network.nodes]
    hidden = [str(n) for n in rng.choice(names, len(names) // 3 * setting.hide_a_third, False)]
    # The smallest effect is 0, so that only the threshold holds alerts back.
    fresh = Watch(network, false_alarm_rate=rate, min_effect=0, hidden=hidden, **setting.options)
    cases, opened = _cases(network, setting, rng), []
    for batch in range(setting.batches):
        if batch % setting.lifetime == 0:
            watch = fresh.fork()
        if not (verdict := watch.send(*next(cases))).warming_up:
            opened.append(bool(verdict.openings))
    return float(np.mean(opened))


def _cases(
    network: Network, setting: Setting, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    if setting.size > _MOST_ROWS:
        (joint,) = joints(network, [tuple(node.name for node in network.nodes)])
        codes = np.indices(joint.probabilities.shape).reshape(len(network.nodes), -1)
        while True:
            yield codes, rng.multinomial(setting.size, joint.probabilities.ravel())
    while True:
        codes = sample_codes(network, 20 * setting.size, rng)
        if setting.gaps:
            gappy = codes[1::3]
            gappy[rng.random(gappy.shape) < np.where(gappy == 0, 0.4, 0.02)] = -1
        yield from ((part, None) for part in np.split(codes, 20, axis=1))


_asia, _child, _alarm, _munin = (
    partial(inputs.network, n) for n in ("asia", "child", "alarm", "munin")
)
_DATA = {"baseline": "data"}

SETTINGS = [
    Setting("2 nodes", two_nodes, 1, lifetime=2000),
    Setting("2 nodes", two_nodes, 20),
    Setting("2 nodes", two_nodes, 500),
    Setting("2 nodes, data baseline", two_nodes, 500, _DATA),
    Setting("2 nodes, data baseline", two_nodes, 1_000_000, _DATA),
    Setting("2 nodes, missing for a reason", two_nodes, 500, gaps=True),
    Setting("asia", _asia, 1, lifetime=2000),
    Setting("asia", _asia, 500),
    Setting("asia", _asia, 1_000_000),
    Setting("child, data baseline", _child, 20, _DATA),
    Setting("child, data baseline", _child, 5000, _DATA),
    Setting("child, missing for a reason", _child, 500, gaps=True),
    Setting("alarm", _alarm, 500),
    Setting("alarm, a third hidden", _alarm, 500, hide_a_third=True),
    Setting("munin, 1,041 nodes", _munin, 500, batches=400),
]
_LONG = {"batches": 30_000, "lifetime": 1000}
LONG_SETTINGS = [
    Setting("2 nodes", two_nodes, 500, **_LONG),
    Setting("asia", _asia, 500, **_LONG),
    Setting("asia", _asia, 1_000_000, **_LONG),
    Setting("child, data baseline", _child, 500, _DATA, **_LONG),
    Setting("alarm", _alarm, 500, **_LONG),
]
