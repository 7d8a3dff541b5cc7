"""An axis: the span that it covers, how values are spaced along it, and its ticks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pcareport.stats.arrays import Matrix, Vector
from pcareport.text import digits

Ticks = Sequence[tuple[float, str]]
Span = tuple[float, float]
# The share of an axis that the middle 80% of the points take. Of 5,000 normal points it is 0.35.
SQUEEZED, ROOMY = 0.22, 0.4
TICK_SPACING = 44


@dataclass(frozen=True)
class Scale:
    """Even within `width` of `centre`, and logarithmic beyond (an inverse hyperbolic sine)."""

    centre: float = 0
    width: float | None = None
    """None for an axis that is even throughout."""

    def forward(self, values: ArrayLike) -> Vector:
        numbers = np.asarray(values, float)
        return numbers if self.width is None else np.arcsinh((numbers - self.centre) / self.width)

    def inverse(self, spaced: ArrayLike) -> Vector:
        numbers = np.asarray(spaced, float)
        return numbers if self.width is None else self.centre + self.width * np.sinh(numbers)

    def ticks(self, span: Span, length: float) -> Ticks:
        if self.width is None:
            return round_ticks(span, length)
        powers = 10.0 ** np.arange(digits.magnitude(self.width), digits.magnitude(np.ptp(span)) + 1)
        gap = np.ptp(self.forward(span)) * 0.5 * TICK_SPACING / length
        chosen = [0.0]
        for value in np.outer([1, -1, 5, -5, 2, -2], powers[::-1]).ravel().tolist():
            if span[0] <= value <= span[1] and np.abs(self.forward(chosen) - self.forward(value)).min() > gap:
                chosen.append(value)
        return [(value, digits.exact(value, 1)) for value in sorted(chosen) if span[0] <= value <= span[1]]


EVEN = Scale()


def roomy_scale(values: Vector) -> Scale:
    """Even, unless a few far values would then squeeze the rest into a blob."""
    middle = np.quantile(values, [0.1, 0.9], method="nearest")
    whole = np.ptp(values)
    if len(values) < 8 or not 1e-6 * whole < np.ptp(middle) < SQUEEZED * whole:
        return EVEN
    for width in np.geomspace(whole, np.ptp(middle) / 8, 30):
        scale = Scale(float(np.median(values)), float(width))
        if np.ptp(scale.forward(middle)) >= ROOMY * np.ptp(scale.forward([values.min(), values.max()])):
            break
    return scale


def padded(values: ArrayLike, share: float = 0.08, scale: Scale = EVEN) -> Span:
    spaced = scale.forward(values)
    low, high = float(np.nanmin(spaced)), float(np.nanmax(spaced))
    margin = (high - low) * share or abs(high) * share or 1
    low, high = scale.inverse([low - margin, high + margin]).tolist()
    return low, high


def equalized(spans: Matrix, room: Vector) -> Matrix:
    """Both axes' spans, one of them widened so that a unit is as long on each."""
    half = room * (np.ptp(spans, axis=1) / room).max() / 2
    return np.asarray(spans.mean(axis=1, keepdims=True) + np.outer(half, [-1, 1]))


def round_ticks(span: Span, length: float, whole: bool = False) -> Ticks:
    """At multiples of 1, 2 or 5 times a power of ten, about as many as `length` points have room for."""
    least = max((span[1] - span[0]) / max(int(length / TICK_SPACING), 5), whole)
    power = 10.0 ** digits.magnitude(least)
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))
    ticks = step * np.arange(np.ceil(span[0] / step - 1e-9), np.floor(span[1] / step + 1e-9) + 1)
    return [(tick, digits.to_scale(tick, step * 1.01, 1)) for tick in ticks.tolist()]
