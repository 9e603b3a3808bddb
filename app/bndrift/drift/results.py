"""What a batch's verdict means for each node and for the batch as a whole."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bndrift.arrays import Ints
from bndrift.drift.counts import Counts
from bndrift.drift.detector import Detector
from bndrift.drift.verdict import Verdict
from bndrift.resources import Status


@dataclass(frozen=True)
class Outcome:
    status: Status
    calm_status: Status
    """What the status would be with no alert firing."""
    drifted: list[str]
    nodes: list[tuple[Any, ...]]
    """Each node's `NodeResult` as a tuple, which is much the quicker to make and store."""


def outcome(detector: Detector, verdict: Verdict, counts: Counts, dense: Ints) -> Outcome:
    """Call it right after the step that gave `verdict`."""
    layout, firing = detector.layout, detector.state.incidents.firing
    families = len(layout.families)
    has_test = np.zeros(len(layout.variables), dtype=bool)
    has_test[layout.family_variable] = detector.watched[:families]
    test = np.zeros(len(layout.variables), dtype=np.intp)
    test[layout.family_variable] = np.arange(families)

    gaps = layout.gaps(dense)
    complete = np.add.reduceat(dense[: layout.grid.cells], layout.grid.table_start)
    cases = np.where(has_test, complete[test], gaps[1, :, 0])
    has_alert = (firing[test] & has_test) | firing[families:].reshape(2, -1).any(axis=0)
    calm: Status = "warming_up" if verdict.warming_up else "ok"
    statuses = np.array([calm, "untested", "drift", "no_data"], dtype=object)
    status = np.maximum(np.maximum(~has_test, 2 * has_alert), 3 * (cases == 0))
    missing, unknown = gaps[:, :, 1]

    # A node that is only conditioned on is listed when it has gaps, which blind its children.
    shown = (has_test | (missing + unknown > 0)).nonzero()[0]
    names = [layout.variables[index].name for index in shown]
    columns = (
        statuses[status],
        cases,
        np.where(has_test, verdict.score[test].round(3), np.nan),
        np.full(len(test), round(verdict.threshold, 3)),
        np.where(has_test, verdict.effect[test].round(5), np.nan),
        (verdict.dispersion[test] * has_test).round(9),
        missing,
        unknown,
    )
    values = [dict(counts.unknown_values.get(name, ())) for name in names]
    nodes = list(zip(names, *(column[shown].tolist() for column in columns), values, strict=True))

    if not cases[has_test].any():
        calm = "no_data"
    strongest_first = np.argsort(-verdict.score[:families], kind="stable")
    drifted = [layout.families[index].node for index in strongest_first[firing[strongest_first]]]
    return Outcome("drift" if firing.any() else calm, calm, drifted, nodes)
