import re
from functools import partial

import numpy as np
import polars as pl
import pypdfium2.raw
import pytest

import pcareport
from pcareport import OptionError, Report
from pcareport.text.fonts import MATPLOTLIB_FONTS, FontWarning

# WeasyPrint names a font as the stylesheet does, and PlutoPrint as its file does.
BUNDLED = "pca-|DejaVuSans|IPAexGothic|STIX"
LAST_HEADING = {"en": "About the data", "ja": "データについて"}


@pytest.fixture
def report(engine):
    return partial(Report, pdf_engine=engine)


def fonts_of(page):
    return {text.get_font().get_base_name() for text in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])}


def lines_of(page):
    """Without the running head and the page's number."""
    text = page.get_textpage().get_text_bounded(bottom=50, top=page.get_height() - 46)
    return [" ".join(line.split()) for line in text.splitlines()]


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
def test_page_one_stands_alone_and_nothing_runs_off_a_page(report, themed, printed, text_of, shape, lang):
    document = printed(report(pcareport.analyze(SHAPES[shape](themed), rotate="varimax"), lang=lang))
    assert LAST_HEADING[lang] in text_of(document[0])
    assert ("目次" if lang == "ja" else "Contents") in text_of(document[1])
    assert len(document) <= 25
    for number, page in enumerate(document, 1):
        ink = np.argwhere(page.render(scale=1, grayscale=True).to_numpy().squeeze() < 250)
        assert ink[:, 1].min() >= 48 and ink[:, 1].max() <= 595 - 48, f"page {number}"
        assert "nan" not in text_of(page).lower().split()
        # No page but the first and last ends above its middle.
        assert number in (1, len(document)) or ink[ink[:, 0] < 795, 0].max() > 440, f"page {number}"


def test_the_usual_report_is_small_repeatable_and_navigable(report, root, printed, text_of):
    def make():
        return report(pcareport.analyze(root / "examples/wine.csv"), title="Wines", author="The cellar")

    made = make()
    document = printed(made)
    assert len(made.to_pdf()) < 500_000
    assert made.to_pdf() == make().to_pdf()
    assert document[0].get_size() == pytest.approx((595.3, 841.9), abs=0.1)
    assert (document.get_metadata_value("Title"), document.get_metadata_value("Author")) == (
        "Wines",
        "The cellar",
    )
    pages = [text_of(page) for page in document]
    listed = re.findall(r"(\d+) ([A-Z][a-z ]+?) (\d+)(?= )", pages[1].partition("1 The data 2")[2])
    assert len(listed) >= 8
    for number, title, page in listed[:8]:
        starts = [at for at, lines in enumerate(map(lines_of, document), 1) if f"{number} {title}" in lines]
        assert starts == [int(page)]
    for number, text in enumerate(pages, 1):
        assert f"{number} / {len(pages)}" in text and "Wines" in text
    assert re.search(r"\d Derivation", pages[-2])  # the running head


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_a_weekly_report_keeps_its_summary_to_page_one(report, root, printed, text_of, lang):
    (week,) = pcareport.replay(root / "examples/weekly/kpis.csv", "2026-04-20", label="store", group="region")
    document = printed(report(week, lang=lang))
    assert "Store 07" in text_of(document[0])
    assert lines_of(document[1])[0] == ("目次" if lang == "ja" else "Contents")
    for page in document:
        assert page.render(scale=1, grayscale=True).to_numpy().squeeze()[:, 595 - 48 :].min() >= 250


def test_weasyprint_adds_bookmarks_and_tags(themed, printed, text_of):
    document = printed(
        Report(pcareport.analyze(themed()), pdf_engine="weasyprint", sections=["data", "checks"])
    )
    assert document.is_tagged()
    marks = {" ".join(mark.get_title().split()): mark.get_dest().get_index() for mark in document.get_toc()}
    assert "2 Checks" in lines_of(document[marks["2 Checks"]])


