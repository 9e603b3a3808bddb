"""A monitor: sending it batches, and reading its history."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from bndrift.chart_resources import ComparedTable, LatentSeries, ScoreSeries
from bndrift.client.data import Data, as_json, is_lazy, normalised
from bndrift.client.handle import Handle, random_key
from bndrift.client.listing import Listing, Moment, Window, fetch_listing
from bndrift.client.networks import Network, model_of
from bndrift.resources import (
    Alert,
    AlertState,
    Backfill,
    BatchSummary,
    LatentPoint,
    MonitorInfo,
    Period,
    Result,
    ScorePoint,
)

# Past these sizes, counting here is quicker than sending the cases.
_MOST_SENT_VALUES = 1_000_000
_MOST_SENT_FILE_BYTES = 256 * 2**20


class MonitorChanges(TypedDict, total=False):
    false_alarm_rate: float
    min_effect: float
    columns: dict[str, str]
    context: list[str]
    targets: list[str]
    expect_every: str | None


class MonitorOptions(MonitorChanges, total=False):
    edges: Literal["all", "weakest"] | list[dict[str, Any]]
    prior: dict[str, float]
    baseline: Literal["network", "data"]
    baseline_cases: int
    warmup: int
    hidden: list[str]


class Thinning(TypedDict, total=False):
    since: Moment | None
    until: Moment | None
    points: int


class Monitor(Handle[MonitorInfo]):
    _collection, _info = "monitors", MonitorInfo

    def create(self, network: str, **options: Unpack[MonitorOptions]) -> MonitorInfo:
        """A job can call this on every run."""
        return self._fetch(MonitorInfo, "PUT", json={"network": network, **options})

    def update(self, **changes: Unpack[MonitorChanges]) -> MonitorInfo:
        """For later batches."""
        return self._fetch(MonitorInfo, "PATCH", json=changes)

    def reset(self, network: str | None = None, **options: Unpack[MonitorOptions]) -> MonitorInfo:
        """Start the baseline afresh, as after retraining. The history stays."""
        changes = {**options, "network": network} if network else options
        return self._fetch(MonitorInfo, "POST", "/reset", json=changes, repeatable=False)

    def send(
        self,
        data: Data,
        *,
        time: Moment | None = None,
        key: str | None = None,
        replace: bool = False,
        count_column: str | None = None,
        part: str | None = None,
    ) -> Result:
        """Test a batch. A lazy or large frame is counted where it lies, and only counts travel.

        `time` is when the cases happened. A batch that is sent again with the same `key`, or else
        the same `time`, counts once; `replace` corrects it. `part` names one of several files that
        share a `time`.
        """
        data = normalised(data)
        if not _is_worth_counting(data):
            request = _keyed(time, key, replace, count_column=count_column, part=part)
            return self._post(Result, "/batches", data, **request)
        from bndrift.client.counting import counted

        info = self.info()
        counts = counted(data, info, Network(self._transport, info.network).info(), count_column)
        return self._post(Result, "/counts", counts, **_keyed(time, key, replace, part=part))

    def send_counts(
        self,
        cases: int,
        tables: Sequence[dict[str, Any]],
        *,
        time: Moment | None = None,
        key: str | None = None,
        replace: bool = False,
    ) -> Result:
        """Test a batch that you counted: `{"columns": […], "rows": […]}` for each family."""
        counts = as_json({"cases": cases, "tables": tables})
        return self._post(Result, "/counts", counts, **_keyed(time, key, replace))

    def backfill(
        self,
        data: Data,
        *,
        time_column: str,
        period: Period,
        replace: bool = False,
        count_column: str | None = None,
    ) -> Backfill:
        """Cut one table into a batch for each period, in UTC. All or nothing."""
        query = {"time_column": time_column, "period": period, "replace": replace}
        query |= {"count_column": count_column} if count_column else {}
        return self._post(Backfill, "/backfill", normalised(data), query=query)

    def batches(self, **window: Unpack[Window]) -> Listing[BatchSummary]:
        return self._list(BatchSummary, "/batches", window)

    def batch(self, id: int) -> Result:
        return self._fetch(Result, "GET", f"/batches/{int(id)}")

    def delete_batch(self, id: int) -> None:
        self._transport.request("DELETE", f"{self._path}/batches/{int(id)}")

    def scores(self, node: str | None = None, **window: Unpack[Window]) -> Listing[ScorePoint]:
        return self._list(ScorePoint, "/scores", {"node": node, **window})

    def latent(
        self,
        parent: str | None = None,
        child: str | None = None,
        *,
        batch: int | None = None,
        **window: Unpack[Window],
    ) -> Listing[LatentPoint]:
        """μ and ψ of each cell of each monitored edge, after each batch."""
        query = {"parent": parent, "child": child, "batch": batch, **window}
        return self._list(LatentPoint, "/latent", query)

    def alerts(self, state: AlertState | None = None, **window: Unpack[Window]) -> Listing[Alert]:
        query = {"monitor": self.name, "state": state, **window}
        return fetch_listing(self._transport, Alert, "/v1/alerts", query)

    def score_series(
        self, *, nodes: int | None = None, node: Sequence[str] = (), **span: Unpack[Thinning]
    ) -> ScoreSeries:
        """The scores of the gravest `nodes` and of each `node`, thinned for a chart."""
        query = {"nodes": nodes, "node": node, **span}
        return self._fetch(ScoreSeries, "GET", "/score-series", query=query)

    def latent_series(
        self,
        parent: str,
        child: str,
        *,
        parent_state: str | None = None,
        cells: int | None = None,
        **span: Unpack[Thinning],
    ) -> LatentSeries:
        """An edge's μ and ψ, thinned for a chart."""
        query = {"parent": parent, "child": child, "parent_state": parent_state, "cells": cells}
        return self._fetch(LatentSeries, "GET", "/latent-series", query={**query, **span})

    def table(
        self, node: str, *, until: Moment | None = None, rows: int | None = None
    ) -> ComparedTable:
        """A node's table as the baseline has it, beside the table of its latest cases."""
        query = {"node": node, "until": until, "rows": rows}
        return self._fetch(ComparedTable, "GET", "/table", query=query)

    def to_bif(self) -> str:
        """The network, with its tables updated by the data that counts as normal now."""
        return self._text("/network")

    def to_pgmpy(self) -> Any:
        return model_of(self.to_bif())


def _is_worth_counting(data: Any) -> bool:
    if isinstance(data, Path):
        return data.stat().st_size > _MOST_SENT_FILE_BYTES
    if isinstance(data, bytes):
        return False
    return is_lazy(data) or bool(data.num_rows * data.num_columns > _MOST_SENT_VALUES)


def _keyed(time: Moment | None, key: str | None, replace: bool, **query: Any) -> dict[str, Any]:
    """`replace` gets no random key, with which it would add a batch and replace none."""
    if key is None and time is None and not replace:
        key = random_key()
    return {"query": {"time": time, "replace": replace, **query}, "key": key}
