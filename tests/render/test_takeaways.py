"""The workbook, the message and the scores file."""

import email
import email.policy
import io
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pcareport
from pcareport import DataError, OptionError, Report
from pcareport.render.scores import write_scores

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "{=A1}", "https://example.com", "<r><t>x</r>"]


def cells(sheet):
    return [list(row) for row in sheet.iter_rows(min_row=4, values_only=True)]


def test_the_workbook_has_whole_tables_charts_and_stored_values(fixtures, load):
    want = load("r/iris.json")["correlation"]
    content = Report(pcareport.analyze(fixtures / "r/iris.csv")).to_xlsx()
    book, live = (openpyxl.load_workbook(io.BytesIO(content), data_only=flag) for flag in (True, False))
    assert_allclose([row[1] for row in cells(book["Eigenvalues"])], want["eigenvalues"])
    assert_allclose([row[1:3] for row in cells(book["Scores"])], np.array(want["scores"])[:, :2])
    assert_allclose(
        [row[1:] for row in cells(book["5 Scores"])][1:], np.array(want["scores"])[:, :2], atol=1e-7
    )
    assert live["3 Matrix"]["C4"].value.startswith("=SUMPRODUCT(")
    assert sum("charts/chart" in name for name in zipfile.ZipFile(io.BytesIO(content)).namelist()) == 4


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(("lang", "method"), [("en", "correlation"), ("ja", "covariance")])
def test_libreoffice_recalculates_the_stored_values(root, tmp_path, lang, method):
    analysis = pcareport.analyze(root / "examples/textbook/twenty_wines.csv", method=method, components=5)
    path = Report(analysis, lang=lang).write(tmp_path / "stored.xlsx")
    openpyxl.load_workbook(path).save(tmp_path / "bare.xlsx")  # keeps the formulas, and drops their values
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "again", "bare.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    stored, again = (openpyxl.load_workbook(p, data_only=True) for p in (path, tmp_path / "again/bare.xlsx"))
    pairs = [
        (cell.value, again[sheet.title][cell.coordinate].value)
        for sheet in stored
        if sheet.title[0].isdigit()
        for row in sheet.iter_rows()
        for cell in row
        if isinstance(cell.value, float)
    ]
    assert len(pairs) > 2000
    assert_allclose(*zip(*pairs, strict=True), rtol=1e-7, atol=1e-9)


def test_names_and_labels_are_never_formulas_or_links(themed):
    table = themed(7, 3).rename({"v0": "=A1", "v1": "a", "v2": "A"}).with_columns(pl.Series("=B1", FORMULAS))
    book = openpyxl.load_workbook(io.BytesIO(Report(pcareport.analyze(table), title="=C1").to_xlsx()))
    theirs = [
        cell
        for sheet in book
        for row in sheet.iter_rows()
        for cell in row
        if cell.value in [*FORMULAS, "=A1", "=B1", "=C1"]
    ]
    assert [row[0] for row in cells(book["Scores"])] == FORMULAS
    assert {(cell.data_type, cell.hyperlink) for cell in theirs} == {("s", None)}


def test_csv_labels_cannot_run_as_formulas(tmp_path):
    labels = [*FORMULAS[:4], "-5", "a=b", None]
    write_scores(iter([pl.DataFrame({"=name": labels, "PC1": -1.5})] * 2), tmp_path / "s.csv")
    written = pl.read_csv(tmp_path / "s.csv")
    assert written["'=name"].to_list() == ["'=1+1", "'@SUM(A1)", "'+cmd", "'-2+3", "-5", "a=b", None] * 2
    assert set(written["PC1"]) == {-1.5}


@pytest.mark.parametrize("name", ["s.csv", "s.parquet"])
@pytest.mark.parametrize("failure", [DataError("late"), KeyboardInterrupt()])
def test_a_failure_midway_leaves_the_old_scores(tmp_path, name, failure):
    def batches():
        yield pl.DataFrame({"PC1": [1.0]})
        raise failure

    (tmp_path / name).write_text("old")
    with pytest.raises(type(failure)):
        write_scores(batches(), tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


def test_a_japanese_message_is_pure_ascii_and_arrives_intact(fixtures, load, tmp_path):
    name = load("hard-data/expected.json")["attachment-name.csv"]["attachment_name"]
    report = Report(pcareport.analyze(fixtures / "r/iris.csv"), lang="ja", title="週次 レポート")
    raw = report.write(tmp_path / name.replace(".pdf", ".eml")).read_bytes()
    message = email.message_from_bytes(raw, policy=email.policy.default)
    assert raw.isascii()
    assert message["Subject"].startswith("週次 レポート：最も大きな違いは、そろって増減する「Petal.Length」")
    assert message["Subject"].endswith("「virginica」が最も高く、「setosa」が最も低くなっています。")
    (attached,) = message.iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == (name, report.to_pdf())
    (picture,) = (part for part in message.walk() if part.get_content_type() == "image/png")
    for body in ("plain", "html"):
        assert "95.8%" in message.get_body((body,)).get_content()
    assert f"cid:{picture['Content-ID'].strip('<>')}" in message.get_body(("html",)).get_content()


def test_a_title_cannot_add_a_header_or_a_path(themed):
    report = Report(
        pcareport.analyze(themed()), title="../a\r\nBcc: x@example.com =?utf-8?q?=0A?=", sections=["checks"]
    )
    message = email.message_from_bytes(
        report.to_email("me@example.com", workbook=True).as_bytes(), policy=email.policy.default
    )
    assert message["Bcc"] is None and message["Subject"].isprintable()
    names = [part.get_filename() for part in message.iter_attachments()]
    assert [name.rpartition(".")[2] for name in names] == ["pdf", "xlsx"]
    assert all("/" not in name and name.isprintable() for name in names)
    with pytest.raises(OptionError, match="To needs addresses"):
        report.to_email(to="a@example.com\nBcc: x@example.com")


def test_long_mixed_headers_keep_their_spaces_and_quotes(themed):
    title = "週次 KPI report 東日本 stores と 西日本 stores の comparison 2026 第1週 final"
    people = [
        "経営企画部 データ分析グループ 週次レポート担当",
        "Operations, Northern and Southern Regions, Weekly Reporting Desk (all)",
    ]
    report = Report(pcareport.analyze(themed()), title=title, lang="ja", sections=["checks"])
    raw = report.to_email(to=[f'"{name}" <a{i}@example.com>' for i, name in enumerate(people)]).as_bytes()
    message = email.message_from_bytes(raw, policy=email.policy.default)
    assert message["Subject"] == f"{title}：{report.verdict}"
    assert [address.display_name for address in message["To"].addresses] == people
