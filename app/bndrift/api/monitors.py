"""Routes for monitors themselves."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import PlainTextResponse

from bndrift.api.answers import REPEAT, answer, created
from bndrift.api.lanes import for_monitor
from bndrift.api.parameters import ByName, Name
from bndrift.api.routing import heavy, new_router, service_of
from bndrift.networks.formats import write_bif
from bndrift.resources import MonitorInfo, Page
from bndrift.service import monitors
from bndrift.service.options import MonitorChanges, MonitorOptions, MonitorReset

router = new_router("/v1/monitors", "monitors")


@router.get("", response_model=Page[MonitorInfo])
def list_monitors(request: Request, query: Annotated[ByName, Query()]) -> Response:
    return query.page(request, monitors.page(service_of(request), query.window))


@router.put("/{name}", status_code=201, response_model=MonitorInfo, responses=REPEAT)
async def put_monitor(request: Request, name: Name, options: MonitorOptions) -> Response:
    """Create a monitor. A pipeline can send this on every run."""
    return created(
        await heavy(request, lambda: monitors.create(service_of(request), name, options))
    )


@router.get("/{name}", response_model=MonitorInfo)
def get_monitor(request: Request, name: Name) -> Response:
    return answer(monitors.describe(service_of(request), name))


@router.patch("/{name}", response_model=MonitorInfo)
async def change_monitor(request: Request, name: Name, changes: MonitorChanges) -> Response:
    """Change some options, for later batches."""
    service = service_of(request)
    given = changes.model_dump(exclude_unset=True)
    return answer(await for_monitor(service, name, lambda: monitors.change(service, name, given)))


@router.post("/{name}/reset", response_model=MonitorInfo)
async def reset_monitor(
    request: Request, name: Name, changes: MonitorReset | None = None
) -> Response:
    """Start the baseline and the latent nodes afresh, as after retraining. The history stays."""
    service = service_of(request)
    given = changes.model_dump(exclude_unset=True) if changes else {}
    return answer(await for_monitor(service, name, lambda: monitors.reset(service, name, given)))


@router.delete("/{name}", status_code=204)
async def delete_monitor(request: Request, name: Name, purge: bool = False) -> None:
    service = service_of(request)
    await for_monitor(service, name, lambda: monitors.delete(service, name, purge=purge))


@router.get("/{name}/network", response_class=PlainTextResponse)
async def get_normal_network(request: Request, name: Name) -> str:
    """The network as BIF, with its tables updated by the data that counts as normal now."""
    return await heavy(
        request, lambda: write_bif(monitors.normal_network(service_of(request), name))
    )
