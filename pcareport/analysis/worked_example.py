"""The user's own numbers for each step of the derivation."""

from dataclasses import dataclass

import numpy as np

from pcareport.analysis.checks import times_matrix
from pcareport.analysis.result import Analysis
from pcareport.stats.arrays import Matrix, Vector, rounded


@dataclass(frozen=True)
class WorkedExample:
    """Each side of an identity is computed its own way, so that agreement shows something."""

    mean: float
    """Of the first variable, as are `value` and `rebuilt`."""
    value: float
    prepared: int
    """The first variable whose logarithm or change was taken, and below its value in the table."""
    original: float
    row: Vector
    analysed: Vector
    scores: Vector
    rebuilt: float
    matrix: Matrix
    """The top left corner of the analysed matrix."""
    product: Vector
    """The matrix times the first eigenvector."""
    scaled: Vector
    """The first eigenvalue times its eigenvector."""
    sums_of_squares: Vector
    score_variances: Vector
    dot: float
    """Of the first two eigenvectors; like the next, 0 where there is no second."""
    multiplier: float
    measured_loading: float
    """The correlation of the first variable with the first score."""
    total: float
    kept: float
    lost: float
    closed_form: Vector | None


def work_example(analysis: Analysis, corner: int) -> WorkedExample:
    pca, k, scan = analysis.model.pca, analysis.model.k, analysis.scan
    row = scan.first.values[0]
    analysed = pca.standardize(row)
    scores = analysed @ pca.vectors[:, :k]
    a, b = pca.vectors[:, 0], pca.vectors[:, 1] if pca.rank > 1 else np.zeros(pca.width)
    product = times_matrix(analysis.fit, a[:, None])[:, 0]
    matrix = analysis.fit.summary.covariance(slice(corner)) / np.outer(pca.scale[:corner], pca.scale[:corner])
    variances = scan.scores.sd**2
    closed_form = None
    total = float(scan.variances.sum() * (pca.count - 1))
    if pca.width == 2:
        gap = np.hypot(matrix[0, 0] - matrix[1, 1], 2 * matrix[0, 1])
        closed_form = np.maximum(np.trace(matrix) + np.array([gap, -gap]), 0) / 2
    prepared = next((i for i, name in enumerate(analysis.variables) if name != analysis.terms[i]), 0)
    as_typed = analysis.terms[0] == analysis.variables[0] and not scan.first.filled[0, 0]
    return WorkedExample(
        value=float(row[0]) if as_typed else rounded(row[0], pca.sd[0], 5),
        prepared=prepared,
        original=float(f"{analysis.original(row)[prepared]:.10g}"),
        mean=rounded(pca.mean[0], pca.sd[0], 5),
        row=row,
        analysed=analysed,
        scores=scores,
        rebuilt=rounded(pca.restore(pca.vectors[:, :k] @ scores)[0], pca.sd[0], 4),
        matrix=matrix,
        product=product,
        scaled=pca.values[0] * a,
        sums_of_squares=scan.variances * (pca.count - 1),
        score_variances=variances,
        dot=float(a @ b),
        multiplier=float(2 * product @ b),
        measured_loading=float(product[0] / np.sqrt(scan.variances[0] * variances[0])),
        total=rounded(total, total, 5),
        kept=rounded(variances[:k].sum() * (pca.count - 1), total, 5),
        lost=rounded(scan.squared_residuals, total, 5),
        closed_form=closed_form,
    )
