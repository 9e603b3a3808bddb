"""Parquet files, with text read as dictionaries."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bndrift.limits import MEGABYTE, Limits
from bndrift.tables.arrow import arrow_file
from bndrift.tables.source import Block, Source, block_rows, check_shape, cut, refusing_damage
from bndrift.unpacking import Body

_CELLS_WORTH_THREADS = 200_000


class ParquetSource(Source):
    def __init__(self, body: Body, limits: Limits) -> None:
        self._body = body
        with refusing_damage("Parquet"):
            reader = pq.ParquetReader()
            reader.open(arrow_file(body))
            self._metadata = metadata = reader.metadata
            check_shape(limits, metadata.num_columns)
            groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
            self._rows = [group.num_rows for group in groups]
            check_shape(limits, metadata.num_columns, sum(self._rows))
            size = sum(group.total_byte_size for group in groups)
            limits.check("body_bytes", size, "The size in bytes after unpacking Parquet")
            paths = reader.column_paths
            nested = [leaf for leaf, path in enumerate(paths) if len(path) > 1]
            size = sum(8 * group.column(leaf).num_values for group in groups for leaf in nested)
            limits.check("body_bytes", size, "The size in bytes of Parquet's lists")
        # A nested column is stored as several leaves.
        self._leaves: list[list[int]] = []
        for leaf, path in enumerate(paths):
            if len(path) == 1 or not leaf or paths[leaf - 1][0] != path[0]:
                self._leaves.append([])
            self._leaves[-1].append(leaf)
        self.header = tuple(paths[leaves[0]][0] for leaves in self._leaves)
        self._flat = [leaf for leaf, path in enumerate(paths) if len(path) == 1]

    def blocks(self, places: Sequence[int]) -> Iterator[Block]:
        leaves = [leaf for place in places for leaf in self._leaves[place]]
        with refusing_damage("Parquet"):
            for batch in self._batches(leaves):
                yield from cut(batch.columns)

    def _batches(self, leaves: list[int]) -> Iterator[pa.RecordBatch]:
        reader = pq.ParquetReader()
        reader.open(
            arrow_file(self._body),
            metadata=self._metadata,
            read_dictionary=self._flat,
            buffer_size=MEGABYTE // 16 if isinstance(self._body, Path) else 0,
            pre_buffer=False,
        )
        step = block_rows(len(leaves))
        for group, rows in enumerate(self._rows):
            threads = rows * len(leaves) > _CELLS_WORTH_THREADS
            if rows <= step:
                yield from reader.read_row_group(group, leaves, threads).to_batches()
            else:
                yield from reader.iter_batches(step, [group], leaves, threads)
