"""Queries on what is derived for each batch: its result, and μ and ψ."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from bndrift.store.columns import Record
from bndrift.store.paging import TimeWindow
from bndrift.store.record import Cursor, batches_from
from bndrift.store.schema import batches, latent_blocks, results

_SUMMARIES = select(
    batches.c.id,
    batches.c.layout_id,
    batches.c.time,
    batches.c.cases,
    batches.c.ignored_columns,
    batches.c.absent_columns,
    results.c.status,
    results.c.drifted,
).join(results)
_ADD_RESULTS, _ADD_BLOCKS = insert(results), insert(latent_blocks)


def add(
    connection: Connection,
    outcomes: Sequence[Mapping[str, Any]],
    blocks: Sequence[Mapping[str, Any]],
) -> None:
    for statement, rows in ((_ADD_RESULTS, outcomes), (_ADD_BLOCKS, blocks)):
        if rows:
            connection.execute(statement, rows)


def remove_from(connection: Connection, monitor_id: int, layout_id: int, start: Cursor) -> None:
    later = select(batches.c.id).where(batches_from(monitor_id, layout_id, start))
    for table in (results, latent_blocks):
        connection.execute(delete(table).where(table.c.batch_id.in_(later)))


def summaries(
    connection: Connection,
    monitor_id: int,
    window: TimeWindow,
    *,
    batch_id: int | None = None,
    layout_ids: Collection[int] | None = None,
    with_nodes: bool = False,
) -> Sequence[Record]:
    query = _SUMMARIES.where(batches.c.monitor_id == monitor_id)
    if batch_id is not None:
        query = query.where(batches.c.id == batch_id)
    if layout_ids is not None:
        query = query.where(batches.c.layout_id.in_(layout_ids))
    if with_nodes:
        query = query.add_columns(results.c.nodes)
    return connection.execute(window.apply(query, batches.c.time, batches.c.id)).all()


def blocks(
    connection: Connection, batch_ids: Collection[int], numbers: Collection[int]
) -> dict[tuple[int, int], tuple[Any, Any]]:
    """The edges and the cells, by batch id and block number."""
    query = select(latent_blocks).where(
        latent_blocks.c.batch_id.in_(batch_ids), latent_blocks.c.block.in_(numbers)
    )
    return {(row.batch_id, row.block): (row.edges, row.cells) for row in connection.execute(query)}


def edge_cases(connection: Connection, batch_id: int) -> list[int]:
    """The cases so far on each edge, after a batch."""
    query = select(latent_blocks.c.edges).where(latent_blocks.c.batch_id == batch_id)
    stored = connection.scalars(query.order_by(latent_blocks.c.block))
    return [int(cases) for edges in stored for cases, _ in edges]
