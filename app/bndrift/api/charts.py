"""Routes for charts: history in sizes that can be drawn, however long it is."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import Field

from bndrift.api.answers import answer
from bndrift.api.parameters import ByName, Moment, Name, OverTime, Parameters
from bndrift.api.routing import new_router, service_of
from bndrift.chart_resources import ComparedTable, Incident, LatentSeries, MonitorTrend, ScoreSeries
from bndrift.resources import AlertState, Page
from bndrift.service.charts import latent, overview, scores, table
from bndrift.service.charts.spans import Extent

router = new_router("/v1", "charts")


class Thinning(Parameters):
    since: Moment | None = None
    until: Moment | None = None
    """Both ends are included."""
    points: int = Field(default=200, ge=1, le=1000)
    """The most spans that the batches are cut into."""

    @property
    def extent(self) -> Extent:
        return Extent(self.since, self.until, self.points)


class ScoreChoice(Thinning):
    nodes: int = Field(default=40, ge=0, le=10_000)
    """How many nodes to give, the gravest first."""
    node: list[str] = []
    """Nodes to give as well."""


class CellChoice(Thinning):
    parent: str
    child: str
    parent_state: str | None = None
    cells: int = Field(default=12, ge=1, le=1000)
    """How many cells to give, those that moved most first."""


class RowChoice(Parameters):
    node: str
    until: Moment | None = None
    """The time to look back from; the newest batch's by default."""
    rows: int = Field(default=50, ge=1, le=100_000)
    """How many rows to give, those that differ most first."""


class IncidentFilter(OverTime):
    order: Literal["asc", "desc"] = "desc"
    monitor: str | None = None
    node: str | None = None
    state: AlertState | None = None


@router.get("/trends", response_model=Page[MonitorTrend])
def list_trends(request: Request, query: Annotated[ByName, Query()]) -> Response:
    """Each monitor's status and latest scores."""
    return query.page(request, overview.trends(service_of(request), query.window))


@router.get("/incidents", response_model=Page[Incident])
def list_incidents(request: Request, query: Annotated[IncidentFilter, Query()]) -> Response:
    """The alerts that fired at any time between `since` and `until`, in brief."""
    firing = None if query.state is None else query.state == "firing"
    return query.page(
        request,
        overview.incidents(service_of(request), query.window, query.monitor, query.node, firing),
    )


@router.get("/monitors/{name}/score-series", response_model=ScoreSeries)
def get_score_series(
    request: Request, name: Name, query: Annotated[ScoreChoice, Query()]
) -> Response:
    """Each node's highest score in each span of batches."""
    return answer(scores.series(service_of(request), name, query.extent, query.node, query.nodes))


@router.get("/monitors/{name}/latent-series", response_model=LatentSeries)
def get_latent_series(
    request: Request, name: Name, query: Annotated[CellChoice, Query()]
) -> Response:
    """The lowest, highest and last μ and ψ of an edge's cells in each span of batches."""
    service, ends = service_of(request), (query.parent, query.child)
    return answer(latent.series(service, name, query.extent, ends, query.parent_state, query.cells))


@router.get("/monitors/{name}/table", response_model=ComparedTable)
def get_compared_table(
    request: Request, name: Name, query: Annotated[RowChoice, Query()]
) -> Response:
    """A node's table as the baseline has it, beside the table of its latest cases."""
    return answer(table.compared(service_of(request), name, query.node, query.until, query.rows))
