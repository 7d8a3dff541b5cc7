"""Whether the variables share enough for components to summarize them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pcareport.stats.arrays import Vector
from pcareport.stats.eigen import Decomposition


@dataclass(frozen=True)
class Kmo:
    overall: float
    per_variable: Vector


@dataclass(frozen=True)
class Bartlett:
    chi2: float
    df: int
    p_value: float


def kmo(correlation: Decomposition) -> Kmo | None:
    """Kaiser–Meyer–Olkin: squared correlations, as a share of those plus the squared partial ones."""
    if correlation.rank < correlation.width:
        return None
    vectors, values = correlation.vectors, correlation.values
    inverse = vectors / values @ vectors.T
    plain = (vectors * values @ vectors.T) ** 2
    partial = inverse**2 / np.outer(np.diag(inverse), np.diag(inverse))
    for squares in (plain, partial):
        # Both tend to the same size as a correlation vanishes; the floor makes that 0/0 a half.
        np.maximum(squares, 1e-24, out=squares)
        np.fill_diagonal(squares, 0)
    return Kmo(
        float(plain.sum() / (plain + partial).sum()), plain.sum(axis=0) / (plain + partial).sum(axis=0)
    )


def bartlett(correlation: Decomposition, rows: int | None = None) -> Bartlett | None:
    """The test that no variables are correlated, in a table that is worth `rows` independent rows."""
    n, p = rows or correlation.count, correlation.width
    if correlation.rank < p or n <= p:
        return None
    chi2 = max(0.0, -(n - 1 - (2 * p + 5) / 6) * float(np.log(correlation.values).sum()))
    df = p * (p - 1) // 2
    return Bartlett(chi2, df, float(special.chdtrc(df, chi2)))
