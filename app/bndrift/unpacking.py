"""Bodies in memory or on disk, and the one bounded gunzip."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from bndrift.errors import InvalidInput
from bndrift.limits import MEGABYTE, Limits

Body = bytes | bytearray | Path
"""What a user sent: in memory, or in a file if it is large."""

_IN_MEMORY = 32 * MEGABYTE
_GZIP_MAGIC = b"\x1f\x8b"


def size_of(body: Body) -> int:
    return body.stat().st_size if isinstance(body, Path) else len(body)


def opened(body: Body) -> BinaryIO:
    return body.open("rb") if isinstance(body, Path) else io.BytesIO(body)


def part_of(body: Body, start: int, size: int) -> bytes:
    """Up to `size` bytes from `start`. Files are read, since mapped pages would stay resident."""
    if isinstance(body, bytes):
        return body[start : start + size]
    if isinstance(body, bytearray):
        return bytes(memoryview(body)[start : start + size])
    with body.open("rb") as file:
        file.seek(start)
        return file.read(size)


def chunks_of(body: Body, size: int = MEGABYTE) -> Iterator[bytes]:
    return (part_of(body, at, size) for at in range(0, size_of(body), size))


def line_at(body: Body, offset: int) -> int:
    """The number of the line that the byte at `offset` is in."""
    line = 1
    for start in range(0, offset, MEGABYTE):
        size = min(MEGABYTE, offset - start)
        data = part_of(body, start, size + 1)
        line += data.count(b"\n", 0, size) + data.count(b"\r", 0, size) - data.count(b"\r\n")
    return line


@contextmanager
def spooled(chunks: Iterable[bytes]) -> Iterator[Body]:
    """The chunks as one body: in memory if small, else in a file that lasts for the block."""
    remaining, held = iter(chunks), bytearray()
    for chunk in remaining:
        held += chunk
        if len(held) > _IN_MEMORY:
            break
    else:
        yield held
        return
    with tempfile.TemporaryDirectory(prefix="bndrift-") as folder:
        path = Path(folder, "body")
        with path.open("wb") as file:
            file.writelines(chain([held], remaining))
        held.clear()
        yield path


@contextmanager
def unpacked(body: Body, limits: Limits, limit_name: str) -> Iterator[Body]:
    """The body, gunzipped if it is gzip, and within the named limit before and after."""
    limits.check(limit_name, size_of(body), "The size in bytes")
    if part_of(body, 0, 2) != _GZIP_MAGIC:
        yield body
        return
    with spooled(_gunzipped(body, limits, limit_name)) as plain:
        yield plain


def _gunzipped(body: Body, limits: Limits, limit_name: str) -> Iterator[bytes]:
    total = 0
    try:
        with opened(body) as packed, gzip.GzipFile(fileobj=packed) as file:
            while chunk := file.read(MEGABYTE):
                total += len(chunk)
                limits.check(limit_name, total, "The size in bytes after unpacking gzip")
                yield chunk
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InvalidInput(f"The gzip file is cut off or damaged: {error}") from error
