"""A monitor's options: their meaning, defaults and bounds."""

from collections.abc import Mapping
from copy import copy
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
)

from bndrift.drift.detector import Rule
from bndrift.drift.layout import Edge, Layout
from bndrift.drift.planning import observed_edges, plan, weakest_edge
from bndrift.errors import InvalidInput, quoted
from bndrift.networks.network import Network
from bndrift.resources import NAME_PATTERN

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
"""Text that both databases can store."""

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _with_example(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    try:
        return check(value)
    except ValidationError as error:
        if isinstance(value, str):
            raise ValueError("expected a number and s, m, h, d or w, such as 1d") from error
        raise


_Duration = Annotated[str, Field(pattern=r"^[1-9][0-9]{0,4}[smhdw]$"), WrapValidator(_with_example)]


class Options(BaseModel):
    """A JSON body. A misspelt field is refused, since ignoring it would hide the mistake."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Prior(Options):
    alpha: float = Field(default=1, ge=1, le=1e12)
    beta: float = Field(default=1, ge=1, le=1e12)


class EdgeOptions(Options):
    parent: str
    child: str
    prior: Prior | None = None


class MonitorOptions(Options):
    network: str = Field(pattern=NAME_PATTERN)
    edges: Annotated[
        Annotated[Literal["all", "weakest"], Tag("word")]
        | Annotated[list[EdgeOptions], Tag("list")],
        Discriminator(lambda edges: "list" if isinstance(edges, list) else "word"),
    ] = "all"
    """The edges that get a latent node. `all` tests every node; otherwise their ends are tested."""
    prior: Prior = Prior()
    """Of each latent node. The Dirichlet uses `alpha` for every cell."""
    baseline: Literal["network", "data"] = "network"
    """What normal is: the network's tables, or the first `warmup` batches."""
    baseline_cases: int = Field(default=100_000, ge=1, le=10**12)
    """How many cases each row of the network's tables is worth."""
    warmup: int = Field(default=14, ge=0, le=1_000_000)
    """Batches in which the monitor learns how much normal batches differ."""
    columns: dict[str, Text] = {}
    """`{node: column}`, where the names differ."""
    false_alarm_rate: float = Field(default=0.001, ge=1e-12, lt=1)
    """The share of batches that may open an alert when nothing has changed."""
    min_effect: float = Field(default=0.01, ge=0, lt=1)
    """The least change worth an alert, as a Hellinger distance."""
    hidden: list[str] = []
    """Nodes that the data does not hold."""
    context: list[str] = []
    """Nodes that are conditioned on but never raise an alert."""
    targets: list[str] = []
    """Nodes whose probabilities an alert's `impact` reports."""
    expect_every: _Duration | None = None
    """Such as `15m` or `1d`. After 1.25 times that with no batch, a `stale` alert opens."""

    def differences(self, other: Mapping[str, Any]) -> list[str]:
        """The fields that differ from those of some stored options, whatever the lists' order."""
        mine = self.model_dump()
        return [field for field in mine if _unordered(mine[field]) != _unordered(other[field])]

    def check(self, network: Network) -> None:
        for field in ("columns", "hidden", "context", "targets"):
            for node in getattr(self, field):
                if node not in network:
                    raise InvalidInput(f"{field}: the network has no node {quoted(node)}")
        if both := set(self.hidden) & set(self.context):
            raise InvalidInput(f"context: {quoted(min(both))} is hidden, so it cannot be context")
        if self.baseline == "data" and not self.warmup:
            raise InvalidInput('warmup: baseline "data" needs at least 1 batch to learn from')

    def compile(self, network: Network) -> Layout:
        self.check(network)
        hidden = set(self.hidden)
        if isinstance(self.edges, list):
            listed = [(edge.parent, edge.child, edge.prior or self.prior) for edge in self.edges]
        elif self.edges == "all":
            listed = [(*edge, self.prior) for edge in observed_edges(network, hidden)]
        else:
            listed = [(*weakest_edge(network, hidden), self.prior)]
        return plan(
            network,
            [Edge(parent, child, prior.alpha, prior.beta) for parent, child, prior in listed],
            every_node=self.edges == "all",
            hidden=hidden,
            baseline_cases=self.baseline_cases if self.baseline == "network" else None,
            warmup=self.warmup,
        )


def _some_of(name: str, *fields: str) -> Any:
    """A model of some of `MonitorOptions`' fields, each of which may be left out."""
    chosen: dict[str, Any] = {}
    for field in fields:
        info = copy(MonitorOptions.model_fields[field])
        info.default = None
        chosen[field] = (info.annotation, info)
    return create_model(name, __base__=Options, **chosen)


MonitorChanges = _some_of(
    "MonitorChanges",
    *("false_alarm_rate", "min_effect", "columns", "context", "targets", "expect_every"),
)
MonitorReset = _some_of("MonitorReset", *MonitorOptions.model_fields)


def rule_of(options: Mapping[str, Any]) -> Rule:
    return Rule(options["false_alarm_rate"], options["min_effect"], frozenset(options["context"]))


def duration(text: str) -> timedelta:
    """The length of an `expect_every`."""
    return timedelta(**{_UNITS[text[-1]]: int(text[:-1])})


def _unordered(value: Any) -> Any:
    return sorted(map(repr, value)) if isinstance(value, list) else value
