"""Routes for a monitor's batches and history."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from bndrift.api.answers import REPEAT, answer, created
from bndrift.api.bodies import TABLE_BODY, received
from bndrift.api.lanes import for_monitor
from bndrift.api.parameters import Id, IdempotencyKey, Moment, Name, OverTime, Parameters
from bndrift.api.routing import new_router, service_of
from bndrift.resources import Backfill, BatchSummary, LatentPoint, Page, Period, Result, ScorePoint
from bndrift.service import history, ingest, intake
from bndrift.unpacking import Body

router = new_router("/v1/monitors/{name}", "batches")


class Replacing(Parameters):
    replace: bool = False
    """Swap the batch that has this key, if its counts differ."""


class Timed(Replacing):
    time: Moment | None = None
    """When the cases happened; now by default. Without an Idempotency-Key, it is the key."""
    part: str | None = Field(default=None, pattern=r"^[^\x00]+$", max_length=255)
    """Tells apart the files that share a time. Each is a batch."""


class Weighted(Parameters):
    count_column: str | None = None
    """The column that says how many identical cases each row stands for."""


class Sending(Timed, Weighted):
    pass


class Cutting(Replacing, Weighted):
    time_column: str
    period: Period


class LatentFilter(OverTime):
    parent: str | None = None
    child: str | None = None
    batch: int | None = Field(default=None, ge=0, lt=2**62)


class ScoreFilter(OverTime):
    node: str | None = None


@router.post(
    "/batches", status_code=201, response_model=Result, responses=REPEAT, openapi_extra=TABLE_BODY
)
async def send_batch(
    request: Request,
    name: Name,
    query: Annotated[Sending, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Test a batch of cases. The answer comes after the commit, and a re-run never counts twice."""
    service = service_of(request)

    def send(body: Body) -> Response:
        counted = intake.count_batch(service, name, body, query.time, query.count_column)
        return created(
            ingest.add_batch(
                service, name, counted, key=idempotency_key, replace=query.replace, part=query.part
            )
        )

    async with received(request, service) as body:
        return await for_monitor(service, name, partial(send, body))


@router.post(
    "/backfill",
    status_code=201,
    response_model=Backfill,
    responses=REPEAT,
    openapi_extra=TABLE_BODY,
)
async def backfill(request: Request, name: Name, query: Annotated[Cutting, Query()]) -> Response:
    """Cut one table into a batch for each period, in UTC. All or nothing."""
    service = service_of(request)

    def send(body: Body) -> Response:
        counted = intake.count_periods(
            service, name, body, query.time_column, query.period, query.count_column
        )
        return created(ingest.backfill(service, name, counted, replace=query.replace))

    async with received(request, service) as body:
        return await for_monitor(service, name, partial(send, body))


@router.get("/batches", response_model=Page[BatchSummary])
def list_batches(request: Request, name: Name, query: Annotated[OverTime, Query()]) -> Response:
    return query.page(request, history.batches(service_of(request), name, query.window))


@router.get("/batches/{id}", response_model=Result)
def get_batch(request: Request, name: Name, id: Id) -> Response:
    return answer(history.batch(service_of(request), name, id))


@router.delete("/batches/{id}", status_code=204)
async def delete_batch(request: Request, name: Name, id: Id) -> None:
    """Delete a batch, and work out again what follows it."""
    service = service_of(request)
    await for_monitor(service, name, lambda: ingest.delete_batch(service, name, id))


@router.get("/latent", response_model=Page[LatentPoint])
def list_latent(request: Request, name: Name, query: Annotated[LatentFilter, Query()]) -> Response:
    """μ and ψ of each cell of each monitored edge, after each batch."""
    edge = {"parent": query.parent, "child": query.child}
    points = history.latent(service_of(request), name, query.window, **edge, batch_id=query.batch)
    return query.page(request, points)


@router.get("/scores", response_model=Page[ScorePoint])
def list_scores(request: Request, name: Name, query: Annotated[ScoreFilter, Query()]) -> Response:
    return query.page(request, history.scores(service_of(request), name, query.window, query.node))
