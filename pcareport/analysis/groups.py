"""The groups of an analysis: where they lie, whether they differ, and how far a row is from each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.analysis.components import Components
from pcareport.data.categories import level_codes, natural_order, real_levels
from pcareport.model.fit import Fit
from pcareport.stats import groups
from pcareport.stats.arrays import Indices, Matrix
from pcareport.stats.eigen import Decomposition
from pcareport.stats.groups import Cloud, Wilks
from pcareport.stats.moments import Summary


@dataclass(frozen=True)
class Groups:
    column: str | None
    """None where the groups are segments, which differ by construction and so are not tested."""
    levels: tuple[str, ...]
    means: Matrix
    """Of each group (row), as analysed."""
    on_scores: tuple[Cloud, ...]
    wilks: Wilks | None
    """On all variables."""
    wilks_on_scores: Wilks | None
    """On the kept components, which needs fewer rows."""
    own_whitening: dict[int, Matrix]
    """By position in `levels`, for the groups that are large and varied enough to have one."""
    rows_needed: int

    def codes(self, keys: pl.Series) -> Indices:
        """Each key's position in `levels`; -1 for a row without a group."""
        return level_codes(keys, self.levels)

    def distances(self, values: Matrix) -> Matrix:
        """Squared Mahalanobis distance to each group, by its own covariance; NaN if it has none."""
        squared = np.full((len(values), len(self.levels)), np.nan, order="F")
        for code, whitening in self.own_whitening.items():
            squared[:, code] = groups.mahalanobis_squared(values, self.means[code], whitening)
        return squared


def describe_groups(
    column: str, fit: Fit, correlation: Decomposition, components: Components, design_effect: float = 1
) -> Groups | None:
    members = {
        key: summary for key, summary in fit.accumulated.by_group.items() if key is not None and summary.count
    }
    levels = tuple(sorted(real_levels(members), key=natural_order))
    if len(levels) < 2:
        return None
    summaries = [members[level] for level in levels]
    pca, k = fit.model.pca, fit.model.k

    def clouds(basis: Matrix) -> list[Cloud]:
        return [_cloud(summary, pca, basis) for summary in summaries]

    # A group that helped to shape the components differs on them by construction.
    tested = fit.roles.group not in fit.roles.analysed_categories
    # In whitened coordinates up to the rank, collinear columns and mixed units do no harm.
    whitening = correlation.whitening()
    whitened = clouds(whitening) if tested and correlation.rank + 2 <= pca.count else []
    own = {code: groups.own_whitening(cloud) for code, cloud in enumerate(whitened) if not pca.levels}
    return Groups(
        column,
        levels,
        np.array([summary.mean for summary in summaries]),
        tuple(clouds(pca.vectors[:, : len(components.keys)] / pca.scale[:, None] @ components.turn)),
        groups.wilks(whitened, design_effect) if whitened else None,
        groups.wilks(clouds(pca.whitening()[:, :k]), design_effect) if tested else None,
        {code: whitening @ inner for code, inner in own.items() if inner is not None},
        correlation.rank + 2,
    )


def segments_as_groups(scores: Sequence[Summary]) -> Groups:
    """From each segment's scores."""
    clouds = tuple(
        Cloud(one.count, one.mean, one.covariance() if one.count > 1 else np.diag(0 * one.mean))
        for one in scores
    )
    return Groups(None, segment_names(len(scores)), np.empty((len(scores), 0)), clouds, None, None, {}, 0)


def segment_names(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def _cloud(summary: Summary, pca: Decomposition, basis: Matrix) -> Cloud:
    width = basis.shape[1]
    covariance = basis.T @ summary.covariance_times(basis) if summary.count > 1 else np.zeros((width, width))
    return Cloud(summary.count, (summary.mean - pca.mean) @ basis, covariance)
