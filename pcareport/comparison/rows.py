"""Whether one label departed from its own history, once the shifts that it shares are taken out."""

import numpy as np
from scipy import special

from pcareport.comparison.layers import Layers, precision
from pcareport.comparison.panel import Evidence, Known, Panel
from pcareport.comparison.robust import (
    count,
    mean,
    only,
    ratio,
    shared_variance,
    spread,
    stacked,
    tail_chance,
    total,
    zeroed,
)
from pcareport.comparison.series import roughness, stickiness
from pcareport.comparison.shifts import UNEVEN, VISIBLE, Shifts, clear_gap, without_bystanders
from pcareport.stats.arrays import Matrix

SMALLEST_GROUP = 5
FEWEST_FOR_SPREAD = 5
FEWEST_OWN_WEEKS = 3
FEWEST_ROWS_SEEN = 8
FOLDS = 5
MOST_REFERENCE_ROWS = 20_000
# A label's other variables show how restless its week was, against a prior of this weight.
CALM_PRIOR = 8
FILL_SWEEPS = 8
# Of a variable that drifts, only so many weeks count as usual.
RECENT_WEEKS = 3


def judge_rows(panel: Panel, layers: Layers, shifts: Shifts, known: Known) -> Evidence:
    residuals, shared = _residuals(panel, layers, shifts)
    tame = np.abs(residuals[:-1]) <= layers.limit * 1.1
    calm = only(residuals[:-1], tame | ~tame.any(axis=0))
    weeks = count(calm)
    gaps = residuals - mean(calm)
    # Each baseline week as it would have looked from the others, with the variance of one week.
    held_out = gaps * np.sqrt(weeks / (weeks + 1))
    inside = np.isfinite(calm)
    held_out[:-1] = np.where(inside, gaps[:-1] * np.sqrt(ratio(weeks, weeks - 1)), held_out[:-1])

    variances = _variances(calm, only(held_out[:-1], inside), held_out[-1], layers)
    variances[-1] += (UNEVEN * shared) ** 2
    z = only(held_out / np.sqrt(variances), weeks >= min(len(calm), FEWEST_OWN_WEEKS))
    z /= _restlessness(z)[:, None]
    chance = np.ones(z.shape[1:])
    reference = z[:-1] if len(calm) > 1 else z[-1:]
    if np.isfinite(reference).any(axis=2).sum() >= FEWEST_ROWS_SEEN * min(len(calm), 2):
        chance = _chances(only(z[-1], known.direction != np.sign(z[-1])), reference)
    else:
        z[-1] = np.nan
    recent = np.cumsum(inside[::-1], axis=0)[::-1] <= RECENT_WEEKS
    usual = inside & np.where(shifts.overall.drifting, recent, shifts.overall.usual_weeks)
    usual |= inside & ~usual.any(axis=0)
    found = Evidence(gaps, z[-1], chance, usual, np.zeros(chance.shape, bool), shared)
    own = found.gap + shared - clear_gap(shifts.overall) + shifts.overall.gap
    return without_bystanders(found, own, shifts.overall)


def _residuals(panel: Panel, layers: Layers, shifts: Shifts) -> tuple[Matrix, Matrix]:
    """Each deviation less the mean of its peers', and the clear shift that this week's peers share."""
    common, everyone = (part[:, None] for part in layers.common(~shifts.apart))
    own_group = (np.bincount(panel.group_of, minlength=len(shifts.apart)) >= SMALLEST_GROUP) | shifts.apart
    shift = np.where(own_group[:, None], layers.shifts, common)[:, panel.group_of]
    peers = np.where(own_group[:, None], layers.counts, everyone)[:, panel.group_of]
    residuals = (layers.deviations - shift) * np.where(layers.steady, ratio(peers, peers - 1), 1)
    shared = np.zeros(layers.shifts.shape[1:]) + clear_gap(shifts.overall)
    shared[:-1] += zeroed(shifts.groups.gap) * shifts.apart[:-1, None]
    return residuals, shared[panel.group_of]


