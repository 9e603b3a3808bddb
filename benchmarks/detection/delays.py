"""How soon each detector finds a change, and whether it names the right node."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from benchmarks.detection.changes import CAP, KINDS, Change
from benchmarks.detection.rivals import Adwin, Bndrift, ChiSquare, Rival
from bndrift.networks.network import Network
from bndrift.networks.sampling import sample_codes

BATCH, CLEAN_BATCHES, RATE = 500, 16, 0.001
_TUNING_BATCHES, _ADWIN_TUNING_BATCHES = 20_000, 2_000
_TRIALS_A_START = 4


@dataclass(frozen=True)
class Finding:
    kind: str
    detector: str
    found: bool
    delay: int
    """Batches up to the first alarm, or the cap."""
    right_first: bool


def batches(network: Network, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for start in range(0, count, 100):
        some = min(100, count - start)
        yield from np.split(sample_codes(network, some * BATCH, rng), some, axis=1)


def tuned_rivals(network: Network, rng: np.random.Generator) -> dict[str, Rival]:
    def chi_square(*windows: int) -> ChiSquare:
        return ChiSquare(network, windows).tune(batches(network, _TUNING_BATCHES, rng), RATE)

    quiet = list(batches(network, _ADWIN_TUNING_BATCHES, rng))
    return {
        "bndrift": Bndrift(network, false_alarm_rate=RATE),
        "χ² per column": chi_square(1),
        "χ² over windows": chi_square(1, 2, 4, 8, 16),
        "ADWIN": Adwin.tuned(network, quiet, RATE),
    }


def findings(
    network: Network, rivals: Mapping[str, Rival], kind: str, trials: int, rng: np.random.Generator
) -> Iterator[Finding]:
    """All detectors see the same batches."""
    for trial in range(trials):
        if trial % _TRIALS_A_START == 0:
            started = _after_clean_batches(network, rivals, rng)
        change = KINDS[kind](network, trial, rng)
        forks = {name: rival.fork() for name, rival in started.items()}
        findings = {f.detector: f for f in _race(network, forks, kind, change, rng)}
        yield from map(findings.get, rivals)


def _after_clean_batches(
    network: Network, rivals: Mapping[str, Rival], rng: np.random.Generator
) -> dict[str, Rival]:
    started = {name: rival.fork() for name, rival in rivals.items()}
    for codes in batches(network, CLEAN_BATCHES, rng):
        for rival in started.values():
            rival.blame(codes)
    return started


def _race(
    network: Network,
    waiting: dict[str, Rival],
    kind: str,
    change: Change,
    rng: np.random.Generator,
) -> Iterator[Finding]:
    for batch in range(change.batches):
        codes = sample_codes(change.network_at(network, batch), BATCH, rng)
        for name, rival in list(waiting.items()):
            if blamed := rival.blame(codes):
                yield Finding(kind, name, True, batch + 1, blamed[0] == change.node)
                del waiting[name]
        if not waiting:
            return
    yield from (Finding(kind, name, False, CAP, False) for name in waiting)
