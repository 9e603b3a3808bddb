"""The latent node of each monitored edge (Alsuwat et al., KDIR 2019).

With q cases in a cell among n on the edge, the cell's posterior is Beta(α + q, β + n − q): μ is
its mean and ψ its density at the mode. The Dirichlet form takes an edge's cells at once, and its
ψ, which overflows, is kept as a logarithm.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from bndrift.arrays import Floats, Ints
from bndrift.drift.layout import Layout

_STIRLING_FROM = 1e4


@dataclass(frozen=True)
class Posterior:
    """`cases` and `dirichlet_log_psi` are per edge; the others are per cell."""

    totals: Ints
    mu: Floats
    psi: Floats
    dirichlet_mu: Floats
    cases: Ints
    dirichlet_log_psi: Floats


class LatentNodes:
    def __init__(self, layout: Layout) -> None:
        self._sizes, self._starts = layout.edge_sizes, layout.edge_start
        self._edge_alpha = np.array([edge.alpha for edge in layout.edges], dtype=float)
        self._alpha = np.repeat(self._edge_alpha, self._sizes)
        self._beta = np.repeat([edge.beta for edge in layout.edges], self._sizes)

    def posterior(self, totals: Ints) -> Posterior:
        """The statistics after `totals` cases in each of the edges' cells."""
        cases = np.add.reduceat(totals, self._starts)
        a = self._alpha + totals
        b = self._beta + (np.repeat(cases, self._sizes) - totals)
        concentration = self._sizes * self._edge_alpha + cases
        cell_terms = _peak_term(a - 1)
        return Posterior(
            totals=totals,
            mu=a / (a + b),
            psi=(a + b - 1) * np.exp(cell_terms + _peak_term(b - 1) - _peak_term(a + b - 2)),
            dirichlet_mu=a / np.repeat(concentration, self._sizes),
            cases=cases,
            dirichlet_log_psi=np.add.reduceat(cell_terms, self._starts)
            - _peak_term(concentration - self._sizes)
            + gammaln(concentration)
            - gammaln(concentration - self._sizes + 1),
        )


def _peak_term(k: Floats) -> Floats:
    """ln(kᵏ e⁻ᵏ / k!), of which a density at its mode is made.

    Its parts nearly cancel for large k, so Stirling's series takes over there, to keep ψ precise
    after billions of cases.
    """
    large = np.maximum(k, _STIRLING_FROM)
    terms: Floats = -0.5 * np.log(2 * np.pi * large) - 1 / (12 * large)
    small = k < _STIRLING_FROM
    few = k[small]
    terms[small] = few * np.log(np.where(few > 0, few, 1)) - few - gammaln(few + 1)
    return terms
