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
