"""Names for the shapes of array that the statistics pass around."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)


def rounded(value: float, sd: float, digits: int = 3) -> float:
    """To the places that a variable's spread makes worth reading; never coarser than a whole number."""
    return round(float(value), max(digits - 1 - int(np.floor(np.log10(sd))), 0))


def is_constant(spread: Vector, size: Vector, precision: float = EPSILON) -> Mask:
    """Whether each column's spread is within four roundings of its size. A column with no values is too."""
    return np.asarray(~(spread > 4 * precision * np.abs(size)))
