"""What commands print. Users' text goes through `plain`, so it cannot steer a terminal."""

import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any

_UNSEEN = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_MARKS = {*map(chr, range(0x202A, 0x202F)), *map(chr, range(0x2066, 0x206A))}
_PIPE_WIDTH = 100_000


def plain(text: str) -> str:
    """The text on one line, with control characters spelt out."""
    if not text.isprintable():
        text = "".join(ascii(c)[1:-1] if _is_control(c) else c for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def say(*lines: str) -> None:
    print("\n".join(map(plain, lines)), flush=True)


def say_json(content: Any) -> None:
    """One line of ASCII, with the API's own fields."""
    print(json.dumps(content, default=_json_value).replace("\x7f", "\\u007f"), flush=True)


def say_table(items: Iterable[Any], *fields: str) -> None:
    """A column for each of these attributes."""
    say_rows(fields, [[getattr(item, field) for field in fields] for item in items])


def say_rows(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for place, title in enumerate(header):
        numeric = any(type(row[place]) in (int, float) for row in rows)
        table.add_column(
            Text(plain(title)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        cells = zip(header, row, strict=True)
        table.add_row(*(Text(plain(str(v) if title == "id" else shown(v))) for title, v in cells))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def say_fields(item: Any, *fields: str) -> None:
    """A line for each of these attributes that has a value."""
    values = {field: shown(getattr(item, field)) for field in fields}
    width = max(map(len, fields))
    say(*(f"{field:{width}}  {value}" for field, value in values.items() if value))


def write_file(chunks: Iterable[bytes]) -> None:
    """Byte for byte into a file or a pipe; on a terminal, with control characters spelt out."""
    if sys.stdout.isatty():
        say(*b"".join(chunks).decode().splitlines())
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()


def shown(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case datetime():
            return f"{value:%Y-%m-%d}" if value.time() == time() else f"{value:%Y-%m-%d %H:%M:%S}"
        case Mapping():
            return ", ".join(f"{key} = {shown(item)}" for key, item in value.items())
        case list():
            return ", ".join(map(shown, value))
    return str(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


@contextmanager
def progress(doing: str, steps: int | None = None) -> Iterator[Callable[[str], None]]:
    """A bar on standard error, if that is a terminal. Call what it gives at each next step."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    # Redirected output must stay on standard output, not be drawn above the bar.
    options = {"console": console, "transient": True, "redirect_stdout": sys.stdout.isatty()}
    with Progress(*columns, **options) as bar:  # type: ignore[arg-type]
        task = bar.add_task(plain(doing), total=steps)
        yield lambda doing: bar.update(task, advance=1, description=plain(doing))


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN or character in _DIRECTION_MARKS


def _json_value(value: Any) -> Any:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else vars(value)
