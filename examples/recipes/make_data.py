"""Writes the invented tables that docs/recipes.md uses."""

import datetime as dt
from pathlib import Path

import numpy as np
import polars as pl

rng = np.random.default_rng(0)
QUESTIONS = [
    ("Staff are friendly", "Staff know the products", "Staff solve my problem"),
    ("Prices are fair", "Offers are worth having", "It is good value"),
    ("Delivery is on time", "Parcels arrive intact", "Tracking is accurate"),
]
ANSWERS = np.array(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"])


def survey(rows=150):
    opinions = rng.normal(size=(rows, 3)) + 0.5 * rng.normal(size=(rows, 1))
    answers = np.clip(
        np.rint(2.2 + 0.8 * opinions.repeat(3, axis=1) + 0.6 * rng.normal(size=(rows, 9))), 0, 4
    )
    items = dict(zip(np.ravel(QUESTIONS).tolist(), ANSWERS[answers.astype(int)].T, strict=True))
    return pl.DataFrame(
        {
            "Age": rng.integers(18, 80, rows),
            "Member": np.where(opinions[:, 1] > rng.normal(size=rows), "Yes", "No"),
        }
        | items
    )


def towns(rows=80):
    size, wealth = rng.normal(size=(2, rows))
    logs = {
        "Population": 10 + 1.5 * size,
        "Shops": 5 + 1.4 * size + 0.4 * wealth,
        "Hotel beds": 6 + 0.6 * size + 1.3 * wealth,
        "Patents": 2.5 + 0.9 * size + 1.2 * wealth,
        "Farmland (ha)": 8 - 0.9 * wealth,
    }
    counts = {
        name: np.ceil(np.exp(log + 0.5 * rng.normal(size=rows))).astype(int) for name, log in logs.items()
    }
    return pl.DataFrame({"Town": [f"Town {number}" for number in range(1, rows + 1)]} | counts)


def customers(rows=240):
    kind = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    typical = np.array([[6, 30, 2, 60], [30, 35, 12, 10], [8, 140, 3, 20]])[kind]
    values = np.rint(typical * np.exp(0.18 * rng.normal(size=(rows, 4)))).astype(int)
    table = pl.DataFrame(values, ["Orders", "Basket", "Returns", "Days since order"], orient="row")
    channel = np.where(rng.random(rows) < np.array([0.3, 0.9, 0.4])[kind], "App", "Web")
    return (
        table.select(Customer=pl.format("C{}", pl.int_range(1001, 1001 + rows)))
        .hstack(table)
        .with_columns(Channel=channel)
    )


def prices(days=250):
    returns = 0.003 + 0.006 * rng.normal(size=(days, 1)) + 0.009 * rng.normal(size=(days, 4))
    table = pl.DataFrame(
        (100 * np.exp(returns.cumsum(axis=0))).round(2), ["Copper", "Zinc", "Tin", "Nickel"], orient="row"
    )
    return table.insert_column(
        0, pl.Series("Date", [dt.date(2026, 1, 1) + dt.timedelta(day) for day in range(days)])
    )


def extract():
    wide = customers(40).drop("Channel")
    return wide.unpivot(index="Customer", variable_name="Indicator", value_name="Value").sort(
        "Customer", maintain_order=True
    )


for make in (survey, towns, customers, prices, extract):
    make().write_csv(Path(__file__).with_name(f"{make.__name__}.csv"))
