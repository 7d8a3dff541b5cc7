"""Write kpis.csv: 16 weeks of an invented chain of 20 stores, with two changes in the last week."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

WEEKS, STORES = 16, 20
REGIONS = ("North", "East", "South", "West")
# Each KPI's typical value, its decimals, and how closely it follows a store's traffic and its service.
KPIS = {
    "sales": (52_000, 0, (0.9, 0.2)),
    "visitors": (4_200, 0, (0.9, 0.0)),
    "staff_hours": (610, 0, (0.7, 0.3)),
    "returns": (130, 0, (0.4, -0.6)),
    "wait_minutes": (4.5, 2, (0.2, -0.8)),
    "satisfaction": (72, 1, (0.0, 0.4)),
}

rng = np.random.default_rng(1)
themes = np.array([weights for _, _, weights in KPIS.values()]).T
level = rng.standard_normal((STORES, 2)) @ themes + 0.2 * rng.standard_normal((STORES, len(KPIS)))
wobble = rng.standard_normal((WEEKS, STORES, 2)) @ themes + 0.5 * rng.standard_normal(
    (WEEKS, STORES, len(KPIS))
)
wobble += 0.3 * rng.standard_normal((WEEKS, 1, 2)) @ themes
values = np.array([typical for typical, _, _ in KPIS.values()]) * np.exp(0.18 * level + 0.03 * wobble)

values[-1, 6, list(KPIS).index("sales")] *= 0.6  # Store 07
values[-1, 1::4, list(KPIS).index("wait_minutes")] *= 1.35  # the East

pl.DataFrame(
    {
        "week": [date(2026, 1, 5) + timedelta(weeks=week) for week in range(WEEKS) for _ in range(STORES)],
        "store": [f"Store {store + 1:02}" for store in range(STORES)] * WEEKS,
        "region": [REGIONS[store % len(REGIONS)] for store in range(STORES)] * WEEKS,
    }
    | {
        name: [f"{value:.{decimals}f}" for value in values[:, :, column].ravel()]
        for column, (name, (_, decimals, _)) in enumerate(KPIS.items())
    }
).write_csv(Path(__file__).with_name("kpis.csv"))
