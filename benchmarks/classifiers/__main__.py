"""Run the classifiers' benchmarks against a real service on SQLite, and print their tables."""

import argparse
from pathlib import Path

import httpx
import numpy as np

from benchmarks import inputs
from benchmarks.classifiers import experiment, streams
from benchmarks.serving import serving

_CHECKOUT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.classifiers", description=__doc__)
    parser.add_argument("--only", choices=["paper", "streams"])
    parser.add_argument("--trials", type=int, default=20, help="of the paper's experiment")
    parser.add_argument("--plot", type=Path, default=_CHECKOUT / "docs/images/classifiers.png")
    parser.add_argument("--batch", type=int, default=500, help="rows in a stream's batches")
    parser.add_argument("--rows", type=int, help="use only this many rows of each stream")
    parser.add_argument("--seed", type=int, default=0, help="of the streams and their learners")
    parser.add_argument(
        "--streams",
        type=Path,
        default=inputs.FOLDER / "streams",
        help="a folder of further streams: *.csv.gz, numeric features, the label last",
    )
    options = parser.parse_args()
    if options.rows is not None and options.rows <= options.batch:
        parser.error("--rows must be more than --batch, since the first batch is not scored")
    with serving() as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        if options.only != "paper":
            report_streams(http, options.streams, options.batch, options.seed, options.rows)
        if options.only != "streams":
            report_experiment(http, options.trials, options.plot)


def report_streams(
    http: httpx.Client, folder: Path, batch: int, seed: int, rows: int | None
) -> None:
    if not folder.is_dir():
        print(f"There is no folder {folder}, so its streams are left out.")
    _header("Stream", "Rows", "`accurate` %", "ARF %", "Lead", "Rows/s", "ARF rows/s", "1 row, ms")
    results = []
    for name, cases in streams.streams(folder, seed):
        results.append(streams.compare(http, name, cases[:rows], batch, seed))
        _stream_row(name, results[-1:])
    _stream_row("**All**", results)
    ratios = [result.forest.seconds / result.ours.seconds for result in results]
    overall = np.average(ratios, weights=[result.ours.seconds for result in results])
    print(f"\n{overall:.1f} times ARF's rows a second ({min(ratios):.1f} to {max(ratios):.1f}).")


def report_experiment(http: httpx.Client, trials: int, plot: Path) -> None:
    outcomes = {name: experiment.run(http, data, trials) for name, data in experiment.DATA.items()}
    _header("Data", "Test rows", *experiment.METHODS)
    for concepts in ("current", "mixed"):
        for name, outcome in outcomes.items():
            errors = getattr(outcome, concepts).mean(axis=1)
            _row(name, concepts, *(f"{error:.3f}" for error in errors))
    _header("Data", "Worst set of `paper`", "Its learners: median (range)")
    for name, (current, _, learners) in outcomes.items():
        worst = current[experiment.METHODS.index("paper")].max()
        _row(name, f"{worst:.3f}", f"{np.median(learners):g} ({min(learners)} to {max(learners)})")
    experiment.plot(outcomes, plot)


def _stream_row(name: str, results: list[streams.Comparison]) -> None:
    rows = sum(result.rows for result in results)
    scores = np.array([(result.ours, result.forest) for result in results])
    (ours, forest), speeds = 100 * scores[..., 0].mean(axis=0), rows / scores[..., 1].sum(axis=0)
    one_row = 1000 * np.median([result.one_row_seconds for result in results])
    accuracies = f"{ours:.1f}", f"{forest:.1f}", f"{ours - forest:+.1f}"
    _row(
        name, f"{rows:,}", *accuracies, *(f"{round(s, -2):,.0f}" for s in speeds), f"{one_row:.1f}"
    )


def _header(*names: str) -> None:
    print()
    _row(*names)
    print("|---" * len(names) + "|")


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
