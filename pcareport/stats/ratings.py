"""Whether a survey's highest code continues its scale, or stands for something else, such as "don't know"."""

import numpy as np

from pcareport.stats.arrays import Mask, Matrix

FEWEST_ANSWERS = 10
STANDARD_ERRORS = 3


def off_scale(answers: Matrix, top: float) -> Mask:
    """The items on which those who gave `top` answered related items as if they had given much less.

    So do people who favour both extremes. But then a high answer still goes with `top` on related items.
    """
    lower = np.ma.masked_where((answers == top) | np.isnan(answers), answers)
    z = ((lower - lower.mean(axis=0)) / lower.std(axis=0)).filled(0)
    weights = z.T @ z / len(z)
    np.fill_diagonal(weights, 0)
    weights *= np.abs(weights)
    related, tops = z @ weights, (answers == top) @ weights
    found = np.zeros(answers.shape[1], bool)
    for item, (own, others) in enumerate(zip(answers.T, related.T, strict=True)):
        first, second, third = (others[(own == top - step) & (others != 0)] for step in range(3))
        if min(len(first), len(second), len(third)) >= FEWEST_ANSWERS:
            error = np.sqrt(first.var() / len(first) + second.var() / len(second))
            below = second.mean() - first.mean() > STANDARD_ERRORS * error
            found[item] = below and first.mean() < (second.mean() + third.mean()) / 2
    middle = np.ma.masked_less_equal(lower, np.nanmin(answers))
    products = (middle - middle.mean(axis=0)).filled(0) * (tops - tops.mean(axis=0))
    found &= products.sum(axis=0) <= STANDARD_ERRORS * np.sqrt((products**2).sum(axis=0))
    return found
