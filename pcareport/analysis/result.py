"""`analyze`, and the labelled results that it gives."""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.analysis import checks
from pcareport.analysis.categories import CategoryEffect, category_effect
from pcareport.analysis.components import Components, components_of
from pcareport.analysis.groups import Groups, describe_groups, segment_names, segments_as_groups
from pcareport.analysis.outliers import STATISTICS, ControlLimits, UnusualRow, control_limits_for
from pcareport.analysis.profiles import Profile, ProfileSums, profiles
from pcareport.analysis.rows import Rows, described_categories, stream
from pcareport.analysis.scan import Scan, scan
from pcareport.analysis.subjects import design_effect, subject_codes
from pcareport.data.categories import Category
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.data.values.dates import to_times
from pcareport.errors import DataError
from pcareport.model import frames, preview
from pcareport.model.fit import Fit, fit_table
from pcareport.model.model import Model
from pcareport.model.plan import changes_for
from pcareport.options import Options, build, keywords
from pcareport.stats import adequacy, clusters, distances, ratings, retention, stability
from pcareport.stats.arrays import Indices, Mask, Matrix, Vector, is_constant
from pcareport.stats.eigen import Decomposition, decompose

EXPORTED_INDEXES = ("rownames", "index", "Unnamed: 0")


@keywords(Options)
def analyze(data: Source, **options: Any) -> "Analysis":
    """Fit a model, then read the rows once more for the diagnostics.

    `data` is a path or several, a polars or pandas frame, an Arrow table or a 2-D array.

    Example:
        analysis = pcareport.analyze("wine.csv", group="Cultivar")
        print(analysis.loadings)
    """
    settings = build(Options, options)
    table = open_table(data, settings)
    fit = fit_table(table, settings)
    pca, k, components = fit.model.pca, fit.model.k, components_of(fit.model)
    correlation = pca if pca.standardized else decompose(fit.summary, True, fit.model.variables)
    column = None if fit.roles.group is None else table.names[fit.roles.group]
    groups = describe_groups(column, fit, correlation, components) if column else None
    control, levels = control_limits_for(pca, correlation, k), described_categories(table, fit)
    scanned = scan(table, fit, components, control, groups, levels)
    analysis = Analysis(table, settings, fit, components, control, groups, levels, scanned)
    if column and analysis.repeated:
        return replace(
            analysis, groups=describe_groups(column, fit, correlation, components, analysis.design_effect)
        )
    if not column and scanned.by_segment:
        return replace(analysis, groups=segments_as_groups(scanned.by_segment))
    return analysis


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What `analyze` gives: the model, with its diagnostics as polars frames.

    Results with a value for every row are computed on request, by reading the table again.

    Example:
        analysis = pcareport.analyze("wine.csv")
        print(analysis.eigenvalues, analysis.scores.sort("PC1"))
    """

    table: Table
    options: Options
    fit: Fit
    components: Components
    control: ControlLimits
    groups: Groups | None
    """What colours the map: the group column, or else the segments."""
    category_levels: tuple[Category, ...]
    scan: Scan

    def __repr__(self) -> str:
        return repr(self.model).replace("Model", "Analysis", 1)

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def variables(self) -> tuple[str, ...]:
        return self.model.variables

    @property
    def terms(self) -> tuple[str, ...]:
        """Each variable as it stands in an equation, such as log(pop)."""
        return self.model.preparation.terms

    @property
    def indicators(self) -> int:
        """How many of the last variables are levels of categories."""
        return sum(self.model.pca.levels)

    @cached_property
    def percent(self) -> frozenset[str]:
        """The columns whose values are percentages."""
        return (
            frozenset()
            if self.model.preparation.changes
            else frozenset(self.table.names[p] for p in self.table.percent)
        )

    @property
    def plotted(self) -> int:
        return len(self.components.keys)

    @property
    def repeated(self) -> bool:
        """Whether a label names a subject that has several rows."""
        return self.fit.roles.repeated and self.scan.subjects > 1

    @property
    def time_name(self) -> str | None:
        return self.fit.roles.timeline.columns[0] if self.fit.roles.timeline else None

    @cached_property
    def design_effect(self) -> float:
        if not self.repeated:
            return 1
        sample = self.scan.sample
        return design_effect(
            sample, self.project(sample)[:, : self.model.k], self.rows_used / self.scan.subjects
        )

    @property
    def effective_rows(self) -> int:
        """How many independent rows the table is worth. Every test goes by it."""
        return max(round(self.rows_used / self.design_effect), 3)

    @cached_property
    def categories(self) -> tuple[CategoryEffect, ...]:
        analysed = self.model.preparation.categories
        return tuple(
            category_effect(one.name, one in analysed, one.shown, sums, self.design_effect)
            for one, sums in zip(self.category_levels, self.scan.by_category, strict=True)
        )

    @cached_property
    def group_profiles(self) -> tuple[Profile, ...]:
        if not (self.groups and self.scan.group_sums):
            return ()
        codes = self.groups.codes(self.scan.sample.texts["group"])
        return self._profiles(self.groups.levels, self.groups.column, self.scan.group_sums, codes)

    @cached_property
    def segments(self) -> tuple[Profile, ...]:
        """The largest first; none where they were not asked for, or `auto` found none."""
        if not self.scan.segment_sums:
            return ()
        names = segment_names(len(self.scan.by_segment))
        return self._profiles(names, None, self.scan.segment_sums, self.scan.sample.codes[:, -1])

    @cached_property
    def segments_stand_apart(self) -> bool:
        centres = self.model.centres
        if centres is None or self.options.segments == "auto":
            return centres is not None
        return clusters.stand_apart(self.principal_scores(self.scan.sample)[:, : self.model.k], centres)

    @cached_property
    def trend(self) -> preview.SharedTrend | None:
        """Where PC1 is a trend over time, which hides how the variables move."""
        changes = changes_for(self.table, self.fit.roles, structs.replace(self.options, transform="none"))
        return preview.find_trend(self.table, self.model.preparation, changes, self.model.pca.standardized)

    @cached_property
    def skew(self) -> preview.Skew | None:
        """Where logarithms would give other leading components."""
        return preview.find_skew(self.table, self.model.preparation, self.model.pca.standardized)

    @cached_property
    def off_scale(self) -> int:
        """On how many of a survey's items the highest code does not continue the scale."""
        if not (scale := self.fit.roles.rating_scale):
            return 0
        return int(ratings.off_scale(self.table.head(self.fit.roles.variables).values, scale[1]).sum())

    @property
    def label_name(self) -> str | None:
        """The label column's own header, unless it has none or just one that an export gave it."""
        if self.model.label in EXPORTED_INDEXES:
            return None
        return None if self.fit.roles.label in self.table.unnamed else self.model.label

    @property
    def rows_used(self) -> int:
        return self.model.rows_used

    @property
    def filled(self) -> dict[str, int]:
        """How many blanks were filled in each column that had any, the most first."""
        counts = np.broadcast_to(self.fit.accumulated.filled, len(self.variables))
        return self.model.preparation.blanks_by_source(counts)

    @property
    def log(self) -> ReadLog:
        """How the source was read."""
        return self.fit.accumulated.log

    @property
    def selection(self) -> retention.Selection:
        return self.model.selection

    @property
    def eigenvalues(self) -> pl.DataFrame:
        return self.model.eigenvalues

    @property
    def eigenvectors(self) -> pl.DataFrame:
        return self.model.eigenvectors

    @property
    def loadings(self) -> pl.DataFrame:
        return self.model.loadings

    @property
    def rotated_loadings(self) -> pl.DataFrame | None:
        return self.model.rotated_loadings

    @property
    def excluded_columns(self) -> pl.DataFrame:
        listed = [(self.table.names[p], reason) for p, reason in self.fit.roles.excluded.items()]
        return pl.DataFrame(listed, {"name": pl.String, "reason": pl.String}, orient="row")

    @property
    def summary(self) -> pl.DataFrame:
        """In original units."""
        (mean, sd) = self.scan.units
        low = self.original(self.scan.minimum)
        high = self.original(self.scan.maximum)
        columns = {
            "mean": mean,
            "sd": sd,
            "minimum": low,
            "maximum": high,
            "missing": self.fit.accumulated.blanks,
        }
        return frames.labelled(pl.Series("variable", self.variables), columns)

    @property
    def correlation(self) -> pl.DataFrame:
        return self._square(self.correlations())

    @property
    def covariance(self) -> pl.DataFrame:
        return self._square(self.fit.summary.covariance())

    @property
    def cos2(self) -> pl.DataFrame:
        """The share of each variable's variance that each component holds."""
        return frames.by_variable(self.variables, self.model.pca.loadings(self.model.k) ** 2)

    @property
    def contributions(self) -> pl.DataFrame:
        """The share of each component that each variable supplies, in percent."""
        return frames.by_variable(self.variables, 100 * self.model.pca.vectors[:, : self.model.k] ** 2)

    @property
    def communalities(self) -> pl.DataFrame:
        held = (self.model.pca.loadings(self.model.k) ** 2).sum(axis=1)
        return pl.DataFrame({"variable": self.variables, "communality": np.minimum(held, 1)})

    @property
    def equations(self) -> pl.DataFrame:
        """Coefficients of the `terms`, unstandardized. The last row, with no variable, is the intercept."""
        pca = self.model.pca
        slopes = pca.vectors[:, : self.model.k] / pca.scale[:, None]
        return frames.by_variable([*self.terms, None], np.vstack([slopes, -pca.mean @ slopes]))

    @cached_property
    def supplementary(self) -> pl.DataFrame:
        """Correlations with the components; null for a column that does not vary."""
        found = np.full((len(self.scan.supplementary), 2, self.plotted), np.nan)
        for row, summary in zip(found, self.scan.supplementary, strict=True):
            if summary.count > 2 and not is_constant(summary.sd, summary.mean).any():
                covariance = summary.covariance()
                for index, turn in enumerate((np.eye(self.plotted), self.components.turn)):
                    spreads = np.sqrt(np.diag(turn.T @ covariance[:-1, :-1] @ turn))
                    row[index] = covariance[-1, :-1] @ turn / summary.sd[-1] / spreads
        table = frames.by_variable([self.table.names[p] for p in self.fit.roles.supplementary], found[:, 0])
        return table.with_columns(frames.labelled(None, frames.named(self.components.keys, found[:, 1])))

    @cached_property
    def scores(self) -> pl.DataFrame:
        """For each analysed row: its label, PC1...PCk, t2 and spe, then any rotated scores and segment."""
        return pl.concat(self.score(rows) for _, rows in stream(self.table, self.fit))

    def score_batches(self) -> Iterator[pl.DataFrame]:
        """`scores` a batch at a time, with a blank row for each one that was left out."""
        for block, used in stream(self.table, self.fit):
            columns = self.model.score_columns(used.values, fitted=True)
            if len(used) < len(block):
                for key, values in columns.items():
                    columns[key] = np.full(len(block), np.nan)
                    columns[key][used.positions - block.positions[0]] = values
            yield self._labelled(block, columns)

    @cached_property
    def row_diagnostics(self) -> pl.DataFrame:
        """For each analysed row: its distances, and its cos² and contribution (%) on each kept component."""
        return pl.concat(self.diagnose(rows) for _, rows in stream(self.table, self.fit))

    @cached_property
    def group_distances(self) -> pl.DataFrame | None:
        """For each analysed row: its squared Mahalanobis distance to each group, and the nearest."""
        if self.groups is None or not self.groups.own_whitening:
            return None
        return pl.concat(self.locate(rows, self.groups) for _, rows in stream(self.table, self.fit))

    @cached_property
    def unusual(self) -> tuple[UnusualRow, ...]:
        """The most unusual rows, worst first. `scan.unusual_count` says how many there are in all."""
        rows, low, high = self.scan.unusual, self.scan.minimum, self.scan.maximum
        return tuple(
            self.control.explain(*row, low, high)
            for row in zip(rows.labels, rows.values, rows.filled, strict=True)
        )

    @cached_property
    def kmo(self) -> adequacy.Kmo | None:
        return adequacy.kmo(self.control.correlation)

    @cached_property
    def bartlett(self) -> adequacy.Bartlett | None:
        return adequacy.bartlett(self.control.correlation, self.effective_rows)

    @cached_property
    def chance(self) -> Vector:
        """The eigenvalues that unrelated columns exceed once in twenty tables."""
        return retention.chance_eigenvalues(self.model.pca, self.model.seed, self.effective_rows)

    @property
    def above_chance(self) -> int:
        return retention.count_above_chance(self.model.pca.values, self.chance)

    @property
    def beats_chance(self) -> Mask:
        """For each component. Unlike `above_chance`, it goes on past a miss."""
        return self.model.pca.values > self.chance

    @cached_property
    def intervals(self) -> stability.Intervals | None:
        model, sample = self.model, self.scan.sample
        subjects = (subject_codes(sample), self.scan.subjects) if self.repeated else (None, 0)
        return stability.bootstrap(
            model.pca, model.pca.standardize(sample.values), model.k, model.seed, *subjects
        )

    @cached_property
    def by_covariance(self) -> Decomposition:
        pca = self.model.pca
        return decompose(self.fit.summary, False, self.variables) if pca.standardized else pca

    @cached_property
    def power(self) -> list[checks.PowerCheck]:
        return checks.check_by_power(self.fit, self.plotted)

    @cached_property
    def checks(self) -> list[checks.Check]:
        return checks.run_checks(self.fit, self.scan, self.power)

    def correlations(self, among: Indices | slice = slice(None)) -> Matrix:
        sd = self.model.pca.sd[among]
        return np.clip(self.fit.summary.covariance(among) / np.outer(sd, sd), -1, 1)

    def original(self, values: Matrix) -> Matrix:
        """Analysed values in their own units."""
        return self.model.preparation.original(values)

    def times(self, rows: Rows) -> Vector | None:
        """As years with their fractions, where the rows are dated."""
        if timeline := self.fit.roles.timeline:
            with suppress(DataError):  # a mistyped date must not cost the report
                return timeline.years(rows.texts["when"], self.options)
        return None

    def day(self, label: str) -> dt.date | None:
        """The date that a label stands for, where the rows are named by their days."""
        return self._days.get(label)

    @cached_property
    def date_step(self) -> str:
        """Months and years are often written as their first or last days."""
        days = set(filter(None, self._days.values()))
        if len({(day.month, day.day) for day in days}) == 1:
            return "year"
        monthly = days and all(1 in (day.day, (day + dt.timedelta(1)).day) for day in days)
        return "month" if monthly and len({(day.year, day.month) for day in days}) == len(days) else "day"

    @cached_property
    def _days(self) -> dict[str, dt.date]:
        timeline, scan = self.fit.roles.timeline, self.scan
        if timeline and not timeline.per_year and self.time_name == self.model.label:
            kept = (scan.first, scan.sample, scan.unusual, *scan.highest, *scan.lowest)
            cells = pl.concat(rows.texts["when"] for rows in kept)
            with suppress(DataError):
                clock = to_times(cells, self.options, "")[0]
                if (clock == clock.dt.truncate("1d")).all():
                    return dict(zip(cells, clock.dt.date(), strict=True))
        return {}

    def principal_scores(self, rows: Rows) -> Matrix:
        pca = self.model.pca
        return distances.project(pca.standardize(rows.values), pca.vectors[:, : self.plotted])

    def project(self, rows: Rows) -> Matrix:
        """Scores on the reported components."""
        return self.principal_scores(rows) @ self.components.turn

    def diagnose(self, rows: Rows) -> pl.DataFrame:
        pca, k = self.model.pca, self.model.k
        analysed, scores = pca.standardize(rows.values), self.principal_scores(rows)[:, :k]
        measured = self.control.measure(rows.values, analysed, scores)
        lengths = distances.squared_lengths(analysed)[:, None]
        cos2 = scores**2 / np.where(lengths > 0, lengths, np.nan)
        contributions = 100 * scores**2 / (pca.values[:k] * (pca.count - 1))
        columns = (
            {**{name: measured[name] for name in STATISTICS}, "unusual": self.control.excess(measured) > 1}
            | frames.named(frames.component_keys(k, "cos2_PC"), cos2)
            | frames.named(frames.component_keys(k, "contribution_PC"), contributions)
        )
        return self._labelled(rows, columns)

    def locate(self, rows: Rows, groups: Groups) -> pl.DataFrame:
        squared = groups.distances(rows.values)
        nearest = pl.Series(groups.levels).gather(np.nan_to_num(squared, nan=np.inf).argmin(axis=1))
        # A row whose own group has no distance would always seem to belong elsewhere.
        own = groups.codes(rows.texts["group"])
        nearest = nearest.scatter(np.flatnonzero(~np.isin(own, [-1, *groups.own_whitening])), None)
        columns = frames.named([f"d2_{level}" for level in groups.levels], squared)
        return self._labelled(rows, {"own": rows.texts["group"], "nearest": nearest} | columns)

    def score(self, rows: Rows) -> pl.DataFrame:
        return self._labelled(rows, self.model.score_columns(rows.values, fitted=True))

    def _labelled(self, rows: Rows, columns: dict[str, Any]) -> pl.DataFrame:
        label = self.model.label
        if self.fit.roles.repeated and self.time_name:
            columns = {frames.unused_name(self.time_name, columns): rows.texts["when"]} | columns
        labels = pl.Series("row", rows.positions + 1) if label is None else rows.subjects.alias(label)
        return frames.scored(labels, columns)

    def _profiles(
        self, names: Sequence[str], column: str | None, sums: ProfileSums, codes: Indices
    ) -> tuple[Profile, ...]:
        sample, measurements = self.scan.sample, self.model.preparation.measurements
        scores = self.principal_scores(sample)[:, : self.model.k]
        return profiles(names, column, sums, measurements, self.scan.units, (sample, codes, scores))

    def _square(self, values: Matrix) -> pl.DataFrame:
        return frames.labelled(pl.Series("variable", self.variables), frames.named(self.variables, values))
