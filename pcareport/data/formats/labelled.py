"""SPSS and Stata files, with their labels and their declared codes for missing."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl
import pyreadstat

from pcareport.data.chunks import as_text, column_stack
from pcareport.data.files import File
from pcareport.data.formats.frames import Frame
from pcareport.data.limits import MOST_CELLS_AT_ONCE, check_limit
from pcareport.data.names import tidy
from pcareport.data.read_log import ReadLog, Reinterpreted
from pcareport.data.values import scales
from pcareport.options import ReadOptions


def read_labelled(file: File, form: str, options: ReadOptions) -> Frame:
    """A variable with a label is called "name (label)"."""
    read = pyreadstat.read_sav if form == "SPSS" else pyreadstat.read_dta
    _, meta = read(file.path, metadataonly=True, output_format="dict", encoding=options.encoding)
    check_limit((meta.number_rows or 0) * meta.number_columns, MOST_CELLS_AT_ONCE, "cells", file.name)
    # Stata's own .a, .b... are never numbers.
    cells, meta = read(
        file.path, output_format="polars", user_missing=form == "SPSS", encoding=options.encoding
    )
    labels: Mapping[str, Mapping[Any, str]] = meta.variable_value_labels
    uses = Counter(frozenset(own.items()) for own in labels.values())
    names, columns, categories, changes = [], [], set(), []
    for position, column in enumerate(cells):
        own, caption = labels.get(column.name, {}), tidy(meta.column_names_to_labels.get(column.name) or "")
        names.append(f"{column.name} ({caption})" if caption not in ("", column.name) else column.name)
        if "codes" not in options.as_written:
            declared = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(column.name, [])]
            declared += [
                (code, code) for code, label in own.items() if scales.is_no_answer(scales.key(label))
            ]
            for low, high in declared:
                if isinstance(low, str) == (column.dtype == pl.String):
                    missing = ((column >= low) & (column <= high)).fill_null(False)
                    for code, count in (
                        as_text(column.filter(missing)).drop_nulls().value_counts().sort("cell").rows()
                    ):
                        changes.append(Reinterpreted("missing_code", names[-1], count, code, None))
                    column = column.set(missing, None)
        ordinal = meta.variable_measure.get(column.name) == "ordinal"
        if own and not ordinal and _is_category(column, own, uses[frozenset(own.items())]):
            column = column.replace_strict(own, default=as_text(column), return_dtype=pl.String)
            column = column.cast(pl.Categorical)
            categories.add(position)
        columns.append(column)
    log = ReadLog(typed_format=form, reinterpreted=tuple(changes))
    return Frame(column_stack(columns), names, categories=frozenset(categories), log=log)


def _is_category(column: pl.Series, labels: Mapping[Any, str], sharing: int) -> bool:
    """Every value has a label, and the labels are neither a usual scale nor shared by a set of items."""
    given = [labels.get(value) for value in column.drop_nulls().unique()]
    if not given or None in given or sharing >= scales.SHARING_COLUMNS:
        return False
    return sum(bool(scales.ranks_of(scales.key(label))) for label in labels.values()) < 2
