"""A stored alert as users and channels see it."""

from datetime import datetime

from bndrift.resources import Alert, Change, EdgeDrift, Impact, Note
from bndrift.service.context import Service
from bndrift.store.columns import Record


def as_alert(service: Service, row: Record, impact: list[Impact] | None) -> Alert:
    return Alert(
        id=row.id,
        monitor=row.monitor,
        node=row.node,
        kind=row.kind,
        state="resolved" if row.resolution else "firing",
        resolution=row.resolution,
        opened_batch=row.opened_batch,
        opened_at=row.opened_at,
        onset_batch=row.onset_batch,
        resolved_batch=row.resolved_batch,
        resolved_at=row.resolved_at,
        score=row.score,
        effect=row.effect,
        acknowledged=row.acknowledged,
        notes=[Note(datetime.fromisoformat(n["time"]), n["action"], n["note"]) for n in row.notes],
        suspects=row.suspects,
        url=f"{service.settings.base_url}/alerts/{row.id}",
        updated_at=row.updated_at,
        summary=row.summary,
        changes=[Change(**change) for change in row.changes],
        edges=[EdgeDrift(**edge) for edge in row.edges],
        impact=impact,
    )
