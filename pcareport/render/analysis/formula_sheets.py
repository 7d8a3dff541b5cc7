"""Sheets on which a student follows the calculation in live formulas.

Each formula is stored with its value, for programs that do not recalculate.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_range_abs, xl_rowcol_to_cell

from pcareport.analysis import Analysis
from pcareport.analysis.checks import PowerCheck
from pcareport.render.workbook import FIRST_ROW, Book
from pcareport.stats.arrays import Matrix, Vector

MOST_ROWS, MOST_VARIABLES = 500, 20
FEWEST_STEPS, MOST_STEPS = 30, 400
WIDTH = 15


@dataclass(frozen=True)
class _Block:
    """Values on a sheet, and how a formula refers to them."""

    sheet: Any
    row: int
    column: int
    values: Matrix

    def cell(self, down: int = 0, across: int = 0) -> str:
        return self._named(xl_rowcol_to_cell(self.row + down, self.column + across))

    def whole_row(self, down: int) -> str:
        row = self.row + down
        return self._named(xl_range_abs(row, self.column, row, self.column + self.values.shape[1] - 1))

    def whole_column(self, across: int) -> str:
        column = self.column + across
        return self._named(xl_range_abs(self.row, column, self.row + len(self.values) - 1, column))

    def write(self, down: int, formulas: list[str], style: Any) -> None:
        for across, (formula, value) in enumerate(zip(formulas, self.values[down].tolist(), strict=True)):
            local = formula.replace(self._named(""), "")
            self.sheet.write_formula(self.row + down, self.column + across, f"={local}", style, value)

    def _named(self, cells: str) -> str:
        return f"{quote_sheetname(self.sheet.name)}!{cells}"


def write_formula_sheets(book: Book, analysis: Analysis) -> None:
    pca = analysis.model.pca
    if pca.width < pca.count <= MOST_ROWS and pca.width <= MOST_VARIABLES:
        sheets = _FormulaSheets(book, analysis)
        analysed = sheets.standardize(*sheets.data())
        matrix = sheets.matrix(analysed)
        found: list[tuple[_Block, _Block]] = []
        for index, check in enumerate(analysis.power):
            matrix, value, vector = sheets.power(index, check, matrix, found[-1] if found else None)
            found.append((value, vector))
        sheets.scores(analysed, [vector for _, vector in found])


class _FormulaSheets:
    def __init__(self, book: Book, analysis: Analysis) -> None:
        self.book, self.translate, self.pca = book, book.translate, analysis.model.pca
        self.variables, self.rows = analysis.terms, analysis.scan.sample
        self.preparation = analysis.model.preparation
        self.each = range(self.pca.width)
        self.plain = book.style(num_format="0.0000")
        self.result = book.style(num_format="0.0000", bg_color="#eaf3f9")

    def data(self) -> tuple[_Block, _Block, _Block]:
        sheet = self._start("step_data")
        data = _Block(sheet, FIRST_ROW + 2, 1, self.rows.values)
        mean, sd = (
            _Block(sheet, FIRST_ROW + i, 1, found[None])
            for i, found in enumerate((self.pca.mean, self.pca.scale if self.pca.levels else self.pca.sd))
        )
        sheet.write_string(mean.row, 0, self.translate("column.mean"), self.result)
        mean.write(0, [f"AVERAGE({data.whole_column(j)})" for j in self.each], self.result)
        sheet.write_string(
            sd.row, 0, self.translate("book.divisor" if self.pca.levels else "column.sd"), self.result
        )
        measured = len(self.preparation.measurements)
        divisors = [
            f"STDEV({data.whole_column(j)})" + f"/SQRT(1-{mean.cell(0, j)})" * (j >= measured)
            for j in self.each
        ]
        sd.write(0, divisors, self.result)
        logs = {} if self.preparation.changes else self.preparation.logs
        taken = [logs.get(name) for name in self.preparation.variables]
        originals = self.preparation.original(data.values)
        for i, label in enumerate(self.rows.labels):
            sheet.write_string(data.row + i, 0, str(label))
            for j, value in enumerate(data.values[i].tolist()):
                if (logarithm := taken[j]) is None:
                    sheet.write_number(data.row + i, 1 + j, value)
                else:
                    formula = logarithm.spreadsheet_formula(originals[i, j])
                    sheet.write_formula(data.row + i, 1 + j, formula, None, value)
        return data, mean, sd

    def standardize(self, data: _Block, mean: _Block, sd: _Block) -> _Block:
        scaled = self.pca.standardized
        sheet = self._start("step_analysed" if scaled else "step_centred")
        block = _Block(sheet, FIRST_ROW, 1, self.pca.standardize(data.values))
        for i, label in enumerate(self.rows.labels):
            sheet.write_string(block.row + i, 0, str(label))
            gaps = [f"{data.cell(i, j)}-{mean.cell(0, j)}" for j in self.each]
            block.write(
                i, [f"({gap})/{sd.cell(0, j)}" if scaled else gap for j, gap in enumerate(gaps)], self.plain
            )
        return block

    def matrix(self, analysed: _Block) -> _Block:
        freedom = self.pca.count - 1
        block = _Block(
            self._start("step_matrix"), FIRST_ROW, 1, analysed.values.T @ analysed.values / freedom
        )
        for i, name in enumerate(self.variables):
            block.sheet.write_string(block.row + i, 0, name)
            products = [
                f"SUMPRODUCT({analysed.whole_column(i)},{analysed.whole_column(j)})" for j in self.each
            ]
            block.write(i, [f"{product}/{freedom}" for product in products], self.plain)
        return block

    def power(
        self, index: int, check: PowerCheck, before: _Block, last: tuple[_Block, _Block] | None
    ) -> tuple[_Block, _Block, _Block]:
        """The deflated matrix, its eigenvalue and its eigenvector."""
        sheet, p = self._start("step_power", key=f"PC{index + 1}"), self.pca.width
        taken = last[0].values * last[1].values.T @ last[1].values if last else 0
        matrix = _Block(sheet, FIRST_ROW, 1, before.values - taken)
        for i, name in enumerate(self.variables):
            sheet.write_string(matrix.row + i, 0, name)
            less = [
                f"-{last[0].cell()}*{last[1].cell(0, i)}*{last[1].cell(0, j)}" if last else ""
                for j in self.each
            ]
            matrix.write(i, [before.cell(i, j) + less[j] for j in self.each], self.plain)

        steps = int(np.clip(check.run.steps, FEWEST_STEPS, MOST_STEPS))
        top = FIRST_ROW + p + 6
        units, images = _iterate(matrix.values, check.run.start, steps)
        vectors, products = _Block(sheet, top, 1, units), _Block(sheet, top, p + 1, images)
        lengths = _Block(sheet, top, 2 * p + 1, np.linalg.norm(images, axis=1, keepdims=True))
        # Turned, where need be, to the sign that the report uses.
        sign = 1 if units[-1] @ self.pca.vectors[:, index] >= 0 else -1
        vector = _Block(sheet, top - 5, 1, sign * units[-1:])
        value = _Block(sheet, top - 4, 1, lengths.values[-1:])
        sheet.write_string(vector.row, 0, self.translate("column.eigenvector"), self.result)
        vector.write(0, ["-" * (sign < 0) + vectors.cell(steps, j) for j in self.each], self.result)
        sheet.write_string(value.row, 0, self.translate("column.eigenvalue"), self.result)
        value.write(0, [lengths.cell(steps)], self.result)
        sheet.write_string(top - 3, 0, self.translate("column.by_solver"))
        sheet.write_number(top - 3, 1, check.solver_value, self.plain)

        titles = [
            f"{self.translate(f'book.{key}')} [{j + 1}]" for key in ("vector", "product") for j in self.each
        ]
        self.book.header(
            sheet, top - 1, [self.translate("column.step"), *titles, self.translate("book.length")]
        )
        for step in range(steps + 1):
            sheet.write_number(top + step, 0, step)
            if step:
                vectors.write(
                    step,
                    [f"{products.cell(step - 1, j)}/{lengths.cell(step - 1)}" for j in self.each],
                    self.plain,
                )
            else:
                sheet.write_row(top, 1, units[0].tolist(), self.plain)
            products.write(
                step,
                [f"SUMPRODUCT({matrix.whole_row(j)},{vectors.whole_row(step)})" for j in self.each],
                self.plain,
            )
            lengths.write(step, [f"SQRT(SUMSQ({products.whole_row(step)}))"], self.plain)
        return matrix, value, vector

    def scores(self, analysed: _Block, vectors: list[_Block]) -> None:
        keys = [f"PC{m + 1}" for m in range(len(vectors))]
        sheet = self.book.start("step_scores", ["", *keys], [22] + [WIDTH] * len(keys))
        scores = _Block(sheet, FIRST_ROW + 1, 1, analysed.values @ np.vstack([v.values for v in vectors]).T)
        variances = _Block(sheet, FIRST_ROW, 1, scores.values.var(axis=0, ddof=1, keepdims=True))
        sheet.write_string(FIRST_ROW, 0, self.translate("book.variance"), self.result)
        variances.write(0, [f"VAR({scores.whole_column(m)})" for m in range(len(keys))], self.result)
        for i, label in enumerate(self.rows.labels):
            sheet.write_string(scores.row + i, 0, str(label))
            scores.write(
                i, [f"SUMPRODUCT({analysed.whole_row(i)},{v.whole_row(0)})" for v in vectors], self.plain
            )

    def _start(self, step: str, **values: Any) -> Any:
        return self.book.start(
            step, ["", *self.variables], [22] + [WIDTH] * (2 * self.pca.width + 1), **values
        )


def _iterate(matrix: Matrix, start: Vector, steps: int) -> tuple[Matrix, Matrix]:
    """Each step's vector, and the matrix times it."""
    vectors = [start]
    for _ in range(steps):
        image = matrix @ vectors[-1]
        vectors.append(image / np.linalg.norm(image))
    return np.array(vectors), np.array(vectors) @ matrix
