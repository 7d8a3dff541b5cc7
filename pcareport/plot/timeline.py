"""The scores of dated rows over time."""

from datetime import date, timedelta
from functools import cached_property

import numpy as np

from pcareport.findings.captions import Companion
from pcareport.plot.base import Plots
from pcareport.plot.canvas import FULL, INK, RULE, Plot, series
from pcareport.plot.scale import EVEN, Span, Ticks, padded, roomy_scale, round_ticks
from pcareport.plot.variables import COMPONENT_LINES
from pcareport.stats.arrays import Indices, Matrix, Vector
from pcareport.stats.levels import level_sums

FEWEST_TIMES = 4
MOST_POINTS, MOST_MEANS, ROWS_PER_MEAN = 1500, 60, 15
MOST_SUBJECT_POINTS = 2500
# No line is drawn over a gap of so many usual steps.
LONG_GAP = 8


class TimePlots(Plots):
    @cached_property
    def _times(self) -> Vector | None:
        times = self.analysis.times(self._rows)
        return (
            times if times is not None and len(np.unique(times[np.isfinite(times)])) >= FEWEST_TIMES else None
        )

    @property
    def timeline_kind(self) -> Companion | None:
        """One line through the rows, a line for each subject, or means where rows share their dates."""
        if self._times is None:
            return None
        if self.analysis.repeated:
            whole = len(self._rows) == self.analysis.rows_used
            return "subjects" if whole and len(self._rows) <= MOST_SUBJECT_POINTS else "means"
        return "series" if 0.9 * len(self._times) < len(np.unique(self._times)) <= MOST_POINTS else "means"

    def timeline(self, width: float = FULL, height: float = 230) -> Plot:
        timeline = self.analysis.fit.roles.timeline
        assert timeline and self._times is not None
        # The extreme rows that join a sample would pull its means about.
        drawn = np.isin(self._rows.positions, self.analysis.scan.sample.positions)
        dated = np.flatnonzero(np.isfinite(self._times) & drawn)
        times, scores, kind = self._times[dated], self._scores[dated], self.timeline_kind
        count = 1 if kind == "subjects" else min(scores.shape[1], 2)
        most = MOST_POINTS
        if kind != "series":
            most = min(
                MOST_MEANS, max(len(times) // (1 if kind == "subjects" else ROWS_PER_MEAN), FEWEST_TIMES)
            )
        level = self._like_for_like(dated) if kind == "subjects" else scores
        moments, means = _means(times, level[:, :count], most)
        steps = np.diff(moments)
        gaps = np.flatnonzero((steps > LONG_GAP * np.median(steps)) & (steps > np.ptp(moments) / 20)) + 1
        moments, means = (np.insert(each, gaps, np.nan, axis=0) for each in (moments, means))
        broken = np.isnan(np.pad(moments, 1, constant_values=np.nan))
        alone = broken[:-2] & broken[2:] & ~broken[1:-1]
        keys = [found.key for found in self.findings.components[:count]]
        legend = list(zip(keys, COMPONENT_LINES, strict=False))
        title, shown = self.translate("column.score"), means
        if kind == "subjects":
            legend = [(self.translate("plot.like_for_like"), COMPONENT_LINES[0])]
            title = keys[0]
            shown = scores[:, 0]
        scale = roomy_scale(shown) if kind == "subjects" else EVEN
        span = padded(times, 0.03)
        plot = Plot(
            self.fonts,
            (width, height),
            (self.translate.short_name(" / ".join(timeline.columns)), title),
            (span, padded(np.append(shown, 0), 0.06, scale)),
            legend,
            self._time_ticks(span, width - 40),
            scales=(EVEN, scale),
            name="over-time",
        )
        plot.rule(y=0)
        if kind == "subjects":
            subjects = self._rows.subjects.rank("dense").fill_null(0).to_numpy()[dated]
            # Where subjects move between the groups, as between years, their lines take no group's colour.
            entries = self._entries[dated]
            if len(np.unique([subjects, entries], axis=1).T) > len(np.unique(subjects)):
                entries = np.full(len(dated), len(self._coloured))
            for entry in range(len(self._coloured) + 1):
                own = np.flatnonzero(entries == entry)
                own = own[np.lexsort((times[own], subjects[own]))]
                points = np.column_stack([times[own], scores[own, 0]])
                breaks = np.flatnonzero(subjects[own][1:] != subjects[own][:-1]) + 1
                colour = series(entry)["color"] if entry < len(self._coloured) else RULE
                plot.line(np.insert(points, breaks, np.nan, axis=0), color=colour, linewidth=0.45, alpha=0.7)
            plot.line(np.column_stack([moments, means]), color=INK, linewidth=1.8)
            return plot
        for column, style in reversed(list(zip(means.T, COMPONENT_LINES, strict=False))):
            points = np.column_stack([moments, column])
            plot.points(points[alone], color=style["color"], markersize=3)
            plot.line(points, linewidth=1.1 if len(moments) < 100 else 0.7, **style)
        return plot

    def _like_for_like(self, rows: Indices) -> Matrix:
        """Each subject's scores about the common mean, so that who happens to be present moves no line."""
        scores = self._scores[rows]
        subjects = self._rows.subjects.rank("dense").fill_null(0).to_numpy()[rows].astype(np.intp)
        counts, sums = level_sums(subjects, scores, int(subjects.max()) + 1)
        if np.median(counts[subjects]) < FEWEST_TIMES:
            return scores  # too few rows of each to tell a subject's level from its time's
        return np.asarray(scores - sums[subjects] / counts[subjects, None] + scores.mean(axis=0))

    def _time_ticks(self, span: Span, length: float) -> Ticks:
        """Years, months or days, whichever gives a few."""
        years, most = span[1] - span[0], max(int(length / 46), 2)
        if years > 2.5 or not 2 < span[0] < 9990:
            return [(year, f"{year:.0f}") for year, _ in round_ticks(span, length, whole=True)]
        if years > 0.25:
            step = next(months for months in (1, 2, 3, 6, 12, 24) if 12 * years / months <= most)
            months = range(int(np.ceil(12 * span[0] / step)) * step, int(12 * span[1]) + 1, step)
            return [(m / 12, self.translate.value(date(m // 12, m % 12 + 1, 1), "tick")) for m in months]
        start = date(int(span[0]), 1, 1)
        per_year = (date(start.year + 1, 1, 1) - start).days
        first, last = ((end - start.year) * per_year for end in span)
        days = range(int(np.ceil(first)), int(last) + 1, int(np.ceil((last - first) / most)))
        return [
            (start.year + day / per_year, self.translate.value(start + timedelta(day), "day")) for day in days
        ]


def _means(times: Vector, scores: Matrix, most: int) -> tuple[Vector, Matrix]:
    """At each time, or in `most` equal periods if there are more."""
    distinct, places = np.unique(times, return_inverse=True)
    if len(distinct) > most:
        periods = np.minimum((times - distinct[0]) / np.ptp(distinct) * most, most - 1).astype(int)
        places = np.unique(periods, return_inverse=True)[1]
    counts = np.bincount(places)
    means = [np.bincount(places, column) / counts for column in (times, *scores.T)]
    # A mean of a few stray rows would look like a turn of the whole.
    enough = counts > np.median(counts) / 10
    return means[0][enough], np.column_stack(means[1:])[enough]
