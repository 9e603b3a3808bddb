"""The `bndrift` command."""

import sys

import typer

from bndrift.cli.serve import serve
from bndrift.errors import BndriftError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)


@app.callback()
def _about() -> None:
    """A drift monitor that names the node whose mechanism changed."""


def main() -> None:
    try:
        app()
    except BndriftError as error:
        sys.exit(f"bndrift: {error}")
