"""The second pass: everything that needs the rows again, gathered in flat memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis.categories import LevelSums
from pcareport.analysis.components import Components
from pcareport.analysis.groups import Groups
from pcareport.analysis.outliers import ControlLimits
from pcareport.analysis.profiles import ProfileSums
from pcareport.analysis.rows import Rows, TopK, stream
from pcareport.data.categories import Category
from pcareport.data.limits import changed
from pcareport.data.table import Table
from pcareport.model.fit import Fit
from pcareport.stats import distances
from pcareport.stats.arrays import Indices, Matrix, Vector
from pcareport.stats.moments import Moments, Summary, accumulate, merge

SAMPLE_ROWS = 5000
SAMPLE_CELLS = 4_000_000
RANKED_ROWS = 6
END_ROWS = 3
DESCRIBED_COMPONENTS = 8
LISTED_ROWS = 100
MOST_SUBJECTS_COUNTED = 200_000


@dataclass(frozen=True)
class Scan:
    first: Rows
    sample: Rows
    """Every row of a small table, in order; a seeded sample of a large one."""
    highest: tuple[Rows, ...]
    lowest: tuple[Rows, ...]
    """For each leading component, the most extreme row first."""
    minimum: Vector
    maximum: Vector
    units: tuple[Vector, Vector]
    """Each variable's mean and standard deviation in its original unit."""
    measured: Vector
    """The mean of the cells that were not filled in."""
    dropped: tuple[Indices, Vector]
    """Each variable's count and sum, in its original unit, over the rows that were left out."""
    variances: Vector
    """Of the variables as analysed, measured afresh for the checks, as are the next two."""
    scores: Summary
    squared_residuals: float
    supplementary: tuple[Summary, ...]
    """Of the scores with each supplementary column, on the rows that have it."""
    unusual: Rows
    unusual_count: int
    misplaced: Rows
    """Rows that lie nearer another group than their own, the clearest first."""
    nearest_counts: Indices
    """Rows by their own group (down) and their nearest (across)."""
    by_category: tuple[LevelSums, ...]
    """Of the reported components' scores, as is the next."""
    by_segment: tuple[Summary, ...]
    group_sums: ProfileSums | None
    segment_sums: ProfileSums | None
    subjects: int
    """How many different labels there are, where they repeat."""


