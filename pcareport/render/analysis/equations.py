"""A component's equation, written out with the user's variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.stats.arrays import Indices
from pcareport.text import digits
from pcareport.text.translator import Translator

MOST_TERMS = 14
LEADING_TERMS = 8
MOST_EQUATIONS = 6


@dataclass(frozen=True)
class Term:
    sign: str
    size: str
    name: str = ""


@dataclass(frozen=True)
class Equation:
    key: str
    analysed: Sequence[Term]
    original: Sequence[Term]
    intercept: Term
    cut_short: bool


def equations(analysis: Analysis, translate: Translator) -> list[Equation]:
    pca, in_units = analysis.model.pca, analysis.equations
    # Far from zero, the terms all but cancel the intercept, and four digits would leave nothing.
    places = min(3 + max(digits.magnitude(float(np.abs(pca.mean / pca.sd).max())), 1), 15)
    written = []
    for m in range(min(analysis.model.k, MOST_EQUATIONS)):
        key, weights = f"PC{m + 1}", pca.vectors[:, m]
        cut_short = pca.width > MOST_TERMS
        chosen: Indices = np.argsort(-np.abs(weights))[:LEADING_TERMS] if cut_short else np.arange(pca.width)
        names = [translate.short_name(analysis.variables[i]) for i in chosen]
        slopes, intercept = (
            np.where(np.abs(weights) < 1e-13, 0, in_units[key][:-1])[chosen],
            in_units[key][-1],
        )
        written.append(
            Equation(
                key,
                [
                    _term(digits.fixed(weight, 4), name)
                    for weight, name in zip(weights[chosen], names, strict=True)
                ],
                [
                    _term(digits.significant(slope, places), name)
                    for slope, name in zip(slopes, names, strict=True)
                ],
                _term(digits.to_scale(intercept, float(np.sqrt(pca.values[m])), 4)),
                cut_short,
            )
        )
    return written


def _term(number: str, name: str = "") -> Term:
    return Term("−" if number.startswith("−") else "+", number.removeprefix("−"), name)
