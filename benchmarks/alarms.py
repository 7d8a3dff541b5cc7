"""How often `pcareport.compare` reports a quiet week, and how often it finds a planted change.

Each trial is a simulated chain in four regions. Its measures follow three themes, stores keep their
own size, all share a weekly wobble, and 1% of the cells are blank. Each change is planted large and
small: any sound design finds the large ones, so the small ones tell designs apart.
The result is a Markdown table.
"""

import argparse
import datetime as dt
from dataclasses import dataclass

import numpy as np
import polars as pl

import pcareport

MONDAY = dt.date(2026, 1, 5)
REGIONS = 4
TARGET = "m1"
# In standard deviations of a store's weekly noise: a small change and a large one.
SIZES = {"overall": (1.5, 4), "group": (2, 5), "row": (-4, -10), "structure": (0.5, 1)}


@dataclass(frozen=True)
class Chain:
    name: str
    stores: int = 40
    measures: int = 12
    weeks: int = 12
    noise: str = "normal"
    labelled: bool = True


CHAINS = (
    Chain("40 stores, 12 measures, 12 weeks"),
    Chain("heavy tails (t, 5 df, cell by cell)", noise="heavy"),
    Chain("autocorrelated (0.5)", noise="sticky"),
    Chain("growing 2% a week", noise="trend"),
    Chain("counts with zeros", noise="counts"),
    Chain("negative values", noise="signed"),
    Chain("200 stores", stores=200),
    Chain("8 stores, 30 measures", stores=8, measures=30),
    Chain("8 stores, 3 measures, 5 weeks", stores=8, measures=3, weeks=5),
    Chain("3 weeks", weeks=3),
    Chain("a single period", weeks=1),
    Chain("a single store", stores=1),
    Chain("no label, 200 rows a week", stores=200, labelled=False),
    Chain("no label, a single period", stores=200, weeks=1, labelled=False),
)


def simulate(rng: np.random.Generator, chain: Chain, plant: str | None, size: float) -> np.ndarray:
    """Values by week, store and measure. Changes are planted in the last week's second measure."""
    weeks, stores, measures = chain.weeks + 1, chain.stores, chain.measures

    def themed(*shape: int) -> np.ndarray:
        themes = rng.standard_normal((*shape, 3))[..., np.arange(measures) % 3]
        return 0.8 * themes + 0.6 * rng.standard_normal((*shape, measures))

    noise = themed(weeks, stores)
    if chain.noise == "heavy":
        noise *= np.sqrt(3 / rng.chisquare(5, noise.shape))
    if chain.noise == "sticky":
        for week in range(1, weeks):
            noise[week] = 0.5 * noise[week - 1] + np.sqrt(0.75) * noise[week]
    if plant == "structure":
        noise[-1, : int(size * stores), 1] *= -1
    if plant in ("row", "group", "overall"):
        rows = {"row": [0], "group": slice(2, None, REGIONS), "overall": slice(None)}[plant]
        noise[-1, rows, 1] += size * (2 if stores == 1 else 1 if chain.labelled else 0.25)
    if not chain.labelled:
        return 100 * np.exp(0.5 * (noise + 0.03 * themed(weeks, 1)))

    logs = 0.5 * themed(1, stores) + 0.05 * (noise + 0.3 * themed(weeks, 1))
    if chain.noise == "trend":
        logs += 0.02 * np.arange(weeks)[:, None, None]
    if chain.noise == "signed":
        return 100 * logs
    values = 1000 * np.exp(logs)
    if chain.noise == "counts":
        values[..., 2::3] = rng.poisson(values[..., 2::3] * np.geomspace(1e-4, 1e-2, measures // 3))
    return values


def changes(
    rng: np.random.Generator, chain: Chain, plant: str | None = None, size: float = 0
) -> list[tuple[str, str | None, set]]:
    values = simulate(rng, chain, plant, size)
    blank = (rng.random(values.shape) < 0.01) & (np.arange(chain.measures) != 1)
    cells = np.where(blank, np.nan, values).reshape(-1, chain.measures)
    week, store = np.divmod(np.arange(len(cells)), chain.stores)
    table = pl.DataFrame(
        cells, [f"m{number}" for number in range(chain.measures)], orient="row"
    ).with_columns(
        week=pl.Series(np.datetime64(MONDAY) + 7 * week),
        store="s" + pl.lit(pl.Series(store)).cast(pl.String),
        region="r" + pl.lit(pl.Series(store % REGIONS)).cast(pl.String),
    )
    found = pcareport.compare(
        table.head(-chain.stores),
        table.tail(chain.stores),
        date="week",
        label="store" if chain.labelled else "",
        group="region",
    )
    return [(c.kind, c.subject, {c.drivers[0].variable, c.drivers[0].partner}) for c in found.details]


def plants(chain: Chain) -> dict[str, str | None]:
    """The kinds of change that this chain can show, and the subject of each."""
    possible = {
        "overall": True,
        "group": chain.stores > 1,
        "row": chain.labelled and chain.stores > 1,
        "structure": chain.stores >= 40 and (chain.weeks >= 3 or not chain.labelled),
    }
    return {kind: {"group": "r2", "row": "s0"}.get(kind) for kind, can in possible.items() if can}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--trials", type=int, default=400, help="quiet weeks; a quarter as many of each change"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| chain | quiet weeks with an alarm | overall | group | row | structure | with something else |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for number, chain in enumerate(CHAINS):
        rng = np.random.default_rng([options.seed, number])
        alarms = np.mean([bool(changes(rng, chain)) for _ in range(options.trials)])
        cells, extras = dict.fromkeys(("overall", "group", "row", "structure"), "–"), []
        for kind, subject in plants(chain).items():
            rates = []
            for size in SIZES[kind]:
                lists = [changes(rng, chain, kind, size) for _ in range(options.trials // 4)]
                rates.append(
                    np.mean([any(c[:2] == (kind, subject) and TARGET in c[2] for c in one) for one in lists])
                )
                extras += [any(c[:2] != (kind, subject) for c in one) for one in lists]
            cells[kind] = " / ".join(f"{rate:.0%}" for rate in rates)
        print(
            f"| {chain.name} | {alarms:.1%} | {' | '.join(cells.values())} | {np.mean(extras):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
