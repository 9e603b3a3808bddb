"""Routes for alerts."""

import hashlib
from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from bndrift.api.answers import answer
from bndrift.api.lanes import for_monitor, is_busy, polling
from bndrift.api.parameters import Id, Moment, OverTime
from bndrift.api.routing import new_router, role, service_of
from bndrift.resources import Alert, AlertKind, AlertState, Page
from bndrift.service import alerts
from bndrift.service.options import Options, Text
from bndrift.store.alerts import AlertFilter

router = new_router("/v1/alerts", "alerts")


class Polling(OverTime):
    order: Literal["asc", "desc"] = "desc"
    monitor: str | None = None
    state: AlertState | None = None
    kind: AlertKind | None = None
    node: str | None = None
    updated_since: Moment | None = None


class Answer(Options):
    note: Annotated[Text, Field(max_length=10_000)] | None = None


@router.get("", response_model=Page[Alert], responses={304: {"description": "As the ETag says"}})
async def list_alerts(request: Request, query: Annotated[Polling, Query()]) -> Response:
    """Alerts by the time at which they opened. Send the `ETag` back in `If-None-Match`."""
    return await polling(service_of(request), lambda: _tagged_page(request, query))


def _tagged_page(request: Request, query: Polling) -> Response:
    firing = None if query.state is None else query.state == "firing"
    wanted = AlertFilter(None, firing, query.kind, query.node, query.updated_since)
    service = service_of(request)
    found = alerts.page(service, query.monitor, wanted, query.window, is_busy=is_busy(service))
    page = query.page(request, found)
    tag = f'"{hashlib.sha256(page.body).hexdigest()[:32]}"'
    known = {
        t.strip().removeprefix("W/") for t in request.headers.get("if-none-match", "").split(",")
    }
    response = Response(status_code=304) if known & {tag, "*"} else page
    response.headers.update({"ETag": tag, "Cache-Control": "no-cache"})
    return response


@router.get("/{id}", response_model=Alert)
def get_alert(request: Request, id: Id) -> Response:
    return answer(alerts.get(service_of(request), id))


@router.post("/{id}/accept", response_model=Alert)
async def accept_alert(request: Request, id: Id, body: Answer | None = None) -> Response:
    """Make the change the new normal."""
    await _change(request, id, alerts.accept, body.note if body else None)
    return await run_in_threadpool(get_alert, request, id)


@router.delete("/{id}/accept", status_code=204, openapi_extra=role("write"))
async def take_back_accept(request: Request, id: Id) -> None:
    """Take an accept back, and work out again what followed it."""
    await _change(request, id, alerts.take_back_accept)


@router.post("/{id}/acknowledge", response_model=Alert)
async def acknowledge_alert(request: Request, id: Id, body: Answer | None = None) -> Response:
    """Mark the alert as seen. It keeps firing."""
    await _change(request, id, alerts.acknowledge, body.note if body else None)
    return await run_in_threadpool(get_alert, request, id)


async def _change(
    request: Request, alert_id: int, change: Callable[..., None], *note: str | None
) -> None:
    """Reading the alert is left to the caller, since the wait for its impact can be long."""
    service = service_of(request)
    monitor = await run_in_threadpool(alerts.monitor_of, service, alert_id)
    await for_monitor(service, monitor, lambda: change(service, monitor, alert_id, *note))
