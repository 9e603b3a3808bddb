"""Puts a change into numbers and a sentence that someone who was just paged can act on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from bndrift.arrays import Floats
from bndrift.drift.latent import Posterior
from bndrift.drift.layout import Kind, Layout
from bndrift.drift.verdict import Opening
from bndrift.errors import quoted
from bndrift.resources import Change, EdgeDrift

_MOST_CHANGES = 10
# A row is listed beside the strongest if it moved by about three standard errors.
_NOTABLE_DEVIANCE = 9
_MOST_NAMED = 3


@dataclass(frozen=True)
class Explanation:
    summary: str
    changes: list[Change]
    edges: list[EdgeDrift]
    suspects: tuple[str, ...]


def explain_mechanism(
    layout: Layout, opening: Opening, before: Posterior, after: Posterior
) -> Explanation:
    """`before` and `after` are the latent nodes just before the onset, and now."""
    family = layout.families[layout.test_index[opening.test]]
    changes = _changes(layout, family.given, layout.states(family.node), opening)
    first = changes[0]
    where = " and ".join(_condition(layout, *parent) for parent in first.parents.items())
    summary = (
        f"{_condition(layout, family.node, first.state)} {_movement(first)}"
        f"{' where ' + where if where else ''} ({_cases(first.cases)})."
    )
    if family.suspects:
        hidden = " or ".join(family.suspects[:_MOST_NAMED])
        summary += f" A change at {hidden}, which the data does not hold, would look the same."
    edges = _edge_drifts(layout, family.node, before, after)
    return Explanation(summary, changes, edges, family.suspects)


def explain_gaps(opening: Opening, unknown_values: Counter[str]) -> Explanation:
    word = "missing" if opening.test.kind is Kind.MISSING else "unknown"
    change = Change(
        parents={},
        state=word,
        before=float(shares(opening.before)[0, 1]),
        after=float(shares(opening.after)[0, 1]),
        cases=round(opening.after.sum()),
    )
    summary = (
        f"{word.capitalize()} values of {opening.test.node} {_movement(change)}"
        f" ({_cases(change.cases)})"
    )
    if word == "unknown" and unknown_values:
        commonest = unknown_values.most_common(_MOST_NAMED)
        summary += ", such as " + ", ".join(quoted(value) for value, _ in commonest)
    return Explanation(summary + ".", [change], [], ())


def shares(counts: Floats) -> Floats:
    """Each row over its sum; an empty row stays empty."""
    result: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    return result


def row_deviance(before: Floats, after: Floats) -> Floats:
    """The G statistic of each row of two tables of counts."""
    pooled = shares(before + after)
    both = np.array([before, after])
    deviance: Floats = 2 * rel_entr(both, pooled * both.sum(axis=2, keepdims=True)).sum(axis=(0, 2))
    return deviance


def _changes(
    layout: Layout, given: tuple[str, ...], states: tuple[str, ...], opening: Opening
) -> list[Change]:
    """The rows that moved, strongest first, each by its most surprising state."""
    deviance = row_deviance(opening.before, opening.after)
    order = np.argsort(-deviance, kind="stable")[:_MOST_CHANGES]
    rows = order[(deviance[order] > _NOTABLE_DEVIANCE) | (order == order[0])]
    before, after = shares(opening.before[rows]), shares(opening.after[rows])
    # On the scale of square roots, noise is the same for every state.
    moved = abs(np.sqrt(after) - np.sqrt(before)).argmax(axis=1)
    return [
        Change(
            parents=parent_states(layout, given, row),
            state=states[state],
            before=float(was[state]),
            after=float(now[state]),
            cases=round(opening.after[row].sum()),
        )
        for row, state, was, now in zip(rows, moved, before, after, strict=True)
    ]


def parent_states(layout: Layout, given: tuple[str, ...], row: int) -> dict[str, str]:
    codes = np.unravel_index(row, layout.shape(given))
    return {parent: layout.states(parent)[code] for parent, code in zip(given, codes, strict=True)}


def _edge_drifts(layout: Layout, node: str, before: Posterior, after: Posterior) -> list[EdgeDrift]:
    """The cell that moved most on each edge into `node`, or out of it if none leads in."""
    edges = [index for index, edge in enumerate(layout.edges) if edge.child == node]
    edges = edges or [index for index, edge in enumerate(layout.edges) if edge.parent == node]
    drifts = []
    for index in edges:
        edge, cells = layout.edges[index], layout.edge_cells(index)
        moved = int(abs(np.sqrt(after.mu[cells]) - np.sqrt(before.mu[cells])).argmax())
        states = parent_states(layout, (edge.parent, edge.child), moved)
        cell = cells.start + moved
        drifts.append(
            EdgeDrift(
                parent=edge.parent,
                child=edge.child,
                parent_state=states[edge.parent],
                child_state=states[edge.child],
                mu_before=float(before.mu[cell]),
                mu_after=float(after.mu[cell]),
                psi_before=float(before.psi[cell]),
                psi_after=float(after.psi[cell]),
            )
        )
    return drifts


def _condition(layout: Layout, node: str, state: str) -> str:
    has_ranges = layout.variables[layout.position[node]].ranges is not None
    return f"{node} {'in' if has_ranges else '='} {state}"


def _movement(change: Change) -> str:
    """As `rose from 0.1% to 11.2%`, with more digits where one would hide the change."""
    move = abs(change.after - change.before)
    verb = "rose" if change.after > change.before else "fell"
    return f"{verb} from {_percent(change.before, move)} to {_percent(change.after, move)}"


def _percent(share: float, move: float) -> str:
    least = min(share or move, move)
    digits = next((d for d in (1, 2, 3) if least >= 0.5 / 10 ** (d + 2)), 4)
    return f"{share:.{digits}%}"


def _cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"
