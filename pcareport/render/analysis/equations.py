"""Each component as a weighted sum of the user's variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.stats.arrays import Indices
from pcareport.text import digits
from pcareport.width import length

MOST_EQUATIONS = 6
# In letters, with ten for each coefficient: one line, or a little over.
LONGEST_WRITTEN = 110


@dataclass(frozen=True)
class Equation:
    key: str
    analysed: Sequence[str]
    original: Sequence[str]
    """A coefficient for each variable asked for, as text."""
    intercept: str


def equations(analysis: Analysis, variables: Indices) -> list[Equation]:
    model, pca = analysis.model, analysis.model.pca
    keys, spreads = analysis.components.keys, np.sqrt(analysis.components.variances)
    weights = pca.vectors[:, : analysis.plotted] @ analysis.components.turn
    slopes = np.where(np.abs(weights) < 1e-13 * np.abs(weights).max(axis=0), 0, weights / pca.scale[:, None])
    # Far from zero, the terms all but cancel the intercept, and four digits would leave nothing.
    places = min(3 + max(digits.magnitude(float(np.abs(pca.mean / pca.sd).max())), 1), 15)
    return [
        Equation(
            keys[m],
            [digits.fixed(weight, 4) for weight in weights[variables, m].tolist()],
            [digits.significant(slope, places) for slope in slopes[variables, m].tolist()],
            digits.to_scale(float(-pca.mean @ slopes[:, m]), float(spreads[m]), 4),
        )
        for m in range(min(model.k, MOST_EQUATIONS))
    ]


def is_short(terms: Sequence[str]) -> bool:
    """Whether an equation in these variables is worth writing out."""
    return sum(length(term) + 10 for term in terms) <= LONGEST_WRITTEN
