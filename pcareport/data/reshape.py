"""Tables whose rows are not the things measured: long ones, transposed ones and correlation matrices."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data.chunks import HEAD_ROWS, column_stack, joined
from pcareport.data.conventions import Conventions
from pcareport.data.formats.frames import Frame, FrameTable
from pcareport.data.keys import tidy_keys
from pcareport.data.limits import MOST_CELLS_AT_ONCE, MOST_COLUMNS, check_limit
from pcareport.data.measurements import non_measurements
from pcareport.data.names import require, tidy
from pcareport.data.read_log import EMPTY_LOG, Pivoted, ReadLog
from pcareport.data.table import Batch, Table, TableView
from pcareport.data.values.numbers import concatenate
from pcareport.errors import DataError, OptionError, quoted
from pcareport.options import ReadOptions

_NAMES_QUANTITY = re.compile(
    r"(?i)indicator|measure|metric|variable|parameter|analyte|series|element|statistic|quantity|attribute"
    r"|kpi|question|^(item|key|name|unit)s?$|指標|項目|変数|系列|単位"
)
# Of an unasked pivot's cells, the share that must be filled.
LEAST_FILLED = 0.5


class Reshaped(TableView):
    """The new table, in memory. Its cells are as they were written, so each variable has its own form."""

    def __init__(self, frame: Frame, source: Table, options: ReadOptions, saved: Conventions) -> None:
        marks = frame.log.decimal_marks
        decimal = options.decimal or ("," if marks == (",",) else "." if marks == (".",) else None)
        super().__init__(FrameTable(frame, structs.replace(options, last_row=None, decimal=decimal), saved))
        self._inner.name = self.name = source.name
        self.paths, self._log = source.paths, frame.log

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        for batch in self._inner.batches(numbers, texts):
            strays = tuple(replace(one, line=0) for one in batch.log.stray_cells)
            yield replace(batch, log=replace(batch.log, stray_cells=strays))

    def conventions(self, columns: Sequence[int]) -> Conventions:
        pivot = self._log.pivoted.column if self._log.pivoted else None
        return structs.replace(self._inner.conventions(columns), pivot=pivot, transpose=self._log.transposed)


def _as_plain(cells: pl.Series, log: ReadLog) -> pl.Series:
    """As numbers if they all are, which spares judging each one's form."""
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == cells.null_count() and "," not in log.decimal_marks else cells


def transposed(table: Table, options: ReadOptions, saved: Conventions) -> Table:
    """The cells stay as they were written, as it is the old rows that each hold one kind of thing."""
    measured = [position for position, kind in enumerate(table.kinds) if kind in ("number", "empty")]
    words = [position for position in range(len(table.names)) if position not in measured]
    # A run of wavelengths or years names the variables too.
    label = words[0] if words else 0 if _names_rows(table) else None
    samples = [position for position in measured if position != label]
    if not samples:
        raise DataError(f"{table.source} has no column of numbers to turn into a row.")
    check_limit(table.expected_rows or 0, 2 * MOST_COLUMNS, "rows to turn into columns", table.source)
    batch = _whole(table, [label or 0, *samples])
    height = batch.texts.height
    check_limit(height, MOST_COLUMNS, "rows to turn into columns", table.source)
    names = [tidy(name or "") for name in batch.texts.to_series()]
    names = [f"x{row + 1}" for row in range(height)] if label is None else names
    cells = _as_plain(concatenate(batch.texts.get_columns()[1:]), batch.log)
    cells = cells.gather(np.arange(len(cells)).reshape(-1, height).T.ravel())
    columns = [cells.slice(row * len(samples), len(samples)) for row in range(height)]
    unread = tuple(table.names[position] for position in words[1:])
    frame = Frame(
        column_stack([pl.Series([table.names[position] for position in samples]), *columns]),
        ["" if "sample" in names else "sample", *names],
        row_names=[0],
        log=replace(batch.log, transposed=True, unread_columns=unread),
    )
    return Reshaped(frame, table, options, saved)


def _names_rows(table: Table) -> bool:
    steps = np.diff(table.head([0]).values[:, 0])
    return 0 in table.unnamed or bool(len(steps) > 4 and ((steps > 0).all() or (steps < 0).all()))


