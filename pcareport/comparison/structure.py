"""Whether the variables move together differently from before."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from pcareport.comparison.robust import count, mean, only, ratio, stacked, zeroed
from pcareport.stats.arrays import Mask, Matrix

FEWEST_ROWS = 10
MOST_ROWS = 1000
# A smaller change of correlation alters nobody's reading of the components.
SMALLEST_CHANGE = 0.3
# The correlations of a variable that drifts, such as the temperature, drift with it.
SMALLEST_SMOOTH_CHANGE = 0.6
CLIP = 3.0
DRAWS_AT_ONCE = 40
MOST_DRAWS = 4000
# The quantile at which the baseline's weeks are set against chance: high, but below a single spike.
RESTLESS, FEWEST_WEEKS = 0.85, 7


@dataclass(frozen=True)
class Correlations:
    now: Matrix
    before: Matrix
    large: Mask
    chance: float
    """Of so large a difference in a quiet week; 1 once it is clear that it is no alarm."""

    def pairs(self, most: int) -> list[tuple[int, int]]:
        """The pairs that changed most, the variable that changed most in all being first in each."""
        change = zeroed(np.abs(self.now - self.before)) * self.large
        first, second = np.triu_indices(len(change), 1)
        largest = np.argsort(-change[first, second], kind="stable")[:most]
        blame = (change**2).sum(axis=1)
        found = [(int(first[at]), int(second[at])) for at in largest]
        return [(a, b) if blame[a] >= blame[b] else (b, a) for a, b in found if self.large[a, b]]


def judge_structure(
    cube: Matrix, labelled: bool, smooth: Mask, level: float, seed: int
) -> Correlations | None:
    """A permutation test: each label's row is drawn from any of its weeks; without labels, any row is."""
    rng = np.random.default_rng(seed)
    if labelled:
        present = count(cube, 2) > 0
        cube = cube[:, present[-1] & present[:-1].any(axis=0)]
    if cube.shape[1] > MOST_ROWS:
        share = MOST_ROWS / max(np.isfinite(cube[-1]).any(axis=1).sum(), MOST_ROWS)
        cube = cube[:, rng.random(cube.shape[1]) < share]
    cube = cube - mean(cube, 1)[:, None]
    cube = np.clip(ratio(cube, np.sqrt(mean(cube**2, 1))[:, None]), -CLIP, CLIP)
    enough = count(cube, 1) >= FEWEST_ROWS
    cube = only(cube, (enough & enough[-1] & enough[:-1].any(axis=0))[:, None])
    if np.isfinite(cube[-1]).any(axis=0).sum() < 2:
        return None
    now, before = _correlation(cube[-1]), _correlation(stacked(cube[:-1]))
    large = np.abs(now - before) >= np.where(
        smooth | smooth[:, None], SMALLEST_SMOOTH_CHANGE, SMALLEST_CHANGE
    )
    if not large.any():
        return Correlations(now, before, large, 1.0)

    pooled = _correlation(stacked(cube))
    present = count(cube, 2) > 0
    weeks = _distance(_correlation(cube[present.any(axis=1)]), pooled)
    choices, pool = np.argsort(~present, axis=0, kind="stable"), cube[present]

    def draw() -> Matrix:
        if labelled:
            rows = np.arange(cube.shape[1])
            picks = (rng.random((DRAWS_AT_ONCE, len(rows))) * present.sum(axis=0)).astype(int)
            return _distance(_correlation(cube[choices[picks, rows], rows]), pooled)
        picks = np.array([rng.choice(len(pool), present[-1].sum(), False) for _ in range(DRAWS_AT_ONCE)])
        return _distance(_correlation(pool[picks]), pooled)

    draws = draw()
    # Where the baseline's own weeks differ by more than chance, this week may differ as much.
    high = np.quantile(weeks[:-1], RESTLESS), max(float(np.quantile(draws, RESTLESS)), 1e-12)
    restless = high[0] / high[1] if len(weeks) > FEWEST_WEEKS else 1
    observed = weeks[-1] / max(restless, 1) * (1 - 1e-9)
    needed = min(ceil(2 / level), MOST_DRAWS)
    while (beaten := int((draws >= observed).sum())) < level * needed - 1 + 1e-9 or not beaten:
        if len(draws) >= needed:
            return Correlations(now, before, large, (beaten + 1) / (len(draws) + 1))
        draws = np.concatenate([draws, draw()])
    return Correlations(now, before, large, 1.0)


def _correlation(rows: Matrix) -> Matrix:
    """Of the last two axes. A blank counts as the mean, and the loss to each pair is made good."""
    known = np.isfinite(rows).astype(float)
    centred = zeroed(rows - mean(rows, -2)[..., None, :])
    covariance = ratio(centred.mT @ centred, known.mT @ known)
    sizes = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    return np.clip(ratio(covariance, sizes[..., None] * sizes[..., None, :]), -1, 1)


def _distance(correlations: Matrix, usual: Matrix) -> Matrix:
    """The largest change among the variables: the squares of its changes in Fisher's z, summed."""
    now, before = (np.arctanh(np.clip(matrix, -0.95, 0.95)) for matrix in (correlations, usual))
    return np.asarray((zeroed(now - before) ** 2).sum(axis=-1).max(axis=-1))
