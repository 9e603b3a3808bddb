"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline

from bndrift.api import alerts, batches, classifiers, counts, monitors, networks
from bndrift.api.answers import answer, answer_errors_as_problems
from bndrift.api.routing import service_of
from bndrift.service.context import Service
from bndrift.service.networks import add_bundled
from bndrift.settings import Settings


def create_app(service: Service | None = None) -> FastAPI:
    """With no service, one is made from the environment."""
    service = service or Service(Settings())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.database.migrate()
        add_bundled(service)
        yield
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
    return app


def health(request: Request) -> Response:
    """200 while the service can reach its database."""
    with service_of(request).database.reading():
        return answer({"status": "ok"})
