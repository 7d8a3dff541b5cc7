import io

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

import pcareport
from pcareport import OptionError


def axes():
    return Figure().subplots()


@pytest.fixture(scope="module")
def arrests(fixtures):
    return pcareport.analyze(fixtures / "r/usarrests.csv", components=3)


def test_scores_are_drawn_in_their_own_units_on_the_callers_axes(arrests):
    given = axes()
    assert pcareport.plot.scores(arrests, x=3, y=1, ax=given) is given
    drawn = np.asarray(given.collections[0].get_offsets())
    assert drawn == pytest.approx(arrests.scores.select("PC3", "PC1").to_numpy())
    assert (given.get_xlabel(), given.get_ylabel()) == ("PC3 (8.9%)", "PC1 (62.0%)")


def test_each_variables_name_stands_at_its_loadings(arrests):
    ax = pcareport.plot.loadings(arrests, ax=axes())
    tips = {text.get_text(): text.xy for text in ax.texts if text.get_text()}
    assert tips == {name: pytest.approx((x, y)) for name, x, y, _ in arrests.loadings.rows()}


def test_the_scree_plot_has_rs_eigenvalues(arrests):
    heights = pcareport.plot.scree(arrests, ax=axes()).collections[0].get_offsets()[:, 1]
    assert np.sqrt(heights.tolist()) == pytest.approx([1.5748783, 0.9948694, 0.5971291, 0.4164494])


def test_without_axes_it_makes_a_pyplot_figure(arrests):
    from matplotlib import pyplot

    ax = pcareport.plot.biplot(arrests)
    assert ax.figure.number in pyplot.get_fignums()
    pyplot.close(ax.figure)


@pytest.mark.parametrize("kind", ["scores", "loadings", "biplot", "scree"])
def test_japanese_and_odd_names_survive_savefig_and_nothing_global_changes(themed, kind, caplog):
    """A glyph that no font has would be a warning, and so an error here."""
    table = themed(30, 4).rename({"v0": "濃度 ≥ 5 µg", "v1": "$a_$"})
    table = table.with_columns(pl.Series("地域", ["_東", "西$^$"] * 15))
    before = dict(dict.items(matplotlib.rcParams)), len(font_manager.fontManager.ttflist)
    ax = getattr(pcareport.plot, kind)(pcareport.analyze(table, group="地域"), ax=axes(), lang="ja")
    for suffix in ("png", "svg", "pdf"):
        ax.figure.savefig(io.BytesIO(), format=suffix)
    assert (dict(dict.items(matplotlib.rcParams)), len(font_manager.fontManager.ttflist)) == before
    assert caplog.messages == []
    if kind == "scores":
        legend = ax.get_legend()
        assert [text.get_text() for text in (legend.get_title(), *legend.texts)] == ["地域", "_東", "西$^$"]


@pytest.mark.parametrize("wrong", [{"x": 0}, {"y": 4}, {"x": 2}, {"y": "PC2"}])
def test_a_component_that_is_not_there_is_refused(arrests, wrong):
    with pytest.raises(OptionError, match="from 1 to 3"):
        pcareport.plot.scores(arrests, ax=axes(), **wrong)
