"""The JSON result and the workbook of a comparison."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import polars as pl

from pcareport.findings.comparison import Findings
from pcareport.findings.comparison_changes import ChangeText
from pcareport.monitor import Comparison
from pcareport.text.translator import Translator

if TYPE_CHECKING:
    from pcareport.render.workbook import Book

VERSION = 1


def as_json(comparison: Comparison, findings: Findings, translate: Translator) -> dict[str, Any]:
    def listed(table: pl.DataFrame, told: list[ChangeText]) -> list[dict[str, Any]]:
        return [
            row
            | {"text": translate(one.headline), "drivers": [asdict(driver) for driver in one.change.drivers]}
            for row, one in zip(table.to_dicts(), told, strict=True)
        ]

    components = comparison.components
    return {
        "format_version": VERSION,
        "source": comparison.history.name,
        "week": comparison.week,
        "period": comparison.history.calendar.period if comparison.start else None,
        "main": comparison.main,
        "baseline_weeks": comparison.baseline_weeks,
        "rows_used": comparison.rows,
        "baseline_rows": comparison.baseline_rows,
        "variables": comparison.variables,
        "excluded_columns": comparison.excluded_columns.to_dicts(),
        "verdict": translate(findings.verdict),
        "judged": comparison.judged,
        "changes": listed(comparison.changes, findings.changes),
        "resolved": listed(comparison.resolved, findings.resolved),
        "settled": listed(comparison.settled, findings.settled),
        "movers": [
            {key: getattr(mover, key) for key in ("subject", "variable", "value", "usual")}
            for mover in comparison.movers
        ],
        "doubts": [translate(found) for found in findings.gaps],
        "correction": comparison.correction,
        "skipped": comparison.skipped,
        "summary": comparison.summary.to_dicts(),
        "notes": [translate(found) for found in findings.reading + findings.account],
        "names": [translate(component.name) for component in findings.components],
        "baseline_eigenvalues": components.eigenvalues.to_dicts() if components else [],
        "baseline_loadings": components.loadings.to_dicts() if components else [],
    }


def write_sheets(book: "Book", comparison: Comparison, findings: Findings) -> None:
    translate = book.translate
    book.prose(
        "summary",
        [
            (translate(findings.verdict), [findings.subject]),
            (translate("heading.changes"), [told.headline for told in findings.changes]),
            (translate("heading.resolved"), [told.headline for told in findings.resolved]),
            (translate("heading.settled"), [told.headline for told in findings.settled]),
            (translate("heading.account"), findings.reading + findings.account),
        ],
    )
    changes = [
        {
            "finding": translate(told.headline),
            "status": translate(told.status),
            "p_value": told.change.p_value,
        }
        | {"variable": driver.variable, "partner": driver.partner or ""}
        | {key: getattr(driver, key) for key in ("value", "usual", "expected")}
        for told in findings.changes + findings.resolved + findings.settled
        for driver in told.change.drivers
    ]
    if changes:
        book.table("changes", pl.DataFrame(changes))
    book.table(
        "levels",
        comparison.summary.drop("scale").rename({"low": "usual_low", "high": "usual_high"}),
        percents=["change"],
    )
    if components := comparison.components:
        book.table("baseline_loadings", components.loadings, heat=True)
        trends = components.trends.drop("position").sort("group", maintain_order=True)
        sheet = book.table("trends", trends)
        weeks = trends["group"].null_count()
        lines = [
            {
                "name": sheet.heading(key),
                "categories": sheet.span("week", weeks),
                "values": sheet.span(key, weeks),
            }
            for key in components.eigenvalues["component"]
        ]
        book.chart(sheet, "line", lines, (translate("column.week"), translate("column.centroid")))
        periods = {period: translate(f"plot.{period}") for period in ("previous", "current")}
        book.table("week_scores", components.scores.with_columns(pl.col("period").replace(periods)))
    if week := comparison.week_components:
        book.table("against", week.eigenvalues, percents=["baseline_proportion", "week_proportion"])
        book.table("week_loadings", week.loadings, heat=True)
