import json
import os
from pathlib import Path

# The test processes run side by side, so each gets one BLAS thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import polars as pl
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests" / "fixtures"


@pytest.fixture(scope="session")
def load(fixtures):
    return lambda name: json.loads((fixtures / name).read_text("utf-8"))


@pytest.fixture(scope="session")
def themed():
    """Makes a seeded table whose columns follow a few themes."""

    def make(rows=60, columns=6, themes=2, seed=0):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(rows, themes)) @ rng.normal(size=(themes, columns)) * 1.5
        values += rng.normal(size=(rows, columns))
        return pl.DataFrame(values, [f"v{j}" for j in range(columns)], orient="row")

    return make


@pytest.fixture(scope="session")
def prices():
    """Makes seeded daily prices whose returns correlate by 0.3, and which all drift upward."""

    def make(days=400, seed=0):
        rng = np.random.default_rng(seed)
        returns = 0.003 + 0.01 * (
            0.3**0.5 * rng.normal(size=(days, 1)) + 0.7**0.5 * rng.normal(size=(days, 4))
        )
        table = pl.DataFrame(100 * np.exp(returns.cumsum(axis=0)), list("abcd"), orient="row")
        return table.with_columns(day=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(days)))

    return make


@pytest.fixture(scope="session")
def panel():
    """Makes a seeded table of firms by year, in which a firm keeps nearly the same values."""

    def make(firms=30, years=10, seed=0):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(firms, 4)).repeat(years, axis=0) + 0.1 * rng.normal(size=(firms * years, 4))
        keys = {
            "firm": [f"Firm {number:02}" for number in range(firms) for _ in range(years)],
            "year": list(range(2001, 2001 + years)) * firms,
            "sector": [("steel", "food")[number % 2] for number in range(firms) for _ in range(years)],
        }
        return pl.DataFrame(keys).hstack(pl.DataFrame(values, list("abcd"), orient="row"))

    return make


@pytest.fixture(scope="session")
def survey():
    """Fifteen items from 1 to 5 that measure three related traits, then age and schooling."""
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(600, 3)) + 0.6 * rng.normal(size=(600, 1))
    answers = np.clip(np.rint(3 + 0.8 * traits.repeat(5, axis=1) + 0.7 * rng.normal(size=(600, 15))), 1, 5)
    items = pl.DataFrame(
        answers.astype(int), [f"{trait}{n}" for trait in "ABC" for n in range(1, 6)], orient="row"
    )
    return items.with_columns(age=rng.integers(18, 80, 600), schooling=rng.integers(1, 5, 600))
