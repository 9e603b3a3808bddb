"""`bndrift serve`."""

import os
from typing import Annotated

import typer

from bndrift.importing import importing

DEFAULT_DATABASE = "sqlite:///bndrift.db"
DatabaseUrl = Annotated[
    str,
    typer.Option("--database", envvar="BNDRIFT_DATABASE", help="sqlite:///FILE or postgresql://…"),
]


def serve(
    host: Annotated[
        str, typer.Option(envvar="BNDRIFT_HOST", help="Beyond loopback, a token is needed.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="BNDRIFT_PORT", min=1, max=65535)] = 8000,
    workers: Annotated[
        int, typer.Option(envvar="BNDRIFT_WORKERS", min=1, help="Processes that serve requests.")
    ] = 1,
    database: DatabaseUrl = DEFAULT_DATABASE,
) -> None:
    """Run the service."""
    with importing():
        from bndrift.api import server
        from bndrift.settings import read_settings

    settings = read_settings(host=host, port=port, workers=workers, database=database)
    # Each worker is a process of its own, which reads its settings from the environment.
    os.environ.update(BNDRIFT_HOST=host, BNDRIFT_PORT=str(port), BNDRIFT_DATABASE=database)
    server.run(settings)
