import itertools
import json
import re
from html.parser import HTMLParser
from string import Formatter

import polars as pl
import pytest

import pcareport
from pcareport import OptionError, Report
from pcareport.plot.drawing import as_drawing
from pcareport.text import digits, resources

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x.png>',
    "{{ 7*7 }}{% x %}",
    "{count}$a_1$",
    "</style>&amp;",
]


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_users_text_stays_text(themed, lang):
    table = themed(30, 5)
    table.columns = HOSTILE
    table = table.with_columns(
        pl.Series("<b>", [f"<i>{i}" for i in range(30)]), pl.Series("<u>", HOSTILE * 6)
    )
    analysis = pcareport.analyze(table, names=HOSTILE[:1], group="<u>")
    page = Parsed(Report(analysis, lang=lang, title=HOSTILE[4], author=HOSTILE[1]).to_html())
    assert not {"img", "i", "u", "link"} & {tag for tag, _ in page.tags}
    assert all(name in page.text for name in HOSTILE)
    assert [tag for tag, _ in page.tags].count("style") == [tag for tag, _ in page.tags].count("script") == 1


def test_the_page_is_one_offline_file_with_text_alternatives(root):
    html = Report(pcareport.analyze(root / "examples/wine.csv")).to_html()
    tags = Parsed(html).tags
    assert all(attrs["aria-label"] for tag, attrs in tags if tag == "svg")
    targets = {attrs["href"] for _, attrs in tags if "href" in attrs}
    assert targets <= {f"#{attrs['id']}" for _, attrs in tags if "id" in attrs}
    assert set(re.findall(r"url\((\w+)", html)) == {"data"}


def test_the_derivation_follows_the_method_and_shows_the_users_numbers(root):
    table = root / "examples/textbook/gnp_trade.csv"
    by_correlation, by_covariance = (
        Report(pcareport.analyze(table, method=method), sections=["derivation"]).to_html()
        for method in ("correlation", "covariance")
    )
    assert "Ra = λ_1 a" in by_correlation and "λ = 1 ± r" in by_correlation
    assert "(23.3 − 18.1333) / 3.440 = 1.5019" in by_correlation
    assert "Sa = λ_1 a" in by_covariance and "Ra = " not in by_covariance
    assert "the eigenvalues are 57.942 and 6.9573" in by_covariance


def test_a_folder_overrides_templates_styles_and_sentences(themed, tmp_path):
    (tmp_path / "locales").mkdir()
    (tmp_path / "locales/en.toml").write_text('[section]\nchecks = "Audit"')
    (tmp_path / "custom.css").write_text("h1 { color: teal }")
    (tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "masthead.html").write_text(
        '<img src="{{ embed("logo.svg") }}">{% include "builtin/masthead.html" %}'
    )
    html = Report(pcareport.analyze(themed()), templates=tmp_path, sections=["checks"]).to_html()
    assert all(
        part in html for part in ("Audit</h2>", "color: teal", "data:image/svg+xml;base64,PHN2Zy8+", "<h1>")
    )


def test_a_broken_template_is_named(themed, tmp_path):
    (tmp_path / "masthead.html").write_text("\n{% if %}")
    with pytest.raises(OptionError, match=r"line 2 of masthead\.html"):
        Report(pcareport.analyze(themed()), templates=tmp_path).to_html()


def test_the_catalogues_have_the_same_sentences():
    english, japanese = (resources.catalogue(lang, None) for lang in ("en", "ja"))

    def fields(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    assert {key for key in english if not key.endswith("_one")} == {
        key for key in japanese if not key.endswith("_one")
    }
    differing = {key for key in japanese if fields(english[key]) ^ fields(japanese[key])}
    assert differing == set()


@pytest.mark.parametrize("plot", ["key", "biplot", "distances"])
def test_labels_do_not_collide(fixtures, plot):
    content = Report(pcareport.analyze(fixtures / "r/decathlon.csv"))._content
    drawing = as_drawing(getattr(content.visuals["plots"], plot)())
    boxes = [
        (t.x, t.x + content.fonts.width(t.text, t.size), t.y - 0.75 * t.size, t.y)
        for t in drawing.letterings
        if t.upright
    ]
    assert len(boxes) > 12
    assert all(box[0] >= 0 and box[1] <= drawing.width + 0.1 for box in boxes)
    assert not any(
        a[0] < b[1] and b[0] < a[1] and a[2] < b[3] and b[2] < a[3]
        for a, b in itertools.combinations(boxes, 2)
    )


def test_what_does_not_apply_is_absent_from_the_json_with_a_reason(fixtures):
    text = Report(pcareport.analyze(fixtures / "hard-data/ill-conditioned.csv", components=3)).to_json()
    result = json.loads(text)
    assert "kmo" not in result and "null" not in text and "NaN" not in text
    assert (result["absent"]["kmo"], result["absent"]["spe"]) == ("singular_matrix", "nothing_discarded")


@pytest.mark.parametrize(
    ("got", "want"),
    [
        (digits.percent(0.79996, 0.8), "79.996%"),
        (digits.percent(0.8, 0.8), "80.0%"),
        (digits.percent(0.9996), "99.96%"),
        (digits.percent(0.0004), "<0.1%"),
        (digits.eigenvalue(0.99996, 1), "0.99996"),
        (digits.p_value(0.0499), "p\u00a0=\u00a00.0499"),
        (digits.fixed(-0.001), "0.00"),
        (digits.to_scale(1_000_000_039.78, 12), "1,000,000,039.8"),
        (digits.significant(-1.2344e-12), "−1.234×10⁻¹²"),
        (digits.exact(1200.0), "1,200"),
    ],
)
def test_figures_never_seem_to_cross_a_threshold_and_keep_sensible_digits(got, want):
    assert got == want


@pytest.mark.parametrize(
    ("own", "warning"),
    [
        ('[why]\ngiven = "House {lost}"', "built-in one is used"),
        ('[why]\ngone = "House"', "no built-in template uses"),
    ],
)
def test_a_stale_sentence_is_told_and_does_not_cost_the_report(themed, tmp_path, own, warning):
    (tmp_path / "locales").mkdir()
    (tmp_path / "locales/en.toml").write_text(own)
    analysis = pcareport.analyze(themed(), components=2)
    with pytest.warns(UserWarning, match=warning):
        text = pcareport.Report(analysis, templates=tmp_path).to_text()
    assert text == pcareport.Report(analysis).to_text()
