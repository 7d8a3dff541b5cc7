"""Numbers as text."""

from collections.abc import Sequence
from math import floor, log10

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
ABSENT = "–"
DIGIT_SPACE, POINT_SPACE = "\u2007", "\u2008"
PLAIN_RANGE = (1e-4, 1e13)


def magnitude(value: float) -> int:
    return floor(log10(abs(value))) if value else 0


def fixed(value: float | None, decimals: int = 2) -> str:
    if value is None or value != value:
        return ABSENT
    return f"{value:z,.{decimals}f}".replace("-", "−")


def scientific(value: float, digits: int = 3) -> str:
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(SUPERSCRIPTS)}".replace("-", "−")


def to_scale(value: float | None, scale: float, digits: int = 3) -> str:
    """Down to the place at which `scale` has `digits` significant digits."""
    if value is None or value != value:
        return ABSENT
    size = max(abs(value), abs(scale))
    if size and not PLAIN_RANGE[0] <= size < PLAIN_RANGE[1]:
        return (
            scientific(value, min(max(digits + magnitude(value) - magnitude(scale), 2), 16)) if value else "0"
        )
    return fixed(value, min(max(digits - 1 - magnitude(scale), 0), 16))


def significant(value: float | None, digits: int = 4) -> str:
    return to_scale(value, value or 0, digits)


def exact(value: float, digits: int = 15) -> str:
    """Without trailing zeros."""
    mantissa, times, exponent = significant(value, digits).partition("×")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + times + exponent


def places_apart(value: float, threshold: float, decimals: int) -> int:
    """Enough decimals that a value short of the threshold is not printed as reaching it."""
    short = value < threshold * (1 - 1e-12)
    while short and round(value, decimals) >= round(threshold, decimals) and decimals < 12:
        decimals += 1
    return decimals


def percent(fraction: float, threshold: float = 1, decimals: int = 1) -> str:
    decimals = places_apart(100 * fraction, 100 * threshold, decimals)
    if fraction < 1 - 1e-6:
        decimals = places_apart(100 * fraction, 100, decimals)
    if fraction > 0 and not round(100 * fraction, decimals):
        return f"<{10**-decimals:g}%"
    return f"{fixed(100 * fraction, decimals)}%"


def eigenvalue(value: float, threshold: float) -> str:
    """At least four digits of the threshold, and two of its own."""
    if not PLAIN_RANGE[0] <= value < PLAIN_RANGE[1]:
        return scientific(value)
    decimals = max(3 - magnitude(threshold), 1 - magnitude(value), 0)
    return fixed(value, places_apart(value, threshold, decimals))


def p_value(p: float) -> str:
    return "p\u00a0<\u00a00.001" if p < 0.001 else f"p\u00a0=\u00a0{fixed(p, places_apart(p, 0.05, 3))}"


def align_points(column: Sequence[str], most: int = 5) -> list[str]:
    """Padded on the right, so that a right-aligned column lines up on its decimal points."""
    tails = [len(text.partition(".")[2]) for text in column]
    longest = max(tails, default=0)
    if longest > most or any("×" in text for text in column):
        return list(column)
    return [
        text + POINT_SPACE * bool(longest and not tail) + DIGIT_SPACE * (longest - tail)
        for text, tail in zip(column, tails, strict=True)
    ]


def factor(number: str) -> str:
    """In brackets if negative, to follow an operator."""
    return f"({number})" if number.startswith("−") else number
