"""Which variables a figure or table shows, and in what order."""

import re

import numpy as np

from pcareport.analysis import Analysis
from pcareport.findings.meaning import leading_variables
from pcareport.stats.arrays import Indices, Matrix

LEADING_COMPONENTS = 6
MOSTLY = 0.7
FEWEST_ORDERED, MOST_TESTED = 5, 200
# Of 779 real tables these picked eleven, all of them ordered; the first that was not had 0.74 and 0.79.
NEIGHBOURLY, FADING = 0.7, 0.85
_DIGIT = re.compile(r"\d")


def is_ordered(analysis: Analysis) -> bool:
    """Whether the variables run along a scale, as wavelengths, maturities and months do.

    Then neighbours are closely correlated, and the correlation fades with their distance in the table.
    """
    if len(run := numbered_run(analysis)) < FEWEST_ORDERED or analysis.indicators:
        return False
    matrix = analysis.correlations(run[:: -(-len(run) // MOST_TESTED)])
    near, further, furthest = (np.diagonal(matrix, step) for step in (1, 2, 3))
    fading = np.concatenate(
        [near[:-1] > further, near[1:] > further, further[:-1] > furthest, further[1:] > furthest]
    )
    return bool(np.quantile(near, 0.25) >= NEIGHBOURLY and fading.mean() >= FADING)


def numbered_run(analysis: Analysis) -> Indices:
    """Where most names hold a number, as a spectrum's do, only those variables. Otherwise all."""
    numbered = np.array([bool(_DIGIT.search(name)) for name in analysis.variables])
    return np.flatnonzero(numbered | (numbered.mean() < MOSTLY))


def shown_variables(analysis: Analysis, most: int) -> Indices:
    """All of them, or those that matter most, or an even choice of ordered ones; in the table's order."""
    every = np.arange(len(analysis.variables))
    if len(every) <= most:
        return every
    if is_ordered(analysis):
        run = numbered_run(analysis)
        others = np.setdiff1d(every, run)[: most // 2]
        return np.union1d(evenly(run, most - len(others)), others)
    return leading_variables(analysis.components.loadings[:, :LEADING_COMPONENTS], most)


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


def evenly(items: Indices, most: int) -> Indices:
    places: Indices = np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)
    return items[places]
