"""`bndrift token`. It works on the database itself, so it needs no token and no running service."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bndrift.cli.serve import DEFAULT_DATABASE, DatabaseUrl
from bndrift.errors import InvalidInput, NotFound, quoted

if TYPE_CHECKING:
    from bndrift.service.context import Service

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke access tokens.")

_ROLES = "read looks and predicts; write also sends and creates; admin also deletes and notifies."


@app.command()
def create(
    name: str,
    role: Annotated[Literal["read", "write", "admin"], typer.Option(help=_ROLES)],
    database: DatabaseUrl = DEFAULT_DATABASE,
) -> None:
    """Print a new token, once. From the first token on, every caller needs one."""
    from bndrift.service import tokens

    with _opened(database, may_be_new=True) as service:
        token = tokens.create(service, _checked(name), role)
        _await_workers()
        typer.echo(token)
        typer.echo(f"Its hash is stored in {service.database.place}.", err=True)


@app.command("list")
def list_(database: DatabaseUrl = DEFAULT_DATABASE) -> None:
    """Show each token's name, role and times. The tokens themselves are not stored."""
    from bndrift.service import tokens

    with _opened(database) as service:
        found = tokens.every(service)
    width = max((len(token.name) for token in found), default=0)
    for token in found:
        revoked = f"  revoked {token.revoked_at:%Y-%m-%dT%H:%MZ}" if token.revoked_at else ""
        created = f"created {token.created_at:%Y-%m-%dT%H:%MZ}"
        typer.echo(f"{token.name:{width}}  {token.role:5}  {created}{revoked}")
    if not found:
        typer.echo("No token has been created.", err=True)


@app.command()
def revoke(name: str, database: DatabaseUrl = DEFAULT_DATABASE) -> None:
    """End a token. The service stays closed, also after the last one."""
    from bndrift.service import tokens

    with _opened(database) as service:
        tokens.revoke(service, _checked(name))
    _await_workers()
    typer.echo(f"Token {name} is revoked.", err=True)


@contextmanager
def _opened(database: str, *, may_be_new: bool = False) -> Iterator["Service"]:
    from bndrift.service.context import Service
    from bndrift.settings import read_settings

    with closing(Service(read_settings(database=database))) as service:
        if not service.database.exists():
            absent = f"there is no {service.database.place}"
            if not may_be_new:
                raise NotFound(f"{absent}; give the service's database with --database")
            typer.echo(f"Note: {absent}, so no running service uses it. It is made now.", err=True)
        service.database.migrate()
        yield service


def _checked(name: str) -> str:
    from bndrift.resources import NAME_PATTERN

    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(
            f"a name is 1 to 64 of a-z A-Z 0-9 . _ - and starts with a letter or digit,"
            f" unlike {quoted(name)}"
        )
    return name


def _await_workers() -> None:
    """Once the command ends, no process goes by what it read before."""
    from bndrift.service.tokens import TRUSTED_SECONDS

    time.sleep(TRUSTED_SECONDS)
