import datetime as dt

import numpy as np
import polars as pl
import pytest

from pcareport import Report, compare, replay

KPIS = ("sales", "visits", "returns", "staff", "stock", "waste")


class Chain:
    """Stores in four regions, whose KPIs wobble by 4% in two themes. Tests edit `values`."""

    def __init__(self, weeks=13, stores=24, seed=0):
        rng = np.random.default_rng(seed)

        def themed(*shape):
            return 0.8 * rng.standard_normal((*shape, 2)).repeat(3, -1) + 0.6 * rng.standard_normal(
                (*shape, 6)
            )

        logs = 0.4 * themed(1, stores) + 0.04 * themed(weeks, stores) + 0.01 * themed(weeks, 1)
        self.values = 1000 * np.exp(logs)
        self.mondays = [dt.date(2025, 11, 3) + dt.timedelta(weeks=week) for week in range(weeks)]
        self.stores = stores

    def frame(self):
        keys = [(day, f"s{store}", f"r{store % 4}") for day in self.mondays for store in range(self.stores)]
        numbers = pl.DataFrame(self.values.reshape(-1, 6), KPIS, orient="row").fill_nan(None)
        table = pl.DataFrame(keys, ["week", "store", "region"], orient="row").hstack(numbers)
        return table.filter(pl.any_horizontal(pl.col(KPIS).is_not_null()))

    def tables(self, frame=None):
        frame = self.frame() if frame is None else frame
        return frame.filter(pl.col("week") < self.mondays[-1]), frame.filter(
            pl.col("week") >= self.mondays[-1]
        )

    def compare(self, frame=None, **options):
        return compare(*self.tables(frame), **{"date": "week", "label": "store", "group": "region"} | options)

    def job(self, first, **options):
        """Every week from `first` on."""
        keys = {"date": "week", "label": "store", "group": "region"}
        return list(replay(self.frame(), start=self.mondays[first], **keys | options))


@pytest.fixture
def chain():
    return Chain


@pytest.fixture
def listed():
    return lambda table: table.select("kind", "subject", "variable", "status").rows()


@pytest.fixture
def said():
    return lambda comparison, **options: Report(comparison, **options).to_text()
