"""What the service answers. The routes send these as JSON, and the client returns them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

Item = TypeVar("Item")

NAME_PATTERN = r"^[a-zA-Z0-9][a-zA-Z0-9._-]{0,63}$"

Status = Literal["drift", "no_data", "warming_up", "ok"]
NodeStatus = Literal["drift", "no_data", "warming_up", "ok", "untested"]
MonitorStatus = Literal["drift", "stale", "no_data", "warming_up", "ok"]
AlertKind = Literal["mechanism", "missing", "unknown_values", "stale"]
AlertState = Literal["firing", "resolved"]
Period = Literal["hour", "day", "week", "month"]


@dataclass
class Page(Generic[Item]):
    items: list[Item]
    next: str | None


@dataclass
class NodeInfo:
    name: str
    label: str | None
    states: list[str]
    ranges: list[tuple[float | None, float | None]] | None
    """The low and high end of each state's numbers; null is an open end."""
    parents: list[str]
    state_labels: list[str] | None
    right_closed: bool
    other: str | None


@dataclass
class EdgeInfo:
    parent: str
    child: str


@dataclass
class SkippedColumn:
    name: str
    reason: str


@dataclass
class NetworkInfo:
    name: str
    nodes: list[NodeInfo]
    edges: list[EdgeInfo]
    skipped_columns: list[SkippedColumn]


@dataclass
class TableRow:
    parents: dict[str, str]
    probabilities: dict[str, float]


@dataclass
class NodeTable:
    node: str
    rows: list[TableRow]


@dataclass
class LinkInfo:
    parent: str
    child: str
    strength: float
    """I(parent; child | the child's other parents), in bits."""


@dataclass
class LatentNode:
    parent: str
    child: str
    prior: dict[str, float]
    cases: int


@dataclass
class Untested:
    """A node, or else an edge, that the monitor does not test."""

    node: str | None
    parent: str | None
    child: str | None
    reason: str


@dataclass
class MonitorInfo:
    name: str
    network: str
    edges: str | list[dict[str, Any]]
    prior: dict[str, float]
    baseline: str
    baseline_cases: int
    warmup: int
    columns: dict[str, str]
    false_alarm_rate: float
    min_effect: float
    hidden: list[str]
    context: list[str]
    targets: list[str]
    expect_every: str | None
    status: MonitorStatus
    batches: int
    cases: int
    last_batch_at: datetime | None
    latent_nodes: list[LatentNode]
    untested: list[Untested]
    families: list[list[str]]
    """The groups of columns to count: each tested node's parents, then the node."""


@dataclass
class NodeResult:
    node: str
    status: NodeStatus
    cases: int
    score: float | None
    threshold: float
    effect: float | None
    dispersion: float
    missing: int
    unknown: int
    unknown_values: dict[str, int]


@dataclass
class BatchSummary:
    id: int
    time: datetime
    cases: int
    status: Status
    drifted: list[str]
    opened: list[int]
    resolved: list[int]
    ignored_columns: list[str]
    absent_columns: list[str]


@dataclass
class Result(BatchSummary):
    nodes: list[NodeResult]


@dataclass
class Backfill:
    batches: int
    cases: int
    alerts: int


@dataclass
class LatentPoint:
    """`count` is the batch's own; the others are cumulative."""

    batch: int
    time: datetime
    parent: str
    child: str
    parent_state: str
    child_state: str
    count: int
    total: int
    edge_cases: int
    mu: float
    psi: float
    dirichlet_mu: float
    dirichlet_log_psi: float


@dataclass
class ScorePoint:
    batch: int
    time: datetime
    node: str
    status: NodeStatus
    score: float | None
    threshold: float
    effect: float | None


@dataclass
class Change:
    parents: dict[str, str]
    state: str
    before: float
    after: float
    cases: int


@dataclass
class EdgeDrift:
    parent: str
    child: str
    parent_state: str
    child_state: str
    mu_before: float
    mu_after: float
    psi_before: float
    psi_after: float


@dataclass
class Impact:
    node: str
    state: str
    before: float
    after: float


@dataclass
class Note:
    time: datetime
    action: Literal["accept", "acknowledge"]
    note: str


@dataclass
class Alert:
    id: int
    monitor: str
    node: str | None
    kind: AlertKind
    state: AlertState
    resolution: Literal["returned", "accepted", "superseded", "withdrawn"] | None
    opened_batch: int | None
    opened_at: datetime
    onset_batch: int | None
    resolved_batch: int | None
    resolved_at: datetime | None
    score: float | None
    effect: float | None
    acknowledged: bool
    notes: list[Note]
    suspects: list[str]
    url: str
    updated_at: datetime
    summary: str
    changes: list[Change]
    edges: list[EdgeDrift]
    impact: list[Impact] | None
    """Null while it is still being worked out."""
