"""What the chart routes answer: a monitor's history, cut down to what can be drawn."""

from dataclasses import dataclass
from datetime import datetime

from bndrift.resources import AlertKind, MonitorStatus, NodeStatus


@dataclass
class Span:
    """A run of consecutive batches, which is one point of a series."""

    first_batch: int
    last_batch: int
    since: datetime
    until: datetime
    batches: int
    cases: int


@dataclass
class NodeScores:
    node: str
    scores: list[float | None]
    """The highest in each span."""
    statuses: list[NodeStatus]
    """The gravest in each span."""


@dataclass
class ScoreSeries:
    spans: list[Span]
    thresholds: list[float | None]
    """The lowest in each span."""
    nodes: list[NodeScores]
    """Those with an alert at the end first, then by highest score."""
    nodes_left_out: int


@dataclass
class Curve:
    """The lowest, the highest and the last value in each span."""

    low: list[float]
    high: list[float]
    last: list[float]


@dataclass
class CellSeries:
    parent_state: str
    child_state: str
    mu: Curve
    psi: Curve


@dataclass
class LatentSeries:
    spans: list[Span]
    cells: list[CellSeries]
    """Those whose share of the cases strayed furthest in any span come first."""
    cells_left_out: int


@dataclass
class ComparedRow:
    """The probabilities are in the order of the states, and null where there are no cases."""

    parents: dict[str, str]
    baseline: list[float] | None
    now: list[float] | None
    cases: int
    """Those behind `now`."""


@dataclass
class ComparedTable:
    node: str
    states: list[str]
    now: Span | None
    """The batches since the onset if an alert is firing, or else the latest few."""
    rows: list[ComparedRow]
    """Those that differ most first."""
    rows_left_out: int


@dataclass
class MonitorTrend:
    name: str
    network: str
    status: MonitorStatus
    batches: int
    cases: int
    last_batch_at: datetime | None
    trend: list[float | None]
    """For each of the latest batches, the highest score of any node over the threshold."""


@dataclass
class Incident:
    """An alert's place in time, without its explanation."""

    id: int
    monitor: str
    node: str | None
    kind: AlertKind
    resolution: str | None
    acknowledged: bool
    summary: str
    onset_batch: int | None
    onset_at: datetime | None
    opened_batch: int | None
    opened_at: datetime
    resolved_at: datetime | None
