"""Each row's change from the row before it, in date order and within its subject."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.data.timeline import Timeline
from pcareport.errors import DataError
from pcareport.options import ReadOptions, build
from pcareport.stats.arrays import Indices, Matrix


@dataclass(frozen=True)
class Changes:
    subject: str | None
    timeline: Timeline | None
    """Without one, the rows are taken in the table's order."""
    date_order: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (*filter(None, [self.subject]), *(self.timeline.columns if self.timeline else ()))

    def keys(self, cells: pl.DataFrame) -> pl.DataFrame:
        """subject and time, from `columns` as typed."""
        subject = cells.to_series() if self.subject else ""
        time: object = 0.0
        if self.timeline:
            when = self.timeline.text(cells[:, bool(self.subject) :])
            time = pl.Series(self.timeline.years(when, build(ReadOptions, {"date_order": self.date_order})))
        return pl.DataFrame({"subject": subject, "time": time})

    def in_order(self, batches: Callable[[], Iterator[pl.DataFrame]]) -> bool:
        """Whether each subject's rows come in date order, so that changes can be taken as they stream by."""
        latest = pl.DataFrame(schema={"subject": pl.String, "time": pl.Float64})
        for cells in batches() if self.timeline else ():
            keys = pl.concat([latest, self.keys(cells)]).drop_nans("time")
            if keys.select((pl.col("time").diff().over("subject") < 0).any()).item():
                return False
            latest = keys.unique("subject", keep="last")
        return True


class Differencer:
    """Remembers each subject's latest row from one batch to the next."""

    def __init__(self, changes: Changes, width: int) -> None:
        self._changes = changes
        self._keys = pl.DataFrame(schema={"subject": pl.String, "time": pl.Float64})
        self._values: Matrix = np.empty((0, width))

    def __call__(self, values: Matrix, cells: pl.DataFrame) -> tuple[Matrix, Indices]:
        """The changes, and the rows that have none: a subject's first, and any without a time."""
        carried = len(self._values)
        keys = (
            self._changes.keys(cells)
            if cells.width
            else pl.DataFrame({"subject": [""] * len(values), "time": 0.0})
        )
        keys, values = pl.concat([self._keys, keys]), np.vstack([self._values, values])
        ordered = keys.with_row_index().drop_nans("time").sort("subject", "time", maintain_order=True)
        follows = ordered["subject"].eq_missing(ordered["subject"].shift()).to_numpy().copy()
        follows[:1] = False
        if (
            self._changes.timeline
            and (follows & (ordered["time"].diff() == 0).fill_null(False).to_numpy()).any()
        ):
            raise DataError(
                f'Several rows share one time in "{self._changes.timeline.columns[0]}", so a change from row '
                "to row has no meaning. Give --label the column that tells them apart."
            )
        index = ordered["index"].to_numpy().astype(np.intp)
        before = np.full(len(values), -1)
        before[index[follows]] = index[np.flatnonzero(follows) - 1]
        changes = np.where(before[:, None] < 0, np.nan, values - values[before])[carried:]
        last = index[~np.append(follows[1:], False)] if len(index) else index
        self._keys, self._values = keys[last], values[last]
        return changes, np.flatnonzero(before[carried:] < 0)
