"""How far a row lies from the rest."""

import numpy as np

from pcareport.stats.arrays import Matrix, Vector
from pcareport.stats.eigen import Decomposition


def squared_lengths(rows: Matrix) -> Vector:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def project(rows: Matrix, basis: Matrix) -> Matrix:
    """rows @ basis, laid out by column as polars holds it."""
    return (basis.T @ rows.T).T


def t2_and_spe(pca: Decomposition, analysed: Matrix, scores: Matrix, fitted: bool) -> dict[str, Vector]:
    """The squared distance from the centre within the components scored (Hotelling's T²), and from them.

    SPE is NaN where nothing is left over. Rows that were `fitted` have only rounding beyond the rank.
    """
    k = scores.shape[1]
    left_over = k < (pca.rank if fitted else pca.width)
    spe = squared_lengths(residuals(pca, analysed, scores)) if left_over else np.full(len(scores), np.nan)
    return {"t2": scores**2 @ (1 / pca.values[:k]), "spe": spe}


def residuals(pca: Decomposition, analysed: Matrix, scores: Matrix) -> Matrix:
    """What the components scored leave unexplained. A row's squared length is its SPE."""
    return analysed - project(scores, pca.vectors[:, : scores.shape[1]].T)


def corrections(row: Vector, whitening: Matrix) -> tuple[Vector, Vector]:
    """For each variable: how far it is from what the others suggest, and the squared distance that costs.

    Unlike an additive split, this does not smear one faulty value over the variables tied to it.
    """
    pull = whitening @ (row @ whitening)
    gaps = pull / squared_lengths(whitening)
    return gaps, gaps * pull