def test_formulas_are_set_in_their_own_fonts(report, themed, printed):
    document = printed(report(pcareport.analyze(themed()), sections=["derivation"]))
    assert any("STIXGeneral" in font for font in fonts_of(document[0]))
    assert [font for page in document for font in fonts_of(page) if not re.search(BUNDLED, font)] == []


def test_only_a_word_too_long_for_its_line_is_split(report, themed, printed, tmp_path):
    (tmp_path / "masthead.html").write_text(f"<p>{'<bdi>Magnesium</bdi> and ' * 60}</p><p>{'W' * 200}</p>")
    page = printed(report(pcareport.analyze(themed()), templates=tmp_path, sections=["checks"]))[0]
    words = " ".join(lines_of(page)).split()
    assert words.count("Magnesium") == 60
    assert sum(len(word) for word in words if set(word) == {"W"}) == 200


def test_no_heading_or_caption_is_left_at_the_foot_of_a_page(report, themed, printed, tmp_path):
    (tmp_path / "analysis").mkdir()
    rows = "<tr><td>cell</td></tr>" * 30
    table = f'<div class="table"><p class="caption">Caption</p><table class="grid">{rows}</table></div>'
    (tmp_path / "analysis/checks.html").write_text(
        "".join(
            f'<div style="break-before:page;height:{height}pt"></div><h3>Heading</h3>{following}'
            for height in range(640, 740, 12)
            for following in (table, '<figure style="height:60pt">cell</figure>')
        )
    )
    for page in printed(report(pcareport.analyze(themed()), templates=tmp_path, sections=["checks"])):
        assert "cell" in lines_of(page) or not {"Heading", "Caption"} & set(lines_of(page))


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("japanese-glyphs.csv", ["髙島1号店", "ﾘﾋﾟｰﾄ率（％）"]),
        ("dollar-labels.csv", ["US$ vs CA$", "fee_$_$", "$$"]),
        ("underscore-legend.csv", ["_control", "treated"]),
    ],
)
def test_names_are_drawn_literally_in_the_bundled_fonts(report, fixtures, printed, text_of, name, texts):
    document = printed(report(pcareport.analyze(fixtures / "hard-data" / name), sections=["rows"]))
    plots = text_of(document[0]).partition("Table 1")[0]
    assert [text for text in texts if text not in plots] == []
    assert [font for font in fonts_of(document[0]) if not re.search(BUNDLED, font)] == []


def test_characters_that_no_font_has_are_named(report, themed):
    with pytest.warns(FontWarning, match="\U00013c00.*--font"):
        report(pcareport.analyze(themed()), title="\U00013c00", sections=["checks"]).to_pdf()


def test_a_given_font_supplies_what_the_bundled_ones_lack(report, themed, printed):
    fonts = [MATPLOTLIB_FONTS / "STIXGeneral.ttf"]
    page = printed(report(pcareport.analyze(themed()), title="⫷", fonts=fonts, sections=["checks"]))[0]
    assert any(re.search("pca-extra|STIXGeneral-Regular", font) for font in fonts_of(page))


@pytest.mark.parametrize(("paper", "size"), [("letter", (612, 792)), ("A3", (842, 1191))])
def test_paper_size_and_sections(report, themed, printed, paper, size):
    (page,) = printed(report(pcareport.analyze(themed()), paper=paper, sections=["summary"]))
    assert page.get_size() == pytest.approx(size, abs=1)


@pytest.mark.parametrize(
    "markup", ['<img src="{}">', '<link rel="stylesheet" href="{}">', '<p style="background:url({})">x</p>']
)
def test_a_template_cannot_pull_in_a_file_unasked(report, themed, tmp_path, markup):
    (tmp_path / "secret.css").write_text("p::after { content: 'secret' }")
    (tmp_path / "masthead.html").write_text(markup.format((tmp_path / "secret.css").as_uri()))
    with pytest.raises(OptionError, match="a report opens none"):
        report(pcareport.analyze(themed()), templates=tmp_path, sections=["checks"]).to_pdf()
