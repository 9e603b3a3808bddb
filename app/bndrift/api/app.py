"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline

from bndrift.api import (
    alerts,
    batches,
    channels,
    charts,
    classifiers,
    counts,
    metrics,
    monitors,
    networks,
)
from bndrift.api.access import Gate
from bndrift.api.answers import answer, answer_errors_as_problems
from bndrift.api.lanes import bound_reading, promptly
from bndrift.api.observation import Observer
from bndrift.api.routing import service_of
from bndrift.dashboard.pages import add_dashboard
from bndrift.service.background import Background
from bndrift.service.context import Service
from bndrift.settings import Settings


def create_app(service: Service | None = None) -> FastAPI:
    """With no service, one is made from the environment."""
    service = service or Service(Settings())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        bound_reading()
        background = Background(service)
        background.start()
        yield
        background.stop()
        service.close()

    app = FastAPIOffline(
        title="bndrift",
        version=version("bndrift"),
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    answer_errors_as_problems(app)
    app.get("/healthz", tags=["service"])(health)
    for module in (batches, counts, alerts, monitors, networks, classifiers):
        app.include_router(module.router)
    for module in (charts, channels, metrics):
        app.include_router(module.router)
    add_dashboard(app)
    app.add_middleware(Gate, service)
    app.add_middleware(Observer, service)
    _declare_tokens(app)
    return app


async def health(request: Request) -> Response:
    """200 while the service can reach its database."""
    service = service_of(request)
    await promptly(service, service.database.check)
    return answer({"status": "ok"})


def _declare_tokens(app: FastAPI) -> None:
    """Name the scheme of each route's `security`, when the schema is first asked for."""
    plain = app.openapi

    def openapi() -> dict[str, Any]:
        schema = plain()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
