"""Arrow IPC, as a file (Feather) or as a stream."""

import struct
from collections.abc import Iterator, Sequence

import pyarrow as pa

from bndrift.errors import InvalidInput
from bndrift.limits import Limits
from bndrift.tables.ahead import map_columns
from bndrift.tables.arrow import arrow_file, coded_if_text
from bndrift.tables.source import Block, Source, check_shape, cut, refusing_damage
from bndrift.unpacking import Body, part_of, size_of

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_FILE_END = struct.Struct("<I6s")

# Field numbers in Arrow's File.fbs and Message.fbs.
_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3
_MESSAGE_HEADER = 2
_DICTIONARY_DATA = 1
_BATCH_BUFFERS, _BATCH_COMPRESSION = 2, 3


class IpcSource(Source):
    def __init__(self, body: Body, limits: Limits) -> None:
        self._body, self._limits = body, limits
        self._is_file = part_of(body, 0, 6) == b"ARROW1"
        if not self._is_file and part_of(body, max(size_of(body) - 8, 0), 8) != _END_OF_STREAM:
            raise InvalidInput("The Arrow stream is cut off: it lacks its end marker")
        with refusing_damage("Arrow"):
            self.header = tuple(self._open().schema.names)
            check_shape(limits, len(self.header))
            try:
                size = sum(map(_unpacked_size, self._messages()))
            except (struct.error, EOFError, TypeError) as error:
                raise InvalidInput("The Arrow file is damaged: its metadata is wrong") from error
        limits.check("body_bytes", size, "The size in bytes after unpacking Arrow")

    def blocks(self, places: Sequence[int]) -> Iterator[Block]:
        rows = 0
        with refusing_damage("Arrow"):
            batches = reader = self._open()
            if self._is_file:
                batches = map(reader.get_batch, range(reader.num_record_batches))
            for batch in batches:
                rows += batch.num_rows
                check_shape(self._limits, len(self.header), rows)
                yield from cut(map_columns(_checked, batch.select(places).columns))

    def _open(self) -> pa.RecordBatchFileReader | pa.RecordBatchStreamReader:
        return (pa.ipc.open_file if self._is_file else pa.ipc.open_stream)(arrow_file(self._body))

    def _messages(self) -> Iterator[pa.Message]:
        file = arrow_file(self._body)
        if not self._is_file:
            yield from pa.ipc.MessageReader.open_stream(file)
            return
        end = size_of(self._body) - _FILE_END.size
        length, _ = _FILE_END.unpack(part_of(self._body, end, _FILE_END.size))
        footer = part_of(self._body, end - length, length)
        for field in _FOOTER_DICTIONARIES, _FOOTER_BATCHES:
            for offset, _, _ in _structs(footer, _child(footer, _follow(footer, 0), field), "<qqq"):
                file.seek(offset)
                yield pa.ipc.read_message(file)


def _checked(column: pa.Array) -> pa.Array:
    # Arrow trusts a file's offsets and indices unless it is asked to check them.
    column.validate(full=True)
    return coded_if_text(column)


def _unpacked_size(message: pa.Message) -> int:
    """Arrow has no call for this, and would allocate whatever a compressed buffer declares."""
    if message.type not in ("record batch", "dictionary"):
        return 0
    metadata, body = message.metadata.to_pybytes(), message.body
    batch = _child(metadata, _follow(metadata, 0), _MESSAGE_HEADER)
    if message.type == "dictionary":
        batch = _child(metadata, batch, _DICTIONARY_DATA)
    if not _child(metadata, batch, _BATCH_COMPRESSION):
        return len(body or b"")
    buffers = _structs(metadata, _child(metadata, batch, _BATCH_BUFFERS), "<qq")
    return sum(max(struct.unpack_from("<q", body, at)[0], size) for at, size in buffers if size)


def _follow(data: bytes, at: int) -> int:
    return at + int(struct.unpack_from("<I", data, at)[0])


def _child(data: bytes, table: int, field: int) -> int:
    """Where a field of a FlatBuffers table points, or 0 if it is absent."""
    slots = table - struct.unpack_from("<i", data, table)[0]
    slot = 4 + 2 * field
    if slot >= struct.unpack_from("<H", data, slots)[0]:
        return 0
    offset = struct.unpack_from("<H", data, slots + slot)[0]
    return _follow(data, table + offset) if offset else 0


def _structs(data: bytes, vector: int, layout: str) -> Iterator[tuple[int, ...]]:
    size = struct.unpack_from("<I", data, vector)[0] * struct.calcsize(layout) if vector else 0
    return struct.iter_unpack(layout, data[vector + 4 : vector + 4 + size])
