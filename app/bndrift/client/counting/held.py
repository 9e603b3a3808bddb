"""Counts a table in memory, or a file, in this process."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bndrift.client.counting.tally import Group, Needs, Tally
from bndrift.tables import Piece
from bndrift.tables.coder import UNKNOWN
from bndrift.tables.source import HeldSource


def count_held(data: Any, needs: Needs, count_column: str | None) -> Tally:
    cases = needs.reader.read(_source(data), count_column=count_column)
    tally = None
    for piece in cases:
        tally = tally or Tally(needs, cases.absent, cases.ignored)
        _name_unknown(tally, piece, cases.unknown_values)
        codes = np.maximum(piece.codes, UNKNOWN)
        for group in tally.groups:
            group.add(_cells(group, codes), piece.weights)
    return tally or Tally(needs, cases.absent, cases.ignored)


def _source(data: Any) -> Path | HeldSource:
    if isinstance(data, Path):
        return data
    parts = [dict(enumerate(batch.columns)) for batch in data.to_batches()]
    return HeldSource(data.column_names, parts)


def _cells(group: Group, codes: Any) -> Any:
    cells = np.zeros(codes.shape[1], np.int32 if group.size < 2**31 else np.int64)
    for position, base in group.bases.items():
        cells *= base
        cells += codes[position]
    # A digit is a code less the lowest code.
    return cells - UNKNOWN * sum(group.strides.values())


def _name_unknown(tally: Tally, piece: Piece, names: Sequence[Sequence[str]]) -> None:
    for position, named in enumerate(names):
        if named:
            codes = piece.codes[position]
            among = codes <= UNKNOWN
            weights = None if piece.weights is None else piece.weights[among]
            cases = np.bincount(UNKNOWN - codes[among], weights).astype(np.int64).tolist()
            tally.unknown_values[position].update(dict(zip(named, cases, strict=False)))
