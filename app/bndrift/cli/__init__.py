"""The `bndrift` command."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from bndrift.cli.output import plain
from bndrift.errors import BndriftError

# Each command's module and attribute. Only the one that is called is loaded, for a quick start.
_COMMANDS = {
    "check": ("check", "check"),
    "serve": ("serve", "serve"),
    "send": ("batches", "send"),
    "backfill": ("batches", "backfill"),
    "network": ("networks", "app"),
    "monitor": ("monitors", "app"),
    "alert": ("alerts", "app"),
    "classifier": ("classifiers", "app"),
    "channel": ("channels", "app"),
    "token": ("tokens", "app"),
}
_LEADING_OPTIONS = {"--url": 2, "--token": 2, "--json": 1}
_API_ADVICE = {
    "add replace=true": "add --replace",
    "add purge=true": "add --purge",
    "another Idempotency-Key or time": "another --key or --time",
    "the Idempotency-Key": "the --key",
}


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)
    app.callback()(_about)
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module, attribute = _COMMANDS[name]
        command = getattr(import_module(f"{__name__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Any error is one line on standard error, and exit status 1."""
    given = _command_first(list(sys.argv[1:] if arguments is None else arguments))
    try:
        status = build_app(given[0] if given else None)(given, "bndrift", standalone_mode=False)
    except BndriftError as error:
        _fail(_with_options(str(error)))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except typer.Abort:
        _fail("stopped")
    except typer.TyperException as error:
        # With no arguments Typer has printed the help, and has nothing to add.
        _fail(error.format_message() and f"{error.format_message()} (see --help)")
    sys.exit(status or 0)


def _command_first(arguments: list[str]) -> list[str]:
    """`bndrift --url URL send …` is `bndrift send … --url URL`, and `alerts` is `alert`."""
    start = 0
    while start < len(arguments):
        option, equals, _ = arguments[start].partition("=")
        if option not in _LEADING_OPTIONS:
            break
        start += 1 if equals else _LEADING_OPTIONS[option]
    rest = arguments[start:]
    if rest and rest[0].removesuffix("s") in _COMMANDS:
        rest[0] = rest[0].removesuffix("s")
    end = rest.index("--") if "--" in rest else len(rest)
    return rest[:end] + arguments[:start] + rest[end:]


def _with_options(message: str) -> str:
    for advice, option in _API_ADVICE.items():
        message = message.replace(advice, option)
    return message


def _fail(message: str) -> NoReturn:
    if message:
        print(f"bndrift: {plain(message)}", file=sys.stderr)
    sys.exit(1)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"bndrift {version('bndrift')}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A drift monitor that names the node whose mechanism changed."""
