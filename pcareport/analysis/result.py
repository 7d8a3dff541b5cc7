"""`analyze`, and the labelled results that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from pcareport.analysis import checks
from pcareport.analysis.groups import Groups, describe_groups
from pcareport.analysis.outliers import ControlLimits, UnusualRow, control_limits_for
from pcareport.analysis.rows import Rows, stream
from pcareport.analysis.scan import Scan, scan
from pcareport.data.read_log import ReadLog
from pcareport.data.roles import assign_roles
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.model import frames
from pcareport.model.fit import Fit, fit_table
from pcareport.model.model import Model
from pcareport.options import Options, build, keywords
from pcareport.stats import adequacy, distances, retention, stability
from pcareport.stats.arrays import Indices, Matrix, Vector, is_constant
from pcareport.stats.eigen import Decomposition, decompose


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
    fit = fit_table(table, assign_roles(table, settings), settings)
    pca, k = fit.model.pca, fit.model.k
    correlation = pca if pca.standardized else decompose(fit.summary, True, fit.model.variables)
    plotted = min(max(k, 2), pca.rank)
    group = fit.roles.group
    groups = None if group is None else describe_groups(table.names[group], fit, correlation, plotted)
    control = control_limits_for(pca, correlation, k)
    return Analysis(
        table, settings, fit, plotted, control, groups, scan(table, fit, plotted, control, groups)
    )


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
    plotted: int
    """The kept components, and the second even if only one is kept: a plot needs two axes."""
    control: ControlLimits
    groups: Groups | None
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
    def label_name(self) -> str | None:
        """The label column's own header, if it has one."""
        return None if self.fit.roles.label in self.table.unnamed else self.model.label

    @property
    def rows_used(self) -> int:
        return self.model.rows_used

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
        return self.model.scaling.with_columns(
            minimum=self.scan.minimum, maximum=self.scan.maximum, missing=self.fit.accumulated.blanks
        )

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
        """Coefficients in original units. The last row, with no variable, is the intercept."""
        pca = self.model.pca
        slopes = pca.vectors[:, : self.model.k] / pca.scale[:, None]
        return frames.by_variable([*self.variables, None], np.vstack([slopes, -pca.mean @ slopes]))

    @cached_property
    def supplementary(self) -> pl.DataFrame:
        """Correlations with the components; null for a column that does not vary."""
        found = np.full((len(self.scan.supplementary), self.plotted), np.nan)
        for row, summary in zip(found, self.scan.supplementary, strict=True):
            if summary.count > 2 and not is_constant(summary.sd, summary.mean).any():
                row[:] = summary.covariance()[-1, :-1] / summary.sd[-1] / summary.sd[:-1]
        return frames.by_variable([self.table.names[p] for p in self.fit.roles.supplementary], found)

    @cached_property
    def scores(self) -> pl.DataFrame:
        """For each analysed row: its label, PC1...PCk, t2 and spe, then any rotated scores."""
        return pl.concat(self.score(rows) for _, rows in stream(self.table, self.fit))

    def score_batches(self) -> Iterator[pl.DataFrame]:
        """`scores` a batch at a time, with a blank row for each one that was left out."""
        for block, used in stream(self.table, self.fit):
            columns = self._score_columns(used)
            if len(used) < len(block):
                for key, values in columns.items():
                    columns[key] = np.full(len(block), np.nan)
                    columns[key][used.positions - block.positions[0]] = values
            yield frames.labelled(self._labels(block), columns)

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
            self.control.explain(*pair, low, high) for pair in zip(rows.labels, rows.values, strict=True)
        )

    @cached_property
    def kmo(self) -> adequacy.Kmo | None:
        return adequacy.kmo(self.control.correlation)

    @cached_property
    def bartlett(self) -> adequacy.Bartlett | None:
        return adequacy.bartlett(self.control.correlation)

    @cached_property
    def chance(self) -> Vector:
        """The eigenvalues that unrelated columns exceed once in twenty tables."""
        return retention.chance_eigenvalues(self.model.pca, self.model.seed)

    @property
    def above_chance(self) -> int:
        return retention.count_above_chance(self.model.pca.values, self.chance)

    @cached_property
    def intervals(self) -> stability.Intervals | None:
        pca = self.model.pca
        return stability.bootstrap(
            pca, pca.standardize(self.scan.sample.values), self.model.k, self.model.seed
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

    def project(self, rows: Rows) -> Matrix:
        """Scores on the plotted components."""
        pca = self.model.pca
        return distances.project(pca.standardize(rows.values), pca.vectors[:, : self.plotted])

    def diagnose(self, rows: Rows) -> pl.DataFrame:
        pca, k = self.model.pca, self.model.k
        analysed, scores = pca.standardize(rows.values), self.project(rows)[:, :k]
        measured = self.control.measure(rows.values, analysed, scores)
        lengths = distances.squared_lengths(analysed)[:, None]
        cos2 = scores**2 / np.where(lengths > 0, lengths, np.nan)
        contributions = 100 * scores**2 / (pca.values[:k] * (pca.count - 1))
        columns = (
            {**measured, "unusual": self.control.excess(measured) > 1}
            | frames.named(frames.component_keys(k, "cos2_PC"), cos2)
            | frames.named(frames.component_keys(k, "contribution_PC"), contributions)
        )
        return frames.labelled(self._labels(rows), columns)

    def locate(self, rows: Rows, groups: Groups) -> pl.DataFrame:
        squared = groups.distances(rows.values)
        nearest = pl.Series(groups.levels).gather(np.nan_to_num(squared, nan=np.inf).argmin(axis=1))
        # A row whose own group has no distance would always seem to belong elsewhere.
        own = groups.codes(rows.texts["group"])
        nearest = nearest.scatter(np.flatnonzero(~np.isin(own, [-1, *groups.own_whitening])), None)
        columns = frames.named([f"d2_{level}" for level in groups.levels], squared)
        return frames.labelled(self._labels(rows), {"own": rows.texts["group"], "nearest": nearest} | columns)

    def score(self, rows: Rows) -> pl.DataFrame:
        return frames.labelled(self._labels(rows), self._score_columns(rows))

    def _score_columns(self, rows: Rows) -> dict[str, Any]:
        return self.model.score_columns(rows.values, fitted=True)

    def _labels(self, rows: Rows) -> pl.Series:
        label = self.model.label
        return pl.Series("row", rows.positions + 1) if label is None else rows.texts["label"].alias(label)

    def _square(self, values: Matrix) -> pl.DataFrame:
        return frames.labelled(pl.Series("variable", self.variables), frames.named(self.variables, values))
