"""What the commands that call a service share."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from bndrift.cli.output import say_json
from bndrift.client import DEFAULT_URL, Client
from bndrift.client.data import normalised

Shown = TypeVar("Shown")

_PANEL = "Service"

File = Annotated[str, typer.Argument(help="A table in any format, or - for standard input.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CountColumn = Annotated[
    str | None, typer.Option(help="The column that says how many cases each row stands for.")
]
Ignore = Annotated[list[str] | None, typer.Option(help="A column to leave out; repeatable.")]
Purge = Annotated[bool, typer.Option("--purge", help="Delete its history too.")]
Since = Annotated[str | None, typer.Option(help="The earliest time, in ISO 8601.")]
Until = Annotated[str | None, typer.Option(help="The latest time, in ISO 8601.")]
Limit = Annotated[int, typer.Option(min=1, help="The most items to show, newest first.")]


@dataclass(frozen=True)
class Remote:
    client: Client
    as_json: bool

    def show(self, content: Shown, in_words: Callable[[Shown], None]) -> None:
        (say_json if self.as_json else in_words)(content)


def _connect(
    *,
    url: Annotated[str, typer.Option(envvar="BNDRIFT_URL", rich_help_panel=_PANEL)] = DEFAULT_URL,
    token: Annotated[
        str | None, typer.Option(envvar="BNDRIFT_TOKEN", rich_help_panel=_PANEL)
    ] = None,
    retries: Annotated[
        int, typer.Option(envvar="BNDRIFT_RETRIES", min=0, rich_help_panel=_PANEL)
    ] = 5,
    as_json: AsJson = False,
) -> Remote:
    return Remote(Client(url, token, retries=retries), as_json)


def calling_service(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `_connect`, and their `Remote` as its first argument."""
    shared = inspect.signature(_connect).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def connected(**arguments: Any) -> None:
        remote = _connect(**{name: arguments.pop(name) for name in shared})
        with remote.client:
            command(remote, **arguments)

    parameters = [*own, *shared.values()]
    connected.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    connected.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return connected


def group(about: str) -> tuple[typer.Typer, Callable[[str], Callable[[Callable[..., None]], Any]]]:
    """A group of commands, and the decorator that adds one to it by name."""
    app = typer.Typer(no_args_is_help=True, help=about)
    return app, lambda name: lambda command: app.command(name)(calling_service(command))


def read(file: str) -> Path | bytes:
    data: Path | bytes = normalised(sys.stdin.buffer if file == "-" else file)
    return data


def content_key(data: Path | bytes) -> str:
    if isinstance(data, bytes):
        return f"sha256:{hashlib.sha256(data).hexdigest()}"
    with data.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def given(**options: Any) -> Any:
    """The options that were set, so that the service's defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not None}


def pairs(texts: list[str] | None, option: str, separator: str = "=") -> list[tuple[str, str]]:
    parts = [text.partition(separator) for text in texts or []]
    for first, found, _ in parts:
        if not found:
            raise typer.BadParameter(f"{first!r} has no {separator}", param_hint=option)
    return [(first.strip(), second.strip()) for first, _, second in parts]


def listed(values: list[str] | None) -> list[str] | None:
    """An empty value gives an empty list, which clears a setting."""
    return None if values is None else [value for value in values if value]