class _Gatherer:
    def __init__(
        self,
        fit: Fit,
        reported: Components,
        control: ControlLimits,
        groups: Groups | None,
        categories: Sequence[Category],
        first: Rows,
    ) -> None:
        self.model, self.control, self.groups, self.first = fit.model, control, groups, first
        pca, none, components = fit.model.pca, first[np.arange(0)], len(reported.keys)
        self.axes, self.turn = pca.vectors[:, :components], reported.turn if reported.rotated else None
        segments = 0 if fit.model.centres is None else len(fit.model.centres)
        self.by_category = [LevelSums(len(category.shown), components) for category in categories]
        self.by_segment: list[Summary] = [_no_rows(components) for _ in range(segments)]
        self.group_sums = ProfileSums(len(groups.levels), pca.width, categories) if groups else None
        self.segment_sums = ProfileSums(segments, pca.width, categories) if segments else None
        self.centre = fit.model.preparation.original(pca.mean)
        self.unit_sums, self.filled_sums = np.zeros((2, 2, pca.width))
        self.subjects: set[str] = set()
        rng = np.random.default_rng(fit.model.seed)
        size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // pca.width, 500))
        self.sampled = np.sort(rng.choice(pca.count, min(size, pca.count), replace=False))
        self.sample = [none]
        sizes = [RANKED_ROWS] + [END_ROWS] * (min(components, DESCRIBED_COMPONENTS) - 1)
        self.highest, self.lowest = ([TopK(size, none) for size in sizes] for _ in range(2))
        self.unusual, self.misplaced = TopK(LISTED_ROWS, none, floor=1), TopK(LISTED_ROWS, none, floor=0)
        self.minimum, self.maximum = first.values[0].copy(), first.values[0].copy()
        self.sums, self.squares = np.zeros(pca.width), np.zeros(pca.width)
        self.scores: Summary = _no_rows(components)
        self.supplementary: list[Summary] = [_no_rows(components + 1) for _ in fit.roles.supplementary]
        self.nearest_counts = np.zeros((len(groups.levels) if groups else 0,) * 2, np.intp)
        self.squared_residuals, self.unusual_count = 0.0, 0

    def add(self, rows: Rows) -> None:
        seen = self.scores.count
        start, stop = np.searchsorted(self.sampled, [seen, seen + len(rows)])
        if stop > start:
            self.sample.append(rows.detached(self.sampled[start:stop] - seen))
        np.minimum(self.minimum, rows.values.min(axis=0), out=self.minimum)
        np.maximum(self.maximum, rows.values.max(axis=0), out=self.maximum)

        analysed = self.model.pca.standardize(rows.values)
        self.sums += analysed.sum(axis=0)
        self.squares += distances.squared_lengths(analysed.T)
        scores = distances.project(analysed, self.axes)
        self.scores = merge(self.scores, accumulate(scores.T)[0])
        for index, column in enumerate(rows.supplementary.T):
            self.supplementary[index] = merge(self.supplementary[index], accumulate([*scores.T, column])[0])
        reported = scores if self.turn is None else distances.project(scores, self.turn)
        self._add_levels(rows, reported)
        for highest, lowest, column in zip(self.highest, self.lowest, reported.T, strict=False):
            highest.offer(rows, column)
            lowest.offer(rows, -column)

        measured = self.control.measure(rows.values, analysed, scores)
        self.squared_residuals += float(np.nansum(measured["spe"]))
        excess = self.control.excess(measured)
        self.unusual_count += int((excess > 1).sum())
        self.unusual.offer(rows, excess)
        if self.groups and len(self.groups.own_whitening) > 1:
            self._add_nearest(rows, self.groups)

    def _add_levels(self, rows: Rows, scores: Matrix) -> None:
        units = self.model.preparation.original(rows.values)
        if units is not rows.values:
            self.unit_sums += [(units - self.centre).sum(axis=0), ((units - self.centre) ** 2).sum(axis=0)]
        if self.model.preparation.imputer:
            self.filled_sums += [rows.filled.sum(axis=0), (units * rows.filled).sum(axis=0)]
        for sums, codes in zip(self.by_category, rows.codes.T, strict=False):
            sums.add(codes, scores)
        if self.groups and self.group_sums:
            self.group_sums.add(self.groups.codes(rows.texts["group"]), rows, units)
        if self.segment_sums:
            self.segment_sums.add(segments := rows.codes[:, -1], rows, units)
            for code in np.unique(segments):
                self.by_segment[code] = merge(
                    self.by_segment[code], accumulate(scores[segments == code].T)[0]
                )
        if rows.repeated and len(self.subjects) < MOST_SUBJECTS_COUNTED:
            self.subjects.update(rows.subjects.drop_nulls().unique())

    def _add_nearest(self, rows: Rows, groups: Groups) -> None:
        squared: Matrix = np.nan_to_num(groups.distances(rows.values), nan=np.inf, copy=False)
        own, nearest = groups.codes(rows.texts["group"]), squared.argmin(axis=1)
        judged = np.flatnonzero(np.isin(own, list(groups.own_whitening)))
        size = len(groups.levels)
        self.nearest_counts += np.bincount(own[judged] * size + nearest[judged], minlength=size**2).reshape(
            size, -1
        )
        margins = np.zeros(len(rows))
        margins[judged] = squared[judged, own[judged]] - squared[judged, nearest[judged]]
        self.misplaced.offer(rows, margins)

    def result(self, dropped: tuple[Indices, Vector]) -> Scan:
        pca, n = self.model.pca, self.scores.count
        # The stored mean is rounded, which shows in these sums when the data is far from zero.
        drift = self.sums[None] / n
        drift = distances.residuals(pca, drift, drift @ self.axes[:, : self.model.k])
        units, (sums, squares) = (pca.mean, pca.sd), self.unit_sums
        if squares.any():
            units = self.centre + sums / n, np.sqrt((squares - sums**2 / n) / (n - 1))
        filled, sums = self.filled_sums
        return Scan(
            units=units,
            measured=units[0] + (filled * units[0] - sums) / np.maximum(n - filled, 1),
            dropped=dropped,
            by_category=tuple(self.by_category),
            by_segment=tuple(self.by_segment),
            group_sums=self.group_sums,
            segment_sums=self.segment_sums,
            subjects=len(self.subjects),
            first=self.first,
            sample=Rows.joined(self.sample),
            highest=tuple(leaders.rows for leaders in self.highest),
            lowest=tuple(leaders.rows for leaders in self.lowest),
            minimum=self.minimum,
            maximum=self.maximum,
            variances=(self.squares - self.sums**2 / n) / (n - 1),
            scores=self.scores,
            squared_residuals=max(self.squared_residuals - n * float((drift**2).sum()), 0),
            supplementary=tuple(self.supplementary),
            unusual=self.unusual.rows,
            unusual_count=self.unusual_count,
            misplaced=self.misplaced.rows,
            nearest_counts=self.nearest_counts,
        )


def scan(
    table: Table,
    fit: Fit,
    components: Components,
    control: ControlLimits,
    groups: Groups | None,
    categories: Sequence[Category],
) -> Scan:
    gatherer, width = None, fit.model.pca.width
    counts, sums = np.zeros(width, np.intp), np.zeros(width)
    for block, rows in stream(table, fit, categories):
        if len(rows) < len(block):
            lost = fit.model.preparation.original(block.values[~np.isin(block.positions, rows.positions)])
            counts += np.isfinite(lost).sum(axis=0)
            sums += np.where(np.isfinite(lost), lost, 0).sum(axis=0)
        if len(rows):
            gatherer = gatherer or _Gatherer(
                fit, components, control, groups, categories, rows.detached(np.arange(1))
            )
            gatherer.add(rows)
    if gatherer is None or gatherer.scores.count != fit.model.rows_used:
        raise changed(table.source)
    return gatherer.result((counts, sums))


def _no_rows(width: int) -> Moments:
    return Moments(0, np.zeros(width), np.zeros(width), np.zeros((width, width)))
