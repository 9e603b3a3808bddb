"""Receives request bodies within their limits. A large one goes to a file, not into memory."""

import asyncio
import shutil
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson
from fastapi import Request
from python_multipart.exceptions import FormParserError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from bndrift.api.lanes import room_for_large_body
from bndrift.errors import InvalidInput, Unavailable
from bndrift.limits import MEGABYTE, Limits
from bndrift.service.context import Service
from bndrift.unpacking import Body

_SMALL_BODY_BYTES = MEGABYTE
_IN_MEMORY_BYTES = 32 * MEGABYTE
_SILENT_SENDER_SECONDS = 120
_BINARY = {"type": "string", "format": "binary"}


def file_body(description: str) -> dict[str, Any]:
    """The OpenAPI of a route that calls `received`."""
    form = {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
    content = {
        "application/octet-stream": {"schema": _BINARY},
        "multipart/form-data": {"schema": form},
    }
    return {"requestBody": {"description": description, "required": True, "content": content}}


TABLE_BODY = file_body("CSV, TSV, JSON, JSON Lines, Parquet, Arrow IPC or xlsx, gzipped or not.")


@asynccontextmanager
async def received(
    request: Request, service: Service, limit: str = "body_bytes"
) -> AsyncIterator[Body]:
    """The raw body, or the multipart field `file`. `limit` names the limit on its size."""
    length = int(request.headers.get("content-length", -1))
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    room = None
    if not 0 <= length <= _SMALL_BODY_BYTES:
        room = room_for_large_body(service, request.scope["path"])
        request = Request(request.scope, partial(_unless_silent, request.receive))
    async with room or nullcontext():
        chunks = bounded(request, service.limits, limit)
        if not is_form and 0 <= length <= _IN_MEMORY_BYTES:
            yield await _in_memory(chunks, length)
            return
        with _scratch_file() as path:
            await (_save_field(request, chunks, path) if is_form else _save(chunks, path))
            yield path.read_bytes() if path.stat().st_size <= _IN_MEMORY_BYTES else path


async def bounded(request: Request, limits: Limits, limit: str) -> AsyncGenerator[bytes, None]:
    what = "the size of the body in bytes"
    limits.check(limit, int(request.headers.get("content-length", 0)), what)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        limits.check(limit, size, what)
        yield chunk


def parse_json(body: bytes) -> Any:
    try:
        return orjson.loads(body.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"the body is not valid JSON: {error}") from error


async def _unless_silent(receive: Receive) -> Message:
    """A sender whose machine died must not keep its place among the large bodies."""
    try:
        async with asyncio.timeout(_SILENT_SENDER_SECONDS):
            return await receive()
    except TimeoutError as error:
        raise ClientDisconnect from error


async def _in_memory(chunks: AsyncIterator[bytes], length: int) -> bytearray:
    body, end = bytearray(length), 0
    with memoryview(body) as view:
        async for chunk in chunks:
            view[end : end + len(chunk)] = chunk
            end += len(chunk)
    return body


@contextmanager
def _scratch_file() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="bndrift-") as folder:
            yield Path(folder, "body")
    except OSError as error:
        raise Unavailable(f"there is no room for the body: {error.strerror}") from error


async def _save(chunks: AsyncIterator[bytes], path: Path) -> None:
    with path.open("wb") as file:
        async for chunk in chunks:
            file.write(chunk)


async def _save_field(request: Request, chunks: AsyncGenerator[bytes, None], path: Path) -> None:
    parser = MultiPartParser(request.headers, chunks, max_files=1, max_part_size=_IN_MEMORY_BYTES)
    try:
        form = await parser.parse()
    except (MultiPartException, FormParserError) as error:
        raise InvalidInput(f"the multipart body cannot be read: {error}") from error
    try:
        if list(form) != ["file"] or len(form.multi_items()) > 1:
            raise InvalidInput(
                "a multipart body has one whole field, `file`; options go in the query"
            )
        if isinstance(field := form["file"], UploadFile):
            with path.open("wb") as file:
                await run_in_threadpool(shutil.copyfileobj, field.file, file)
        else:
            path.write_bytes(field.encode())
    finally:
        await form.close()
