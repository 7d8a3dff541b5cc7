import io
import re
import subprocess
import sys
from base64 import b64decode

import numpy as np
import polars as pl
import pypdfium2.raw
import pytest
from click.testing import CliRunner
from fontTools.pens.areaPen import AreaPen
from fontTools.ttLib import TTFont
from PIL import Image

import pcareport
from pcareport import Report
from pcareport.cli.report import report
from pcareport.render import formulas
from pcareport.render.page import Page
from pcareport.text.fonts import JAPANESE


def test_every_figure_of_the_report_is_written_for_a_slide(fixtures, tmp_path):
    page, folder = tmp_path / "iris.html", tmp_path / "new" / "figures"
    arguments = [fixtures / "r/iris.csv", "--lang", "ja", "-o", page, "--figures", folder]
    assert CliRunner().invoke(report, list(map(str, arguments))).exit_code == 0
    names = {path.stem for path in folder.glob("*.png")}
    assert names == {path.stem for path in folder.glob("*.svg")}
    assert {"map", "scree", "component-2", "scores-1-2", "loadings-1-2", "correlations", "biplot"} <= names
    assert len(names - {"biplot"}) == page.read_text("utf-8").count("<figcaption>")
    with Image.open(folder / "map.png") as picture:
        assert picture.size == (1920, 1080) and len(picture.getcolors(10**6)) > 100
    # Outlines, so that the slide needs no font.
    assert "<text" not in (folder / "map.svg").read_text("utf-8")


def test_a_comparison_has_figures_too(root, tmp_path):
    weeks = pcareport.read(root / "examples/weekly/kpis.csv")
    last = pl.col("week") == pl.col("week").max()
    made = Report(pcareport.compare(weeks.filter(~last), weeks.filter(last), label="store", group="region"))
    names = {path.name for path in made.write_figures(tmp_path)}
    assert names == {path.name for path in tmp_path.iterdir()} >= {"map.png", "level-1.svg", "scree.png"}


def test_a_crowd_of_points_does_not_hide_what_is_under_it(printed):
    """Two far clumps, between which the line of PC2 = 0 must show in the rendered page."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1000, 3)) + np.repeat([[-9.0], [9.0]], 500, axis=0)
    made = Report(pcareport.analyze(values, components=2), sections=["rows"])
    page = printed(made)[0]
    assert list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE], max_depth=9))
    pixels = page.render(scale=3).to_numpy()[:, : 3 * 290].astype(int)
    blue = np.abs(pixels[..., 0] - pixels[..., 2]) > 60
    blue[: 3 * 170] = blue[3 * 330 :] = False
    columns, rows = np.flatnonzero(blue.any(axis=0)), np.flatnonzero(blue.any(axis=1))
    gap = np.diff(columns).argmax()
    between = pixels[rows[0] : rows[-1], columns[gap] + 9 : columns[gap + 1] - 9]
    assert between.shape[1] > 100
    assert (between.max(axis=2) < 225).all(axis=1).any() and np.median(between) == 255


def test_japanese_headings_are_printed_with_more_ink(themed):
    html = Page(Report(pcareport.analyze(themed()), lang="ja", sections=["checks"])._content, True).html()
    (embedded,) = re.findall(
        r'"pca-japanese-bold";font-weight:700;src:url\(data:font/ttf;base64,([^)]*)', html
    )

    def ink(source):
        with TTFont(source) as font:
            glyphs = font.getGlyphSet()
            glyphs[font.getBestCmap()[ord("算")]].draw(pen := AreaPen(glyphs))
        return abs(pen.value)

    assert ink(io.BytesIO(b64decode(embedded))) > 1.25 * ink(JAPANESE.path)


@pytest.mark.parametrize("tex", formulas.built_in())
def test_the_stored_formulas_are_current(tex):
    assert tex in formulas.stored(), "Run python -m pcareport.render.formulas"
    kept, fresh = formulas.stored()[tex], formulas.typeset(tex)
    assert (kept.glyphs, kept.width) == (fresh.glyphs, pytest.approx(fresh.width, abs=1))


def test_a_page_is_made_without_matplotlib(fixtures):
    script = (
        "import sys, pcareport; pcareport.Report(pcareport.analyze(sys.argv[1])).to_html();"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, fixtures / "r/iris.csv"]).returncode == 0