def pivoted(table: Table, name: str, options: ReadOptions, saved: Conventions) -> Table:
    """Each value of the column `name` becomes a variable. The other keys say which rows become one."""
    (across,) = require([name], table.names, table.name)
    others = [position for position in range(len(table.names)) if position != across]
    unfit = non_measurements(table, others)
    measures = [position for position in others if position not in unfit]
    keys = [p for p in others if unfit.get(p) not in (None, "row_number", "empty", "mostly_empty")]
    if not measures:
        raise DataError(f'{table.source} has no measurement to spread over "{name}".')
    batch = _whole(table, [across, *others])
    levels = tidy_keys(batch.texts.to_series())
    texts = dict(zip(others, batch.texts.get_columns()[1:], strict=True))
    texts |= {position: tidy_keys(texts[position]) for position in keys}
    # Whole numbers that recur for each level, such as a visit or an age, may be a key after all.
    spare = [position for position in measures[:-1] if texts[position].str.contains("^[0-9]+$").all()]
    chosen = _identifying(levels, {position: texts[position] for position in keys})
    chosen = chosen or _identifying(levels, {position: texts[position] for position in keys + spare})
    if chosen is None:
        raise OptionError(
            f'{table.source} cannot be pivoted: a value of "{table.names[across]}" has several '
            f"rows with the same {quoted(table.names[p] for p in keys) or 'keys'}. Add them up first, or add "
            "the column that tells them apart."
        )
    rows, columns = _numbered(column_stack([texts[p] for p in chosen])), _numbered(levels.to_frame())
    height, names = int(rows.max()) + 1, levels.unique(maintain_order=True)
    check_limit(
        height * len(names) * len(measures),
        MOST_CELLS_AT_ONCE,
        "cells when pivoted",
        table.source,
    )
    places = columns * height + rows
    first = np.unique(rows, return_index=True)[1]
    kept = [p for p in others if p in chosen or (p in keys and _is_constant_within(texts[p], rows, height))]
    values = {p: _as_plain(texts[p], batch.log) for p in measures if p not in chosen}
    cells, titles = [texts[position].gather(first) for position in kept], [table.names[p] for p in kept]
    for position, column in values.items():
        wide = column.clear(height * len(names)).scatter(np.sort(places), column.gather(np.argsort(places)))
        cells += [wide.slice(start, height) for start in range(0, len(wide), height)]
        titles += [(level or "") + f" {table.names[position]}" * (len(values) > 1) for level in names]
    lost = tuple(table.names[p] for p in keys if p not in kept)
    log = replace(
        batch.log,
        pivoted=Pivoted(table.names[across], len(rows), len(cells) - len(kept)),
        unread_columns=lost,
    )
    frame = Frame(column_stack(cells), titles, row_names=range(len(kept)), log=log)
    return Reshaped(frame, table, options, saved)


def long_form(table: Table) -> str | None:
    """The column to pivot on, if the table is one measurement and two keys that identify its rows."""
    if not 3 <= len(table.names) <= 5:
        return None
    unfit = non_measurements(table, list(range(len(table.names))))
    keys = [p for p, reason in unfit.items() if reason not in ("row_number", "empty", "mostly_empty")]
    measures = [position for position in range(len(table.names)) if position not in unfit]
    # Beside a key that is named like "measure", whole numbers that recur for each of its values are a key.
    if len(measures) == 2 and len(keys) == 1 and _NAMES_QUANTITY.search(table.names[keys[0]]):
        keys.append(measures.pop(0))
    if len(measures) != 1 or len(keys) < 2:
        return None
    # Only a sample that passes is worth a pass over the whole.
    found = _pivot_column(table, keys, table.head(texts=keys).texts, whole=False)
    return found and _pivot_column(table, keys, _whole(table, keys).texts, whole=True)


def _pivot_column(table: Table, keys: Sequence[int], cells: pl.DataFrame, whole: bool) -> str | None:
    texts = dict(zip(keys, cells, strict=True))
    counts = {position: column.n_unique() for position, column in texts.items()}
    # A name such as "measure" says which key gives the variables. Else the one with fewer values does.
    order = sorted(
        keys,
        key=lambda p: (not _NAMES_QUANTITY.search(table.names[p]), counts[p], table.kinds[p] != "text"),
    )
    for across in order:
        for down in keys:
            if (
                not 1 < counts[across] < cells.height
                or counts[down] == cells.height
                or down == across
                or texts[across].has_nulls()
            ):
                continue
            full = not whole or (
                cells.height >= LEAST_FILLED * counts[across] * counts[down] and counts[down] > 2
            )
            if full and column_stack([texts[across], texts[down]]).n_unique() == cells.height:
                return table.names[across]
    return None


