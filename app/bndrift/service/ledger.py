"""Brings the stored alerts into line with the incidents that a fold found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from bndrift.arrays import pack
from bndrift.drift.explanation import explain_gaps, explain_mechanism
from bndrift.drift.incidents import Resolution
from bndrift.drift.latent import Posterior
from bndrift.drift.layout import Kind, Test
from bndrift.drift.verdict import Closing, Opening
from bndrift.service.alert_changes import AlertChanges
from bndrift.service.context import Service
from bndrift.service.plans import Plan
from bndrift.service.standing import Batch
from bndrift.store import alerts, record
from bndrift.store.columns import Record
from bndrift.store.record import Cursor

_FOR_EVER = Cursor(datetime.max.replace(tzinfo=UTC), 0)
_FIRING = dict.fromkeys(
    ("resolution", "resolved_batch", "resolved_at", "resolved_time", "resolved_rank")
)


@dataclass
class _Incident:
    test: Test
    start: Cursor
    end: Cursor = _FOR_EVER
    values: dict[str, Any] = field(default_factory=dict)


class Ledger:
    """Collects a fold's openings and closings. `opened` and `resolved` hold alert ids after it."""

    def __init__(
        self, service: Service, connection: Connection, monitor: Record, plan: Plan
    ) -> None:
        self._connection, self._monitor, self._plan = connection, monitor, plan
        self.changes = AlertChanges(service, connection, monitor)
        self._found: list[_Incident] = []
        self._firing: dict[Test, _Incident] = {}
        self._earlier_ends: dict[Test, dict[str, Any]] = {}
        self.opened: dict[int, list[int]] = defaultdict(list)
        self.resolved: dict[int, list[int]] = defaultdict(list)

    def open(self, opening: Opening, batch: Batch, now: Posterior, targets: Sequence[str]) -> None:
        if opening.test.kind is Kind.MECHANISM:
            before = self._plan.latent_nodes.posterior(opening.edge_totals_before)
            explanation = explain_mechanism(self._plan.layout, opening, before, now)
            tables = pack({"before": opening.before, "after": opening.after, "targets": targets})
        else:
            unknown = batch.counts.unknown_values.get(opening.test.node, Counter())
            explanation, tables = explain_gaps(opening, unknown), None
        values = {
            **asdict(explanation),
            **_FIRING,
            "suspects": list(explanation.suspects),
            "opened_batch": batch.cursor.rank,
            "opened_at": batch.cursor.time,
            "onset_batch": opening.onset,
            "score": round(opening.score, 3),
            "effect": round(opening.effect, 5),
            "tables": tables,
        }
        self._found.append(_Incident(opening.test, batch.cursor, values=values))
        self._firing[opening.test] = self._found[-1]

    def close(self, closings: Iterable[Closing], at: Cursor) -> None:
        for closing in closings:
            end = self._ending(closing.resolution, at)
            if incident := self._firing.pop(closing.test, None):
                incident.end = at
                incident.values.update(end)
            else:
                self._earlier_ends[closing.test] = end

    def settle(self, start: Cursor, *, rewriting: bool) -> None:
        """Store the outcome of a fold that began at `start`."""
        if not (rewriting or self._found or self._earlier_ends):
            return
        redone: dict[Test, list[Record]] = defaultdict(list)
        for stored in alerts.unsettled(self._connection, self._plan.id, start):
            test = Test(stored.node, Kind(stored.kind))
            if _span(stored)[0] < start:
                self._update(stored, self._earlier_ends.get(test, _FIRING))
            else:
                redone[test].append(stored)
        for incident in self._found:
            self._store(incident, redone[incident.test])
        for left_over in redone.values():
            for stored in left_over:
                self._withdraw(stored)
        self.changes.announce()

    def _store(self, incident: _Incident, candidates: list[Record]) -> None:
        """An incident takes over the first alert at its test whose span overlaps its own."""
        while candidates and _span(candidates[0])[1] <= incident.start:
            self._withdraw(candidates.pop(0))
        impact: list[Any] | None = None if incident.test.kind is Kind.MECHANISM else []
        if candidates and _span(candidates[0])[0] < incident.end:
            stored = candidates.pop(0)
            self._update(stored, incident.values, impact=impact)
            alert_id = stored.id
        else:
            values = {**incident.values, **asdict(incident.test), "impact": impact}
            alert_id = self.changes.add({**values, "layout_id": self._plan.id})
            self._note_end(alert_id, values)
        self.opened[incident.start.rank].append(alert_id)

    def _update(self, stored: Record, values: Mapping[str, Any], **if_changed: Any) -> None:
        if any(getattr(stored, name) != value for name, value in values.items()):
            self.changes.update(stored, {**values, **if_changed})
        self._note_end(stored.id, values)

    def _note_end(self, alert_id: int, values: Mapping[str, Any]) -> None:
        if values["resolution"]:
            self.resolved[values["resolved_rank"]].append(alert_id)

    def _withdraw(self, stored: Record) -> None:
        when = stored.resolved_at or max(stored.opened_at, self._monitor.head_time)
        values = {"resolution": Resolution.WITHDRAWN, "resolved_at": when, "layout_id": None}
        self.changes.update(stored, {**_FIRING, **values, "impact": stored.impact or []})

    def _ending(self, resolution: Resolution, at: Cursor) -> dict[str, Any]:
        batch = at
        if at.is_event and (
            row := record.newest_batch(self._connection, self._monitor.id, at.time)
        ):
            batch = Cursor(row.time, row.id)
        return dict(zip(_FIRING, (resolution, batch.rank, batch.time, *at), strict=True))


def _span(stored: Record) -> tuple[Cursor, Cursor]:
    end = Cursor(stored.resolved_time, stored.resolved_rank) if stored.resolved_time else _FOR_EVER
    return Cursor(stored.opened_at, stored.opened_batch), end
