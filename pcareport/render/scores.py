"""Writing scores to CSV or Parquet, a batch at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from pcareport.atomic import replacing
from pcareport.data.read_log import ReadLog
from pcareport.errors import OutputError, PcaReportError
from pcareport.findings import reading
from pcareport.text import resources
from pcareport.text.translator import Translator

# A spreadsheet runs a cell that starts with one of these, unless it is just a number.
_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def write_scores(batches: Iterator[pl.DataFrame], path: Path) -> None:
    with replacing(path) as stream:
        (_write_csv if path.suffix.lower() == ".csv" else _write_parquet)(batches, stream)


def left_unread(log: ReadLog) -> list[str]:
    """Scoring has no report to tell of stray words and total rows."""
    translate = Translator(resources.catalogue("en", None))
    return [translate(found) for found in reading.for_page_one(log)]


def _write_csv(batches: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    for index, batch in enumerate(batches):
        columns = [_inert(column) if column.dtype == pl.String else column for column in batch]
        names = _inert(pl.Series(batch.columns))
        batch = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
        # The byte-order mark makes Excel read the labels as UTF-8.
        batch.write_csv(stream, include_header=not index, include_bom=not index)


def _inert(texts: pl.Series) -> pl.Series:
    risky = (texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)).fill_null(False)
    return ("'" + texts).zip_with(risky, texts) if risky.any() else texts


def _write_parquet(batches: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    first = next(batches)
    failures: list[PcaReportError] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from chain([first], batches)
        except PcaReportError as error:  # polars would turn it into one of its own
            failures.append(error)

    try:
        register_io_source(source, schema=first.schema).sink_parquet(stream)
    except pl.exceptions.PolarsError as error:
        raise OutputError(f"Could not write the scores: {error}") from error
    if failures:
        raise failures[0]
