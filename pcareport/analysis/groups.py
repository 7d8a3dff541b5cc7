"""The groups of an analysis: where they lie, whether they differ, and how far a row is from each."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.model.fit import Fit
from pcareport.stats import groups
from pcareport.stats.arrays import Indices, Matrix
from pcareport.stats.eigen import Decomposition
from pcareport.stats.groups import Cloud, Wilks
from pcareport.stats.moments import Summary


@dataclass(frozen=True)
class Groups:
    column: str
    levels: tuple[str, ...]
    means: Matrix
    """Of each group (row), in original units."""
    on_scores: tuple[Cloud, ...]
    wilks: Wilks | None
    """On all variables."""
    wilks_on_scores: Wilks | None
    """On the kept components, which needs fewer rows."""
    by_component: tuple[Wilks | None, ...]
    """On each component alone, where it is a one-way analysis of variance."""
    own_whitening: dict[int, Matrix]
    """By position in `levels`, for the groups that are large and varied enough to have one."""
    rows_needed: int

    def codes(self, keys: pl.Series) -> Indices:
        """Each key's position in `levels`; -1 for a row without a group."""
        return (
            keys.cast(pl.Enum(self.levels), strict=False)
            .to_physical()
            .cast(pl.Int64)
            .fill_null(-1)
            .to_numpy()
        )

    def distances(self, values: Matrix) -> Matrix:
        """Squared Mahalanobis distance to each group, by its own covariance; NaN if it has none."""
        squared = np.full((len(values), len(self.levels)), np.nan, order="F")
        for code, whitening in self.own_whitening.items():
            squared[:, code] = groups.mahalanobis_squared(values, self.means[code], whitening)
        return squared


def describe_groups(column: str, fit: Fit, correlation: Decomposition, components: int) -> Groups | None:
    members = {
        key: summary for key, summary in fit.accumulated.complete.items() if key is not None and summary.count
    }
    if len(members) < 2:
        return None
    levels = tuple(sorted(members, key=_natural))
    summaries = [members[level] for level in levels]
    pca, k = fit.model.pca, fit.model.k

    def clouds(basis: Matrix) -> list[Cloud]:
        return [_cloud(summary, pca, basis) for summary in summaries]

    # In whitened coordinates up to the rank, collinear columns and mixed units do no harm.
    whitening = correlation.whitening()
    whitened = clouds(whitening) if correlation.rank + 2 <= pca.count else []
    own = {code: groups.own_whitening(cloud) for code, cloud in enumerate(whitened)}
    on_kept = clouds(pca.whitening()[:, :k])
    return Groups(
        column,
        levels,
        np.array([summary.mean for summary in summaries]),
        tuple(clouds(pca.vectors[:, :components] / pca.scale[:, None])),
        groups.wilks(whitened) if whitened else None,
        groups.wilks(on_kept),
        tuple(groups.wilks([cloud.along(index) for cloud in on_kept]) for index in range(k)),
        {code: whitening @ inner for code, inner in own.items() if inner is not None},
        correlation.rank + 2,
    )


def _cloud(summary: Summary, pca: Decomposition, basis: Matrix) -> Cloud:
    width = basis.shape[1]
    covariance = basis.T @ summary.covariance_times(basis) if summary.count > 1 else np.zeros((width, width))
    return Cloud(summary.count, (summary.mean - pca.mean) @ basis, covariance)


def _natural(level: str) -> tuple[int, str]:
    """Group 2 before group 10."""
    return (len(level) if level.isdecimal() else 1000, level)
