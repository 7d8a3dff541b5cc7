"""Seeded draws whose cost does not grow with the number of rows."""

import numpy as np

from pcareport.stats.arrays import Matrix


def noise_root(rng: np.random.Generator, freedom: int, width: int) -> Matrix:
    """A matrix whose cross-product is distributed like that of `freedom` rows of normal noise."""
    if freedom <= width:
        return rng.standard_normal((freedom, width))
    # Bartlett's decomposition of a Wishart matrix.
    root = np.triu(rng.standard_normal((width, width)), 1)
    np.fill_diagonal(root, np.sqrt(rng.chisquare(freedom - np.arange(width))))
    return root


def affordable(cost: float, fewest: int, most: int, budget: float = 4e9) -> int:
    """How many draws of `cost` multiplications fit the budget. Counted, not timed, so results repeat."""
    return int(np.clip(budget // cost, fewest, most))
