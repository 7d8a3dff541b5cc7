"""The workbook of an analysis."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from pcareport.analysis import Analysis
from pcareport.analysis.profiles import Profile
from pcareport.analysis.rows import stream
from pcareport.findings import trust
from pcareport.findings.analysis import Findings
from pcareport.model import frames
from pcareport.render.analysis.formula_sheets import write_formula_sheets
from pcareport.render.workbook import BLUE, ORANGE, Book
from pcareport.stats.arrays import Vector

LARGEST_MATRIX = 2000
CHARTED = 40


def write_sheets(book: Book, analysis: Analysis, findings: Findings) -> None:
    _summary(book, analysis, findings)
    _eigenvalues(book, analysis)
    _variables(book, analysis)
    _rows(book, analysis)
    _levels(book, analysis)
    _trust(book, analysis)
    write_formula_sheets(book, analysis)


def _summary(book: Book, analysis: Analysis, findings: Findings) -> None:
    translate = book.translate
    components = [
        (
            translate("heading.component", key=found.key, name=found.name, share=found.share),
            [translate.paragraph(found.paragraph or [found.gist])],
        )
        for found in findings.components[: analysis.model.k]
    ]
    book.prose(
        "summary",
        [
            (translate(findings.headline), [findings.count, *findings.why, findings.subject]),
            *components,
            (translate("heading.highlights"), findings.highlights),
            (translate("heading.adequacy"), findings.adequacy),
            (translate("section.groups"), findings.categories + findings.groups + findings.nearness),
            (translate("heading.account"), findings.reading + findings.account),
        ],
    )


def _eigenvalues(book: Book, analysis: Analysis) -> None:
    table = analysis.eigenvalues.with_columns(chance=analysis.chance)
    if analysis.intervals:
        low, high = (
            pl.Series(end).extend_constant(None, table.height - len(end))
            for end in analysis.intervals.eigenvalues
        )
        table = table.with_columns(low=low, high=high)
    sheet = book.table("eigenvalues", table, percents=("proportion", "cumulative"))

    def line(key: str, colour: str) -> dict[str, object]:
        marker = {"type": "circle", "fill": {"color": colour}, "border": {"color": colour}}
        spans = {"categories": sheet.span("component", CHARTED), "values": sheet.span(key, CHARTED)}
        return {
            "name": sheet.heading(key),
            "line": {"color": colour, "width": 1.5},
            "marker": marker,
            **spans,
        }

    across = book.translate("plot.component")
    book.chart(
        sheet,
        "line",
        [line("eigenvalue", BLUE), line("chance", ORANGE)],
        (across, book.translate("plot.eigenvalue")),
    )
    book.chart(
        sheet, "line", [line("cumulative", BLUE)], (across, book.translate("column.cumulative")), place=1
    )


def _variables(book: Book, analysis: Analysis) -> None:
    translate, variables = book.translate, analysis.variables
    summary = analysis.summary.with_columns(analysis.communalities["communality"])
    book.table("variables", summary.with_columns(kmo=analysis.kmo.per_variable) if analysis.kmo else summary)

    among = slice(LARGEST_MATRIX)
    matrices = {"correlation": analysis.correlations(among)}
    if not analysis.model.pca.standardized:
        matrices["covariance"] = analysis.fit.summary.covariance(among)
    for key, matrix in matrices.items():
        square = frames.labelled(
            pl.Series(translate("column.variable"), variables[among]), frames.named(variables[among], matrix)
        )
        sheet = book.table(key, square, titles={}, heat=key == "correlation")
        if len(variables) > LARGEST_MATRIX:
            book.cut_short(sheet.worksheet, LARGEST_MATRIX, LARGEST_MATRIX)

    book.table("eigenvectors", analysis.eigenvectors)
    sheet = book.table("loadings", analysis.loadings, heat=True)
    bars = [
        {
            "name": sheet.heading(key),
            "categories": sheet.span("variable", CHARTED),
            "values": sheet.span(key, CHARTED),
            "fill": {"color": colour},
        }
        for key, colour in zip(sheet.keys[1:], (BLUE, ORANGE), strict=False)
    ]
    book.chart(sheet, "column", bars, (translate("column.variable"), translate("column.loading")))
    if (rotated := analysis.rotated_loadings) is not None:
        book.table("rotated", rotated, heat=True)
    book.table("contributions", analysis.contributions)
    book.table("cos2", analysis.cos2)
    if analysis.supplementary.height:
        book.table("supplementary", analysis.supplementary, heat=True)
    book.table(
        "equations",
        analysis.equations.with_columns(pl.col("variable").fill_null(translate("book.intercept"))),
    )


def _rows(book: Book, analysis: Analysis) -> None:
    translate, groups = book.translate, analysis.groups
    titles = {
        key: translate(f"column.{key}")
        for key in ("t2", "spe", "mahalanobis", "unusual", "own", "nearest", "segment")
    }
    if analysis.model.label is None:
        titles["row"] = translate("column.row")
    sheet = book.table(
        "scores", (analysis.score(rows) for _, rows in stream(analysis.table, analysis.fit)), titles
    )
    if analysis.model.k > 1:
        marker = {"type": "circle", "size": 5, "fill": {"color": BLUE}, "border": {"none": True}}
        across, up = analysis.components.keys[:2]
        points = {"categories": sheet.span(across), "values": sheet.span(up), "marker": marker}
        book.chart(sheet, "scatter", [points], (across, up))
    book.table("rows", (analysis.diagnose(rows) for _, rows in stream(analysis.table, analysis.fit)), titles)
    if analysis.unusual:
        listed = [
            {"row": str(row.label)}
            | {name: getattr(row, name) for name in analysis.control.limits}
            | {"causes": translate.value(trust.causes(analysis, row), "clauses")}
            for row in analysis.unusual
        ]
        book.table("unusual", pl.DataFrame(listed))
    if groups and groups.own_whitening:
        located = (analysis.locate(rows, groups) for _, rows in stream(analysis.table, analysis.fit))
        book.table("group_distances", located, titles | {f"d2_{level}": level for level in groups.levels})


def _levels(book: Book, analysis: Analysis) -> None:
    keys = analysis.components.keys[: analysis.model.k]

    def on_components(values: Sequence[Vector]) -> dict[str, Any]:
        return frames.named(keys, np.array(values)[:, : len(keys)])

    def write(sheet: str, title: str, profiles: Sequence[Profile], centres: Sequence[Vector]) -> None:
        columns = {book.translate("column.rows"): [one.rows for one in profiles]} | on_components(centres)
        for name, means in zip(analysis.variables, np.array([one.means for one in profiles]).T, strict=True):
            columns[frames.unused_name(name, columns)] = means
        book.table(
            sheet, frames.labelled(pl.Series(title, [one.name for one in profiles]), columns), titles={}
        )

    if analysis.groups and analysis.group_profiles:
        centres = [cloud.centre for cloud in analysis.groups.on_scores]
        write("groups", book.translate("column.group"), analysis.group_profiles, centres)
    if analysis.segments:
        write(
            "segments",
            book.translate("column.segment"),
            analysis.segments,
            [one.mean for one in analysis.scan.by_segment],
        )
    if found := analysis.categories:
        shares = {"category": [one.name for one in found]} | on_components([one.shares for one in found])
        book.table("categories", pl.DataFrame(shares), percents=keys)
        levels = [(one, at) for one in found for at in np.flatnonzero(one.counts)]
        listed = [(one.name, one.levels[at], int(one.counts[at])) for one, at in levels]
        table = pl.DataFrame(listed, ["category", "level", "rows"], orient="row")
        book.table(
            "category_levels", table.with_columns(**on_components([one.centres[at] for one, at in levels]))
        )


def _trust(book: Book, analysis: Analysis) -> None:
    model = analysis.model
    if found := analysis.intervals:
        k = len(found.eigenvalues[0])
        names = list(product(model.variables, frames.component_keys(k)))
        low, high = (end.ravel() for end in found.loadings)
        table = pl.DataFrame(names, ["variable", "component"], orient="row")
        book.table("intervals", table.with_columns(loading=model.pca.loadings(k).ravel(), low=low, high=high))

    if not model.pca.levels:
        _methods(book, analysis)
    _checks(book, analysis)


def _methods(book: Book, analysis: Analysis) -> None:
    translate = book.translate
    both = {"correlation": analysis.control.correlation, "covariance": analysis.by_covariance}
    count = min(pca.rank for pca in both.values())
    table, shares = pl.DataFrame({translate("column.component"): frames.component_keys(count)}), []
    for method, pca in both.items():
        shares.append(f"{translate(f'column.{method}')}: {translate('column.proportion')}")
        values = pl.Series(
            f"{translate(f'column.{method}')}: {translate('column.eigenvalue')}", pca.values[:count]
        )
        table = table.with_columns(values, pl.Series(shares[-1], pca.proportion[:count]))
    book.table("methods", table, percents=shares)


def _checks(book: Book, analysis: Analysis) -> None:
    translate = book.translate
    checks = [
        (
            translate(f"checks.{check.code}"),
            check.deviation,
            translate("checks.passed" if check.passed else "checks.failed"),
        )
        for check in analysis.checks
    ]
    book.table("checks", pl.DataFrame(checks, ["check", "deviation", "result"], orient="row"))
