"""Labelling arrays as polars frames."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from pcareport.stats.arrays import Matrix

SEGMENT = "segment"


def component_keys(count: int, prefix: str = "PC") -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def named(names: Sequence[str], values: Matrix) -> dict[str, Any]:
    return dict(zip(names, values.T, strict=True))


def by_variable(variables: Sequence[str | None], values: Matrix, prefix: str = "PC") -> pl.DataFrame:
    columns = named(component_keys(values.shape[1], prefix), values)
    return labelled(pl.Series("variable", variables, pl.String), columns)


def unused_name(name: str, taken: Collection[str]) -> str:
    """A user's column may be called PC1 or t2 too."""
    while name in taken:
        name += "_"
    return name


def labelled(labels: pl.Series | None, columns: Mapping[str, Any]) -> pl.DataFrame:
    """The columns after their labels, with null for NaN."""
    frame = pl.DataFrame(dict(columns), nan_to_null=True)
    return (
        frame if labels is None else frame.insert_column(0, labels.alias(unused_name(labels.name, columns)))
    )


def scored(labels: pl.Series | None, columns: Mapping[str, Any]) -> pl.DataFrame:
    """`labelled`, with whole numbers for the segments."""
    frame = labelled(labels, columns)
    return frame.cast({SEGMENT: pl.Int64}) if SEGMENT in columns and "t2" in columns else frame
