"""Whether a survey's highest code continues its scale, or stands for something else, such as "don't know"."""

import numpy as np

from pcareport.stats.arrays import Mask, Matrix

FEWEST_ANSWERS = 10
STANDARD_ERRORS = 3


def off_scale(answers: Matrix, top: float) -> Mask:
    """The items on which those who gave `top` answered related items as if they had given much less."""
    lower = np.ma.masked_where((answers == top) | np.isnan(answers), answers)
    z = ((lower - lower.mean(axis=0)) / lower.std(axis=0)).filled(0)
    weights = z.T @ z / len(z)
    np.fill_diagonal(weights, 0)
    related = z @ (weights * np.abs(weights))
    found = np.zeros(answers.shape[1], bool)
    for item, (own, others) in enumerate(zip(answers.T, related.T, strict=True)):
        first, second, third = (others[(own == top - step) & (others != 0)] for step in range(3))
        if min(len(first), len(second), len(third)) >= FEWEST_ANSWERS:
            error = np.sqrt(first.var() / len(first) + second.var() / len(second))
            below = second.mean() - first.mean() > STANDARD_ERRORS * error
            found[item] = below and first.mean() < (second.mean() + third.mean()) / 2
    return found
