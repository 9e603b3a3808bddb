"""Routes for the channels that alerts are sent on to."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from bndrift.api.answers import REPEAT, answer, created
from bndrift.api.parameters import ByName, Name, OverTime
from bndrift.api.routing import heavy, new_router, role, service_of
from bndrift.channel_resources import ChannelInfo, Delivery
from bndrift.resources import Page
from bndrift.service import channels
from bndrift.service.channels import ChannelChanges, ChannelOptions

router = new_router("/v1/channels", "channels")


class NewestFirst(OverTime):
    order: Literal["asc", "desc"] = "desc"


@router.get("", response_model=Page[ChannelInfo])
def list_channels(request: Request, query: Annotated[ByName, Query()]) -> Response:
    return query.page(request, channels.page(service_of(request), query.window))


@router.put(
    "/{name}",
    status_code=201,
    response_model=ChannelInfo,
    responses=REPEAT,
    openapi_extra=role("admin"),
)
async def put_channel(request: Request, name: Name, options: ChannelOptions) -> Response:
    """Send alerts on to a webhook, Slack or Alertmanager. `url` and `secret` are never returned."""
    service = service_of(request)
    return created(await heavy(request, lambda: channels.create(service, name, options)))


@router.get("/{name}", response_model=ChannelInfo)
def get_channel(request: Request, name: Name) -> Response:
    return answer(channels.describe(service_of(request), name))


@router.patch("/{name}", response_model=ChannelInfo, openapi_extra=role("admin"))
async def change_channel(request: Request, name: Name, changes: ChannelChanges) -> Response:
    """Change the URL, secret or filters, and keep the messages that are waiting."""
    return answer(await heavy(request, lambda: channels.change(service_of(request), name, changes)))


@router.delete("/{name}", status_code=204)
async def delete_channel(request: Request, name: Name, purge: bool = False) -> None:
    """While messages are waiting, this needs `purge`."""
    await heavy(request, lambda: channels.delete(service_of(request), name, purge=purge))


@router.post("/{name}/test", response_model=Delivery, openapi_extra=role("admin"))
def test_channel(request: Request, name: Name) -> Response:
    """Send a trial, once. `state` and `error` say how it went."""
    return answer(channels.send_trial(service_of(request), name))


@router.get("/{name}/deliveries", response_model=Page[Delivery])
def list_deliveries(
    request: Request, name: Name, query: Annotated[NewestFirst, Query()]
) -> Response:
    """The channel's messages of the last 30 days, with their attempts and errors."""
    return query.page(request, channels.deliveries_of(service_of(request), name, query.window))
