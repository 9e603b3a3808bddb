"""Cases that were counted elsewhere become the very counts that the raw cases would."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from bndrift.arrays import Ints
from bndrift.drift.counting import Rows
from bndrift.drift.counts import Counts
from bndrift.drift.layout import Family, Layout
from bndrift.errors import Conflict, InvalidInput, quoted
from bndrift.service.context import Service
from bndrift.service.count_tables import CountedBatch, Table, checked_tables
from bndrift.service.intake import Intake, reader_of
from bndrift.tables import MISSING, Coder, match_columns
from bndrift.tables.coder import UNKNOWN
from bndrift.tables.names import listed
from bndrift.tables.spellings import shortened, storable


def count_tables(service: Service, name: str, batch: CountedBatch, time: datetime | None) -> Intake:
    plan, reader = reader_of(service, name)
    if batch.coded_for not in (None, plan.options["network"]):
        raise Conflict(
            f"coded_for: the monitor now has the network {quoted(plan.options['network'])};"
            " count the cases again"
        )
    tables = checked_tables(batch)
    header = list(dict.fromkeys(name for table in tables for name in table.columns))
    service.limits.check("columns", len(header + batch.ignored_columns), "the number of columns")
    layout = plan.layout
    columns = _match(header, layout, {} if batch.coded_for else reader.columns)
    if not columns and (batch.cases or header):
        raise InvalidInput(
            "the tables have none of the needed columns, which the monitor's `families` lists;"
            f" they have {listed(header)}"
        )
    counts = Counts.empty()
    if batch.cases:
        rows = _family_rows(batch, tables, layout, reader.coders, columns)
        counts = _with_names(plan.counting.count_by_family(rows, batch.cases), batch, layout)
    absent = [node for node in layout.position if node not in columns] if header else []
    used = set(columns.values())
    ignored = [name for name in header if name not in used] + batch.ignored_columns
    return Intake(
        plan,
        {time: counts.keeping_unknown(service.limits.unknown_values)},
        [shortened(storable(name)) for name in dict.fromkeys(ignored) if name.strip()],
        absent,
    )


def _match(header: Sequence[str], layout: Layout, renamed: Mapping[str, str]) -> dict[str, str]:
    """The column of each node that has one. A renamed node also answers to its own name."""
    places = zip(layout.position, match_columns(header, layout.variables, renamed), strict=True)
    columns = {node: header[place] for node, place in places if place is not None}
    free = set(header) - set(columns.values())
    return {node: node for node in free.intersection(renamed, layout.position)} | columns


def _family_rows(
    batch: CountedBatch,
    tables: list[Table],
    layout: Layout,
    coders: Sequence[Coder],
    columns: Mapping[str, str],
) -> list[Rows]:
    holders = defaultdict(list)
    for index, table in enumerate(tables):
        for column in table.columns:
            holders[column].append(index)
    _check_none_forgotten(batch, layout, columns)
    codes: list[dict[int, Ints]] = [{} for _ in tables]
    unknown: list[list[str]] = [[] for _ in coders]
    for node, column in columns.items():
        position, own = layout.position[node], [tables[index] for index in holders[column]]
        coded = _encode(batch, coders[position], column, own, unknown[position])
        for index, part in zip(holders[column], coded, strict=True):
            codes[index][position] = part
    rows = []
    for family in layout.families:
        index = _table_for(family, tables, holders, columns)
        gap = np.full(len(tables[index].weights), MISSING, np.int8)
        positions = [layout.position[node] for node in family.columns]
        own_codes = {position: codes[index].get(position, gap) for position in positions}
        rows.append(Rows(own_codes, tables[index].weights, unknown))
    return rows


def _check_none_forgotten(batch: CountedBatch, layout: Layout, columns: Mapping[str, str]) -> None:
    """A forgotten table must not pass for a column that has vanished from the data."""
    places = match_columns(list(dict.fromkeys(batch.absent_columns)), layout.variables, {})
    declared = zip(layout.position, places, strict=True)
    lacking = [node for node, place in declared if place is None and node not in columns]
    families = sum(any(node in columns for node in family.columns) for family in layout.families)
    if lacking and len(batch.tables) < families:
        raise InvalidInput(
            f"no table has a column for {listed(lacking)}. Send one table for each of the monitor's"
            " `families`, or list the nodes that the data lacks in `absent_columns`"
        )


def _table_for(
    family: Family,
    tables: Sequence[Table],
    holders: Mapping[str, list[int]],
    columns: Mapping[str, str],
) -> int:
    """The smallest table with all of the family's columns that the data has."""
    needed = [columns[node] for node in family.columns if node in columns]
    candidates = min((holders[column] for column in needed), key=len, default=range(len(tables)))
    fitting = [index for index in candidates if tables[index].columns.keys() >= set(needed)]
    if not fitting:
        raise InvalidInput(
            f"no table has the columns {listed(needed)} together, which node"
            f" {quoted(family.node)} needs. Send one table for each of the monitor's `families`"
        )
    return min(fitting, key=lambda index: len(tables[index].weights))


def _encode(
    batch: CountedBatch, coder: Coder, column: str, tables: Sequence[Table], unknown: list[str]
) -> list[Ints]:
    """A column's codes in each table. They are read together, to agree on a decimal mark."""
    values = [value for table in tables for value in table.columns[column]]
    if batch.coded_for:
        codes = _checked_codes(coder, values)
    else:
        # Only the first unknown values get a name, so the commonest must come first.
        order = np.argsort(-np.concatenate([table.weights for table in tables]), kind="stable")
        codes = np.empty(len(values), np.int32)
        codes[order] = coder.encode_values([values[index] for index in order.tolist()], unknown)
    return np.split(codes, np.cumsum([len(table.weights) for table in tables[:-1]], dtype=int))


def _checked_codes(coder: Coder, values: Sequence[Any]) -> Ints:
    states = len(coder.variable.states)
    for value in values:
        if type(value) is not int or not UNKNOWN <= value < states:
            raise InvalidInput(
                f"node {quoted(coder.variable.name)}: with `coded_for`, a value is a whole number"
                f" from {UNKNOWN} to {states - 1}, not {quoted(value)}"
            )
    return np.array(values, np.int32)


def _with_names(counts: Counts, batch: CountedBatch, layout: Layout) -> Counts:
    if not batch.unknown_values:
        return counts
    if not batch.coded_for:
        raise InvalidInput("unknown_values: it goes with `coded_for`; else put them in the tables")
    unknown_cases = layout.gaps(counts.dense(layout.size))[1, :, 1]
    named = {}
    for node, values in batch.unknown_values.items():
        if node not in layout.position:
            continue
        if sum(values.values()) > unknown_cases[layout.position[node]]:
            raise InvalidInput(f"unknown_values: {quoted(node)} has more of them than its tables")
        named[node] = +Counter({shortened(value): cases for value, cases in values.items()})
    return replace(counts, unknown_values=named)
