"""`bndrift serve`."""

import os
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(envvar="BNDRIFT_HOST")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="BNDRIFT_PORT", min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(envvar="BNDRIFT_WORKERS", min=1)] = 1,
    database: Annotated[
        str, typer.Option(envvar="BNDRIFT_DATABASE", help="sqlite:///FILE or postgresql://…")
    ] = "sqlite:///bndrift.db",
) -> None:
    """Run the service."""
    import uvicorn

    # Each worker is a process of its own, which reads its settings from the environment.
    os.environ.update(BNDRIFT_HOST=host, BNDRIFT_PORT=str(port), BNDRIFT_DATABASE=database)
    uvicorn.run(
        "bndrift.api.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,
    )
