import datetime as dt

import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport.plot.drawing import as_drawing
from pcareport.plot.layout import lay_out
from pcareport.plot.ordering import by_similarity


def plots_of(table, **options):
    return pcareport.Report(pcareport.analyze(table, **options))._content.visuals["plots"]


def texts(plot):
    return [one.text for one in as_drawing(plot).letterings]


def test_the_map_shows_what_page_one_names(root):
    report = pcareport.Report(pcareport.analyze(root / "examples/wine.csv"))
    plot = report._content.visuals["plots"].key()
    unusual = [row.label for row in report._content.analysis.unusual[:3]]
    assert {"Cultivar", "Flavanoids", "Nonflavanoid phenols", "Color intensity", *unusual} <= set(texts(plot))
    tips = {label.text: label.point for label in plot.lettering}
    assert tips["Flavanoids"][0] > 0 > tips["Nonflavanoid phenols"][0] and tips["Color intensity"][1] > 0


def test_a_few_far_rows_are_shown_and_leave_room_for_the_rest(themed):
    table = themed(300, 4).with_columns(pl.all() * np.r_[60, 40, np.ones(298)])
    plots = plots_of(table, components=2)
    targets = lay_out(plots.key()).targets
    corner, far_corner = targets.frame.reshape(2, 2)
    assert ((targets.points > corner) & (targets.points < far_corner)).all()
    assert (np.ptp(targets.points[2:], axis=0) > 0.3 * (far_corner - corner)).all()
    assert "guide.compressed" in [note.code for note in plots.key_caption]
    assert "guide.compressed" not in [note.code for note in plots_of(themed(300, 4)).key_caption]


def test_a_group_of_two_has_no_ellipse_and_no_centre(themed):
    table = themed(42, 4).with_columns(kind=pl.Series(["a"] * 20 + ["b"] * 20 + ["c"] * 2))
    marks = plots_of(table, group="kind").key().marks
    assert sum(mark.kind == "area" for mark in marks) == 2
    assert sum(mark.style.get("markersize") == 9 for mark in marks) == 2


@pytest.mark.parametrize(("days", "tick"), [(1, "Feb"), (7, "Jul 2020"), (60, "2024")])
def test_dated_rows_get_their_scores_in_date_order(themed, days, tick):
    dates = [dt.date(2020, 1, 1) + dt.timedelta(days * i) for i in range(60)]
    table = themed(60, 4).with_columns(day=pl.Series(dates))
    plots = plots_of(table.reverse())
    timeline = plots.key().companion(400, 200)
    assert timeline.marks[-1].points[:, 1] == pytest.approx(plots.analysis.scores["PC1"].reverse().to_numpy())
    assert any(tick in text for text in texts(timeline))


def test_a_spectrum_gets_curves_and_a_survey_does_not(themed):
    walk = np.random.default_rng(0).normal(size=(200, 60)).cumsum(axis=1)[:, 20:]
    spectrum = pl.DataFrame(walk, [f"{400 + 5 * j} nm" for j in range(40)])
    plots = plots_of(spectrum.with_columns(fat=themed(200, 1)["v0"]))
    curve = plots.key().companion(400, 200).marks[1].points[:, 1]
    assert curve == pytest.approx(plots.analysis.loadings["PC1"][:40].to_numpy())
    assert plots_of(themed(200, 40)).key().companion is None


def test_a_components_bars_run_from_the_highest_loading_down(fixtures):
    plot = plots_of(fixtures / "r/usarrests.csv").component(1)
    # R's second eigenvector is -0.418, -0.188, 0.873 and 0.167.
    assert [name for _, name in sorted(plot.y_ticks, reverse=True)] == [
        "UrbanPop",
        "Rape",
        "Assault",
        "Murder",
    ]


def test_similar_variables_end_up_side_by_side():
    rng = np.random.default_rng(0)
    themes = rng.permutation(np.arange(60) % 5)
    values = rng.normal(size=(400, 5))[:, themes] * rng.choice([-1, 1], 60) + rng.normal(size=(400, 60))
    order = by_similarity(np.corrcoef(values.T))
    assert sorted(order) == list(range(60)) and np.count_nonzero(np.diff(themes[order])) == 4


def test_the_correlation_map_names_sixty_variables(themed):
    assert sum(text.startswith("v") for text in texts(plots_of(themed(100, 70)).correlations())) == 60


def test_extreme_rows_do_not_pull_the_means_of_a_sample(themed):
    table = themed(60_000, 4, 1).with_columns(pl.all() + pl.int_range(60_000).is_between(900, 999) * 60)
    hours = pl.datetime(2020, 1, 1) + pl.duration(hours=pl.int_range(60_000))
    plots = plots_of(table.with_columns(time=hours))
    drawn = plots.key().companion(400, 200).marks[-1].points[:, 1]
    true = plots.analysis.scores["PC1"].to_numpy().reshape(len(drawn), -1).mean(axis=1)
    assert np.abs(drawn).max() == pytest.approx(np.abs(true).max(), rel=0.6)


def test_no_line_is_drawn_over_years_without_rows(themed):
    days = pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(60) + pl.int_range(60) // 30 * 700)
    points = plots_of(themed(60, 4).with_columns(day=days)).key().companion(400, 200).marks[-1].points
    assert np.flatnonzero(np.isnan(points[:, 1])).tolist() == [30]


def test_no_mean_is_drawn_for_a_time_that_few_subjects_have(themed):
    table = themed(402, 4).with_columns(
        firm=pl.format("F{}x", pl.int_range(402) % 40), year=2000 + pl.int_range(402) // 40
    )
    assert plots_of(table).key().companion(400, 200).marks[-1].points[:, 0].tolist() == list(
        range(2000, 2010)
    )


def test_a_row_with_no_neighbour_in_time_is_drawn_as_a_point(themed):
    years = [1960, 1980, *range(2000, 2018)]
    plots = plots_of(themed(20, 4).with_columns(year=pl.Series(years)))
    alone = plots.key().companion(400, 200).marks[-2].points
    assert alone == pytest.approx(np.column_stack([years, plots.analysis.scores["PC1"]])[:2])


def test_a_subjects_line_runs_through_groups_that_are_its_years(panel):
    table = panel(years=5).with_columns(pl.format("{}年", "year").alias("period"))
    lines = plots_of(table, group="period").key().companion(400, 200).marks
    drawn = np.vstack([mark.points for mark in lines[:-1] if len(mark.points) > 2])[:, 1]
    assert np.isfinite(np.diff(drawn)).sum() == 30 * 4
