"""`python -m benchmarks.detection [PART…]`. The same seed gives the same figures."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import inputs, peers
from benchmarks.detection import delays, flights, quiet
from benchmarks.detection.changes import CAP, KINDS
from benchmarks.detection.watch import Watch
from benchmarks.report import table
from benchmarks.speed.payloads import frame
from bndrift.networks.sampling import sample_codes

NETWORKS = ("asia", "child", "alarm", "hepar2")
PLOT = Path(__file__).parents[2] / "docs" / "images" / "detection.png"
_TRIALS = {"sudden": 200}
_OTHER_TRIALS = 48
_PEER_BATCHES, _PEER_REFERENCE = 25, 10_000


def changes(rng: np.random.Generator) -> None:
    found = []
    for network in map(inputs.network, NETWORKS):
        rivals = delays.tuned_rivals(network, rng)
        for kind in KINDS:
            found += delays.findings(network, rivals, kind, _TRIALS.get(kind, _OTHER_TRIALS), rng)
    trials = pd.DataFrame(found)
    header = ("Change", "Detector", "Mean delay", "Found", "Of those, right node first")
    table("Changes", header, _summaries(trials))
    _plot(trials[trials.kind != "one batch"])


def _summaries(trials: pd.DataFrame) -> Iterator[tuple]:
    for (kind, detector), some in trials.groupby(["kind", "detector"], sort=False):
        delay = "" if kind == "one batch" else f"{some.delay.mean():.1f}"
        right = f"{some.right_first[some.found].mean():.1%}" if some.found.any() else ""
        yield kind, detector, delay, f"{some.found.mean():.0%}", right


def _plot(trials: pd.DataFrame) -> None:
    from matplotlib import pyplot, ticker

    figure, panels = pyplot.subplots(1, 3, figsize=(11, 3.4), sharey=True, layout="constrained")
    batches = np.arange(CAP + 1)
    for panel, (kind, of_kind) in zip(panels, trials.groupby("kind", sort=False), strict=True):
        for (name, some), line in zip(
            of_kind.groupby("detector"), (":", "-", "-.", "--"), strict=True
        ):
            shares = [(some.right_first & (some.delay <= batch)).mean() for batch in batches]
            panel.plot(batches, shares, line, label=name)
        panel.set(title=f"{kind.capitalize()} change", xlabel="Batches since the change began")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="Found, at the right node", ylim=(0, 1))
    panels[0].yaxis.set_major_formatter(ticker.PercentFormatter(1))
    panels[-1].legend(frameon=False, loc="center right")
    figure.savefig(PLOT, dpi=110)


def false_alarms(rng: np.random.Generator) -> None:
    _rates(quiet.SETTINGS, 0.01, rng)


def default_rate(rng: np.random.Generator) -> None:
    _rates(quiet.LONG_SETTINGS, delays.RATE, rng)


def _rates(settings: list[quiet.Setting], rate: float, rng: np.random.Generator) -> None:
    rows = (
        (s.name, f"{s.size:,}", f"{s.batches:,}", f"{quiet.false_alarms(s, rate, rng):.2g}")
        for s in settings
    )
    table(f"No change, {rate} asked", ("Network", "Batch size", "Batches", "Rate"), rows)


def libraries(rng: np.random.Generator) -> None:
    def shares(name: str) -> Iterator[str]:
        network, seed = inputs.network(name), int(rng.integers(2**32))
        reference = frame(network, _PEER_REFERENCE, seed)
        batches = [frame(network, delays.BATCH, seed + 1 + n) for n in range(_PEER_BATCHES)]
        for make in (peers.evidently, peers.frouros):
            yield f"{np.mean([bool(drifted) for drifted in map(make(reference), batches)]):.0%}"

    header = ("Network", "Evidently", "Frouros")
    table("No change: batches with a drifted column", header, ((n, *shares(n)) for n in NETWORKS))


def wobble(rng: np.random.Generator) -> None:
    network = inputs.network("child")

    def alerts() -> int:
        watch = Watch(network)
        batches = (sample_codes(quiet.wobbled(network, rng), 5000, rng) for _ in range(60))
        return sum(len(watch.send(codes).openings) for codes in batches)

    counts = [alerts() for _ in range(20)]
    table("Wobble: alerts in 60 batches", ("Mean", "Most"), [(np.mean(counts), max(counts))])


def real_year(rng: np.random.Generator) -> None:
    kinds = pd.Series([alert.test.kind.value for alert in flights.alerts()]).value_counts()
    table("The flights", ("Kind", "Alerts"), kinds.items())
    found = {fault: list(flights.found(fault, rng)) for fault in flights.FAULTS}
    rows = ((fault, f"{sum(hits)} of {len(hits)}") for fault, hits in found.items())
    table("Faults written into the flights", ("Fault", "Found within three days"), rows)


PARTS = {
    part.__name__: part
    for part in (changes, false_alarms, default_rate, libraries, wobble, real_year)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](np.random.default_rng(arguments.seed))
