import sys

import numpy as np
import polars as pl
import pypdfium2.raw
import pytest

import pcareport
from pcareport import OptionError, Report
from pcareport.errors import NoPdfEngine
from pcareport.text.fonts import MATPLOTLIB_FONTS, FontWarning

LAST_HEADING = {"en": "Left out", "ja": "分析から除いたもの"}


def awkward(themed):
    table = themed(40, 16, 6) * 1e-12
    table = table.with_columns(pl.col("v1") * 1e26, pl.col("v2") * 1e12 + 1e9)
    table.columns = [
        f"{'Very long name of a measurement ' * 4}{j}" if j % 2 else "長い名前" * 20 + str(j)
        for j in range(16)
    ]
    labels = pl.Series("W" * 90, [f"{'W' * 50}{i}" for i in range(40)])
    return table.with_columns(labels, kind=pl.Series([f"{'group ' * 12}{i % 10}" for i in range(40)]))


SHAPES = {
    "two by six": lambda themed: themed(6, 2),
    "one line": lambda themed: themed(3, 2).with_columns(v1=pl.col("v0") * 2),
    "twelve": lambda themed: themed(45, 12, 4),
    "wide": lambda themed: themed(48, 226, 8),
    "tall": lambda themed: themed(100_000, 4),
    "awkward": awkward,
}


@pytest.mark.parametrize(
    ("shape", "lang"), [(shape, ("en", "ja")[i % 2]) for i, shape in enumerate(SHAPES)] + [("awkward", "en")]
)
def test_page_one_stands_alone_and_nothing_runs_off_a_page(themed, printed, text_of, shape, lang):
    document = printed(Report(pcareport.analyze(SHAPES[shape](themed), rotate="varimax"), lang=lang))
    assert LAST_HEADING[lang] in text_of(document[0])
    assert ("目次" if lang == "ja" else "Contents") in text_of(document[1])
    assert len(document) <= 25
    for number, page in enumerate(document, 1):
        ink = np.argwhere(page.render(scale=1, grayscale=True).to_numpy().squeeze() < 250)
        assert ink[:, 1].min() >= 48 and ink[:, 1].max() <= 595 - 48, f"page {number}"
        assert "nan" not in text_of(page).lower().split()
        # No page but the first and last ends above its middle.
        assert number in (1, len(document)) or ink[ink[:, 0] < 795, 0].max() > 440, f"page {number}"


def test_the_usual_report_is_small_repeatable_and_navigable(root, printed, text_of):
    def make():
        return Report(pcareport.analyze(root / "examples/wine.csv"), title="Wines", author="The cellar")

    report = make()
    document = printed(report)
    assert len(report.to_pdf()) < 500_000
    assert report.to_pdf() == make().to_pdf()
    assert document[0].get_size() == pytest.approx((595.3, 841.9), abs=0.1)
    assert (document.get_metadata_value("Title"), document.get_metadata_value("Author")) == (
        "Wines",
        "The cellar",
    )
    bookmarks = {
        " ".join(mark.get_title().split()): mark.get_dest().get_index() for mark in document.get_toc()
    }
    assert f"{bookmarks['8 Derivation'] + 1} / {len(document)}" in text_of(
        document[bookmarks["8 Derivation"]]
    )


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("japanese-glyphs.csv", ["髙島1号店", "ﾘﾋﾟｰﾄ率（％）"]),
        ("dollar-labels.csv", ["US$ vs CA$", "fee_$_$", "$$"]),
        ("underscore-legend.csv", ["_control", "treated"]),
    ],
)
def test_names_are_drawn_literally_in_the_bundled_fonts(fixtures, printed, text_of, name, texts):
    document = printed(Report(pcareport.analyze(fixtures / "hard-data" / name), sections=["rows"]))
    plots = text_of(document[0]).partition("Table 1")[0]
    assert [text for text in texts if text not in plots] == []
    drawn = document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])
    assert all("pca-" in text.get_font().get_base_name() for text in drawn)


def test_characters_that_no_font_has_are_named(themed):
    with pytest.warns(FontWarning, match="\U00013c00.*--font"):
        Report(pcareport.analyze(themed()), title="\U00013c00", sections=["checks"]).to_pdf()


def test_a_given_font_supplies_what_the_bundled_ones_lack(themed, printed):
    fonts = [MATPLOTLIB_FONTS / "STIXGeneral.ttf"]
    page = printed(Report(pcareport.analyze(themed()), title="⫷", fonts=fonts, sections=["checks"]))[0]
    assert any(
        "pca-extra" in text.get_font().get_base_name()
        for text in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])
    )


@pytest.mark.parametrize(("paper", "size"), [("letter", (612, 792)), ("A3", (842, 1191))])
def test_paper_size_and_sections(themed, printed, paper, size):
    (page,) = printed(Report(pcareport.analyze(themed()), paper=paper, sections=["summary"]))
    assert page.get_size() == pytest.approx(size, abs=1)


def test_a_template_cannot_pull_in_a_file_unasked(themed, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "masthead.html").write_text(
        f'<link rel="attachment" href="{(tmp_path / "secret.txt").as_uri()}">'
    )
    with pytest.raises(OptionError, match="a report opens none"):
        Report(pcareport.analyze(themed()), templates=tmp_path, sections=["checks"]).to_pdf()


def test_without_pango_the_error_gives_the_command_and_mail_still_works(themed, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library libpango-1.0-0')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    report = Report(pcareport.analyze(themed()), title="t")
    with pytest.raises(NoPdfEngine, match=r"needs the Pango library.*pango"):
        report.write(tmp_path / "t.pdf")
    assert not (tmp_path / "t.pdf").exists()
    with pytest.warns(UserWarning, match="attached as HTML"):
        assert [part.get_filename() for part in report.to_email().iter_attachments()] == ["t.html"]
