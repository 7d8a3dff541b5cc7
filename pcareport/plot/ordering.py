"""Which variables a figure or table shows, and in what order."""

import numpy as np

from pcareport.analysis import Analysis
from pcareport.findings.meaning import leading_variables
from pcareport.stats.arrays import Indices, Matrix

LEADING_COMPONENTS = 6
FEWEST_ORDERED, MOST_TESTED = 6, 200
NEIGHBOURLY, FADING = 0.7, 0.85


def is_ordered(analysis: Analysis) -> bool:
    """Whether the variables run along a scale, as wavelengths, maturities and months do.

    Then neighbours are closely correlated, and the correlation fades with their distance in the table.
    """
    if len(analysis.variables) < FEWEST_ORDERED:
        return False
    matrix = analysis.correlations(_evenly(len(analysis.variables), MOST_TESTED))
    near, further, furthest = (np.diagonal(matrix, step) for step in (1, 2, 3))
    fading = np.concatenate(
        [near[:-1] > further, near[1:] > further, further[:-1] > furthest, further[1:] > furthest]
    )
    return bool(np.quantile(near, 0.25) >= NEIGHBOURLY and fading.mean() >= FADING)


def shown_variables(analysis: Analysis, most: int) -> Indices:
    """All of them, or those that matter most, or an even choice of ordered ones; in the table's order."""
    if len(analysis.variables) <= most or is_ordered(analysis):
        return _evenly(len(analysis.variables), most)
    return leading_variables(loadings_of(analysis)[:, :LEADING_COMPONENTS], most)


def by_component(loadings: Matrix) -> Indices:
    """The variables (rows) that lean most on the first component, strongest first, then the second's."""
    sizes = np.abs(loadings).round(9)
    return np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))


def by_similarity(correlations: Matrix) -> Indices:
    """Correlated variables side by side: average linkage on |r|, joining chains at their likest ends.

    Gruvaeus and Wainer (1972). Importing scipy's clustering would add a twentieth to a report's time.
    """
    alike = np.abs(correlations).round(9)
    chains = [[index] for index in range(len(alike))]
    while len(chains) > 1:
        weights = np.array([np.bincount(chain, minlength=len(alike)) / len(chain) for chain in chains])
        between = np.triu(weights @ alike @ weights.T + 1, 1)
        first, second = map(int, np.unravel_index(between.argmax(), between.shape))
        joins = [(chains[first][::a], chains[second][::b]) for a in (1, -1) for b in (1, -1)]
        left, right = max(joins, key=lambda join: alike[join[0][-1], join[1][0]])
        chains[first] = left + right
        del chains[second]
    return np.array(chains[0])


def _evenly(count: int, most: int) -> Indices:
    return np.arange(0, count, -(-count // most))


def loadings_of(analysis: Analysis) -> Matrix:  # SHIM
    return analysis.model.pca.loadings(analysis.plotted)
