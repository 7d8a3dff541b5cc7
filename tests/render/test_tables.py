import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport import Report


def tables_of(analysis):
    return Report(analysis)._content.visuals["tables"]


def number(cell):
    return float(cell.replace("−", "-").replace(",", ""))


@pytest.mark.parametrize(
    "options", [{}, {"rotate": "promax"}, {"method": "covariance"}, {"log": ["Assault"]}]
)
def test_the_printed_coefficients_give_the_scores(fixtures, options):
    table = pcareport.read(fixtures / "r/usarrests.csv")
    analysis = pcareport.analyze(table, components=2, **options)
    values = table.with_columns(pl.col(options.get("log", [])).log()).select(analysis.variables).to_numpy()
    for column in tables_of(analysis).coefficients().columns[3:]:
        *slopes, intercept = map(number, column.cells)
        scores = analysis.scores[column.title].to_numpy()
        assert values @ slopes + intercept == pytest.approx(scores, abs=0.005 * scores.std())


def test_only_a_short_equation_is_written_out(root, fixtures):
    short, long = (
        Report(pcareport.analyze(path), sections=["variables"]).to_html()
        for path in (fixtures / "r/usarrests.csv", root / "examples/wine.csv")
    )
    assert "0.5359&nbsp;<var>u</var>(Murder)" in short
    assert 'class="equation"' not in long and "0.4229" in long


def test_loadings_are_sorted_by_component():
    rng = np.random.default_rng(0)
    themes, noise = [1, 0, 1, 0, 0], [0.5, 0.9, 0.5, 0.1, 0.5]
    values = rng.normal(size=(2000, 2))[:, themes] + rng.normal(size=(2000, 5)) * noise
    names = tables_of(pcareport.analyze(pl.DataFrame(values, list("abcde")), components=2)).loadings()
    assert "".join(names.columns[0].cells) in ("debac", "debca")


def test_the_ends_of_a_component_are_in_the_tables_own_units(fixtures):
    analysis = pcareport.analyze(fixtures / "r/usarrests.csv", log=["Assault"])
    label, _, *values = tables_of(analysis).ends(0).columns
    row = list(label.cells).index("Florida")
    assert {column.title: column.cells[row] for column in values}["Assault"] == "335"


def test_the_ranking_names_its_column_of_segments(themed):
    assert tables_of(pcareport.analyze(themed(), segments=2)).ranking().columns[2].title == "Segment"


def test_the_wine_report_is_under_thirteen_pages(root, printed):
    assert len(printed(Report(pcareport.analyze(root / "examples/wine.csv")))) < 13