def _variances(calm: Matrix, held_out: Matrix, current: Matrix, layers: Layers) -> Matrix:
    """Each cell's variance from its label's other weeks, drawn toward that of all labels."""
    if len(calm) == 1:
        return np.broadcast_to(np.fmax(spread(current), layers.floor) ** 2, (2, *current.shape)).copy()
    degrees = np.maximum(count(calm) - 1, 0)
    squares = total((calm - mean(calm)) ** 2)
    own = np.maximum(ratio(squares, degrees), layers.floor**2)
    shared, worth = shared_variance(own, degrees)
    left_out = np.concatenate([held_out**2, current[None] * np.nan])
    squares, degrees = np.maximum(squares - zeroed(left_out), 0), degrees - np.isfinite(left_out)
    variances = ratio(worth * shared + squares, worth + degrees)
    # A label that is plainly more restless than the rest, or has a trend of its own, is not drawn in.
    plainly = special.chdtri(np.arange(1, len(calm) + 1), 0.01)[np.maximum(degrees - 1, 0).astype(int)]
    variances = np.maximum(variances, squares / plainly)
    if len(calm) > FEWEST_OWN_WEEKS:
        variances[-1] *= stickiness(mean(roughness(calm, own)))
    return np.asarray(np.maximum(variances, layers.floor**2))


def _restlessness(z: Matrix) -> Matrix:
    """The scatter of each week and variable where it is plainly more than usual, as in a holiday; else 1."""
    labels, scatter = count(z, 1), spread(z, 1)
    plain = (labels >= FEWEST_FOR_SPREAD) & ((scatter - 1) * labels > 3.5 * np.sqrt(labels) + 8)
    return np.where(plain, scatter, 1)


def _chances(current: Matrix, reference: Matrix) -> Matrix:
    """Two tests share the budget: one variable against the label's others, and all of them at once."""
    labels, width = current.shape
    reference = reference[:: 1 + reference[..., 0].size // MOST_REFERENCE_ROWS]
    cube = np.concatenate([reference, current[None]])
    # Distances are measured by the correlations of other labels, so that baseline rows get no advantage.
    folds = [slice(start, None, FOLDS) for start in range(min(FOLDS, labels))]
    samples = [np.clip(zeroed(stacked(reference[:, fold])), -4, 4) for fold in folds]
    products = [sample.T @ sample for sample in samples]
    rows = [int(sample.any(axis=1).sum()) for sample in samples]
    single, joint = np.empty(cube.shape), np.empty(cube.shape[:2])
    for fold, product, size in zip(folds, products, rows, strict=True):
        inverse = precision(np.sum(products, axis=0) - product, sum(rows) - size)
        single[:, fold], joint[:, fold] = _distances(cube[:, fold], inverse)

    judged = np.isfinite(joint[-1])
    visible = np.where(current * np.sign(single[-1]) > VISIBLE, single[-1] ** 2, 0)
    # The baseline's rows helped to set their own scales, which in a small one hides the tail.
    lightest = max(sum(rows) - labels, labels, FEWEST_ROWS_SEEN) / 2
    alone = tail_chance(visible.max(axis=1), single[:-1].ravel() ** 2, 1, lightest) * count(current, (0, 1))
    together = tail_chance(joint[-1], joint[:-1].ravel(), width, lightest) * judged.sum()
    sizes = zeroed(np.abs(current))
    main = np.where(alone <= together, visible.argmax(axis=1), sizes.argmax(axis=1))
    chance = np.ones(current.shape)
    chance[np.arange(labels), main] = np.minimum(np.minimum(alone, together) * (2 if width > 1 else 1), 1)
    return np.where(sizes > VISIBLE, chance, 1)


def _distances(z: Matrix, inverse: Matrix) -> tuple[Matrix, Matrix]:
    """Each variable's surprise given the others, and the row's Mahalanobis distance per variable."""
    blank = np.isnan(z)
    seen, width = count(z, 2), z.shape[2]
    filled = zeroed(z)
    partial = (seen > 0) & (seen < width)
    # Blanks take the values that the rest of their row expects (Gauss-Seidel), and so add no distance.
    rows, holes = filled[partial], blank[partial]
    for column in np.tile(np.flatnonzero(holes.any(axis=0)), FILL_SWEEPS if len(rows) else 0):
        rows[:, column] -= holes[:, column] * (rows @ inverse[column]) / inverse[column, column]
    filled[partial] = rows
    pulls = filled @ inverse
    distance = (pulls * filled).sum(axis=2)
    surprise = pulls / np.sqrt(np.diag(inverse))
    others = np.maximum(distance[..., None] - surprise**2, 0)
    surprise *= np.sqrt((CALM_PRIOR + seen[..., None] - 1) / (CALM_PRIOR + others))
    return only(surprise, ~blank), only((distance + width - seen) / width, seen > 0)