def with_indicator(table: Table) -> Table:
    """The table, with a word in its log if a column says which of several quantities each row holds."""
    named = [
        position
        for position, name in enumerate(table.names)
        if table.kinds[position] == "text" and _NAMES_QUANTITY.search(name)
    ]
    numeric = [position for position, kind in enumerate(table.kinds) if kind == "number"][:200]
    try:
        numeric = sorted(set(numeric) - non_measurements(table, numeric).keys()) if named else []
    except DataError:
        return table  # the column that cannot be read may be one that the user leaves out
    for position in named if numeric else ():
        head = table.head(numeric, [position])
        sizes = column_stack([*head.numbers.cast(pl.Float64).fill_nan(None), head.texts.to_series()])
        key = pl.nth(len(numeric))
        if 1 < sizes.to_series(-1).n_unique() <= sizes.height / 3 and _differ_in_kind(sizes, key):
            return _IndicatorTable(table, table.names[position])
    return table


def _differ_in_kind(sizes: pl.DataFrame, key: pl.Expr) -> bool:
    """In most columns of numbers, the key's levels are ten times apart."""
    medians = sizes.group_by(key).agg(pl.all().abs().median())[:, 1:].to_numpy()
    medians = np.where(medians == 0, np.nan, medians)
    return bool(np.mean(np.fmax.reduce(medians) >= 10 * np.fmin.reduce(medians)) > 0.5)


class _IndicatorTable(TableView):
    def __init__(self, inner: Table, column: str) -> None:
        super().__init__(inner)
        self._log = ReadLog(indicator_column=column)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        return (replace(batch, log=batch.log + self._log) for batch in self._inner.batches(numbers, texts))


def refuse_matrix(table: Table) -> None:
    """A square, symmetric table, or half of one, with ones or the variances on its diagonal."""
    height, width = table.expected_rows or 0, len(table.names)
    # Published ones often have each variable's name, number, mean and standard deviation beside them.
    if table.streamed or not 3 <= height <= HEAD_ROWS or not 0 <= width - height <= 4:
        return
    # As text, since they also have stars for significance.
    cells = concatenate(table.head(texts=range(width)).texts.get_columns())
    numbers = cells.str.strip_chars_end("*†").str.replace(",", ".").cast(pl.Float64, strict=False)
    values = numbers.to_numpy().reshape(width, -1).T
    for start in range(width - height + 1) if len(values) == height else ():
        if name := _matrix_name(values[:, start : start + height]):
            raise DataError(
                f"{table.source} is a {name} matrix, not rows of data. Give the rows that it "
                "was computed from, or --as-written matrix to analyse it as it stands."
            )


def _matrix_name(square: np.ndarray) -> str | None:
    if np.isnan(np.diag(square)).all():
        square = np.where(np.eye(len(square)), 1, square)
    diagonal, filled = np.diag(square), np.isfinite(square)
    both = filled & filled.T
    if (
        not (filled | filled.T).all()
        or (diagonal <= 0).any()
        or not square[filled & ~np.eye(len(square), dtype=bool)].any()
    ):
        return None
    if not np.allclose(square[both], square.T[both], rtol=0, atol=1e-3 * np.ptp(square[filled])):
        return None
    if (np.abs(square / np.sqrt(np.outer(diagonal, diagonal)))[filled] > 1.001).any():
        return None
    return "correlation" if np.allclose(diagonal, 1) else "covariance"


def _whole(table: Table, texts: Sequence[int]) -> Batch:
    batches, cells = [], 0
    for batch in table.batches(texts=texts):
        batches.append(batch)
        cells += batch.texts.height * len(texts)
        check_limit(cells, MOST_CELLS_AT_ONCE, "cells to pivot or transpose", table.source)
    return Batch(
        pl.DataFrame(),
        joined([batch.texts for batch in batches]),
        sum((batch.log for batch in batches), EMPTY_LOG),
    )


def _identifying(levels: pl.Series, keys: dict[int, pl.Series]) -> list[int] | None:
    """Keys that, with the level, tell all rows apart. Each step takes the one that tells the most."""
    chosen: list[int] = []

    def told(more: int) -> tuple[int, int]:
        own = [keys[position] for position in (*chosen, more)]
        return column_stack([levels, *own]).n_unique(), -column_stack(own).n_unique()

    # What differs in every row is a record's own number, which would join no rows.
    free = [p for p, key in keys.items() if key.n_unique() < len(key) or levels.n_unique() == 1]
    while free:
        best = max(free, key=told)
        done = told(best)[0] == len(levels)
        chosen.append(best)
        free.remove(best)
        if done:
            return chosen
    return None


def _numbered(keys: pl.DataFrame) -> np.ndarray:
    """For each row, the number of its combination of keys, in order of appearance."""
    first = keys.with_row_index("row").select(pl.col("row").min().over(keys.columns)).to_series()
    return first.rank("dense").to_numpy().astype(np.intp) - 1


def _is_constant_within(column: pl.Series, rows: np.ndarray, height: int) -> bool:
    return column_stack([column, pl.Series(rows)]).n_unique() == height
