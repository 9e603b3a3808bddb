"""All that the decision rule remembers, in a form that can be stored."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bndrift.arrays import Bools, Floats, pack, unpack
from bndrift.drift.dispersion import Dispersion
from bndrift.drift.incidents import Incidents
from bndrift.drift.layout import Layout
from bndrift.drift.memory import Mark, Memory


@dataclass
class State:
    memory: Memory
    incidents: Incidents
    dispersion: Dispersion
    anchored: Bools
    """Per test, whether the network's counts are still part of its baseline."""
    held: list[Floats]
    """The tallies of warm-up batches that are yet to be screened."""

    @classmethod
    def start(cls, layout: Layout) -> Self:
        grid = layout.grid
        memory = Memory.start(grid, layout.size - grid.cells)
        anchored = np.ones(grid.tables, dtype=bool)
        return cls(memory, Incidents.start(grid), Dispersion.start(grid), anchored, [])

    def pack(self) -> bytes:
        return pack(vars(self))

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        parts = unpack(stored)
        marks = [Mark(**mark) for mark in parts["memory"].pop("marks")]
        return cls(
            memory=Memory(**parts.pop("memory"), marks=marks),
            incidents=Incidents(**parts.pop("incidents")),
            dispersion=Dispersion(**parts.pop("dispersion")),
            **parts,
        )
