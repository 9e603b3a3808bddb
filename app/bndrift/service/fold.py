"""The one way in which a monitor's history changes.

A use case locks the monitor, changes the record, and folds from the earliest place that it
touched. A new batch at the end is the short case of a late, replaced or deleted one.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from bndrift.arrays import Ints
from bndrift.drift.latent import Posterior
from bndrift.drift.layout import Kind
from bndrift.drift.results import Outcome, outcome
from bndrift.errors import NotFound, quoted
from bndrift.limits import Limits
from bndrift.resources import Status
from bndrift.service import plans, standing
from bndrift.service.context import Service
from bndrift.service.ledger import Ledger
from bndrift.service.plans import Plan
from bndrift.service.standing import Batch, Entry, Event, Standing
from bndrift.store import history, monitors, record
from bndrift.store.columns import Record
from bndrift.store.record import Cursor

_CHECKPOINT_EVERY = 32
_CELLS_A_WRITE = 200_000
_LEAST_NODES_OF_WORK = 100


def find_monitor(connection: Connection, name: str, *, lock: bool = False) -> Record:
    if monitor := monitors.find(connection, name, lock=lock):
        return monitor
    raise NotFound(f"there is no monitor {quoted(name)}")


def check_work(limits: Limits, plan: Plan, batches: int) -> None:
    nodes = max(len(plan.layout.variables), _LEAST_NODES_OF_WORK)
    what = f"working out {batches:,} batches of {nodes:,} nodes in one request"
    limits.check("replay_work", batches * nodes, what)


@contextmanager
def editing(service: Service, name: str) -> Iterator["Editor"]:
    """A transaction that holds a monitor's lock."""
    with service.locks["monitor", name]:
        with service.database.writing() as connection:
            editor = Editor(service, connection, find_monitor(connection, name, lock=True))
            yield editor
            editor.ledger.changes.announce()
        if editor.standing:
            standing.keep(service, editor.standing)


class Editor:
    def __init__(self, service: Service, connection: Connection, monitor: Record) -> None:
        self.service, self.connection, self.monitor = service, connection, monitor
        self.plan = plans.load(service, connection, monitor.layout_id)
        self.head = Cursor(monitor.head_time, monitor.head_rank)
        self.standing: Standing | None = None
        self.ledger = Ledger(service, connection, monitor, self.plan)
        self.outcome: Outcome | None = None
        """That of the newest batch which the fold worked out."""
        self._results: list[dict[str, Any]] = []
        self._blocks: list[dict[str, Any]] = []

    def record_event(self, action: str, content: dict[str, Any]) -> None:
        """Add an accept or a change of options, at the time of the newest batch."""
        cursor = record.add_event(self.connection, self.plan.id, self.head.time, action, content)
        self.fold(cursor, [Event(cursor, action, content)])

    def fold(self, start: Cursor, added: Sequence[Entry] = (), **progress: Any) -> None:
        """Work out everything from `start` on. Call it once, after changing the record.

        `added` are the new entries in order, which spare reading them back if nothing else follows.
        """
        monitor, connection = self.monitor, self.connection
        rewriting = start <= self.head
        if rewriting:
            self._forget_from(start)
        state = standing.resume(self.service, connection, monitor, self.plan, start)
        state.revision = secrets.randbits(62) if rewriting else monitor.revision
        later = standing.entries(connection, monitor.id, self.plan, start) if rewriting else added
        for entry in later:
            if isinstance(entry, Event):
                self.ledger.close(state.apply(entry), entry.cursor)
            else:
                self._work_out(state, entry)
        self._write()
        self.ledger.settle(start, rewriting=rewriting)
        self._save_progress(state, progress)
        self.standing = state

    def _forget_from(self, start: Cursor) -> None:
        place = (self.monitor.id, self.plan.id, start)
        check_work(self.service.limits, self.plan, record.count_batches(self.connection, *place))
        history.remove_from(self.connection, *place)
        record.remove_checkpoints(self.connection, self.plan.id, start)

    def _work_out(self, state: Standing, batch: Batch) -> None:
        layout, batch_id = self.plan.layout, batch.cursor.rank
        dense = batch.counts.dense(layout.size)
        verdict = state.step(batch, dense)
        posterior = self.plan.latent_nodes.posterior(state.detector.state.memory.edge_totals)
        self.ledger.close(verdict.closings, batch.cursor)
        for opening in verdict.openings:
            self.ledger.open(opening, batch, posterior, state.options["targets"])
        self.outcome = outcome(state.detector, verdict, batch.counts, dense)
        self._results.append({"batch_id": batch_id, **vars(self.outcome)})
        self._blocks += self._latent_blocks(batch_id, dense[layout.grid.cells :], posterior)
        if len(self._results) * self.plan.size > _CELLS_A_WRITE:
            self._write()
        # An alert's impact starts from the state at its opening, and a poller may wait for it.
        has_impact = any(opening.test.kind is Kind.MECHANISM for opening in verdict.openings)
        if has_impact or state.steps_since_checkpoint >= _CHECKPOINT_EVERY:
            stored = state.detector.state.pack()
            record.add_checkpoint(
                self.connection, self.plan.id, state.cursor, state.options, stored
            )
            state.steps_since_checkpoint = 0

    def _latent_blocks(self, batch_id: int, counts: Ints, now: Posterior) -> list[dict[str, Any]]:
        cells = np.stack([counts, now.totals, now.mu, now.psi, now.dirichlet_mu], axis=1)
        edges = np.stack([now.cases, now.dirichlet_log_psi], axis=1)
        return [
            {
                "batch_id": batch_id,
                "block": b.number,
                "edges": edges[b.edges],
                "cells": cells[b.cells],
            }
            for b in self.plan.blocks
        ]

    def _write(self) -> None:
        history.add(self.connection, self._results, self._blocks)
        self._results, self._blocks = [], []

    def _save_progress(self, state: Standing, progress: dict[str, Any]) -> None:
        head = max(state.cursor, Cursor(self.plan.starts_at, 0))
        place = {"revision": state.revision, "head_time": head.time, "head_rank": head.rank}
        newest = self._newest_batch(state)
        monitors.set_progress(self.connection, self.monitor.id, **place, **newest, **progress)

    def _newest_batch(self, state: Standing) -> dict[str, Any]:
        if self.outcome and not state.cursor.is_event:
            return newest_batch(state.cursor.rank, state.cursor.time, self.outcome.calm_status)
        row = record.newest_batch(self.connection, self.monitor.id)
        if row and row.layout_id == self.plan.id:
            return newest_batch(row.id, row.time, row.calm_status)
        return newest_batch()


def newest_batch(
    batch_id: int | None = None, time: datetime | None = None, calm_status: Status = "no_data"
) -> dict[str, Any]:
    """The part of a monitor's progress that describes its newest batch, if it has one."""
    return {"last_batch": batch_id, "last_batch_at": time, "calm_status": calm_status}
