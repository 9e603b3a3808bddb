"""Parses the next parts of a table on other threads while its reader counts this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Column = TypeVar("Column", bound=Sized)

_THREADS = 2
_ROWS_WORTH_THREADS = 20_000


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, in order. Only a few items are in memory, and a lone one needs no thread."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in chain(first, remaining):
            pending.append(pool.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def map_columns(work: Callable[[Column], Result], columns: Sequence[Column]) -> list[Result]:
    is_long = bool(columns) and len(columns[0]) >= _ROWS_WORTH_THREADS
    return list(map_ahead(work, columns) if is_long else map(work, columns))
