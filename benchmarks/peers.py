"""pcareport against what users would pick instead."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import prince
from harness import PCAREPORT, call, heading, process, race, row, table
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import pcareport

PRINCE_COMPONENTS = 3
WHOLE_PROCESS = {
    "pcareport": "import pcareport; shares = pcareport.fit(path).pca.proportion",
    "scikit-learn": "import pandas; from sklearn import decomposition as d, preprocessing as p; "
    "shares = d.PCA().fit(p.StandardScaler().fit_transform({read}(path))).explained_variance_ratio_",
    "prince": "import pandas, prince; "
    "shares = prince.PCA(n_components=3, random_state=0).fit({read}(path)).percentage_of_variance_ / 100",
}


def run(folder):
    heading("Work", "pcareport", "Usual choice", "Ratio", "prince", "Also")
    cold_report(folder)
    for shape in ((1_000_000, 50), (100_000, 500), (200, 20_000)):
        in_memory(*shape)
    table(5_000_000, 30).write_parquet(folder / "tall.parquet")
    whole_process("Parquet of 5M × 30", folder / "tall.parquet", "pandas.read_parquet")
    table(1_000_000, 30, decimals=4).write_csv(folder / "tall.csv")
    whole_process("CSV of 1M × 30", folder / "tall.csv", "pandas.read_csv")
    seconds, _, _ = race({"help": process(PCAREPORT, "--help")}, 5)
    row("`pcareport --help`", f"{seconds['help']:.2f} s", "", "", "", "")


def cold_report(folder):
    data = folder / "stores.csv"
    table(45, 9, decimals=2).insert_column(
        0, pl.Series("store", [f"Store {i}" for i in range(45)])
    ).write_csv(data)
    ours = process(PCAREPORT, "report", data, "-o", folder / "ours.pdf")
    usual = process(sys.executable, Path(__file__).with_name("usual_report.py"), data, folder / "usual.pdf")
    seconds, _, printed = race({"pcareport": ours, "usual": usual}, 7)
    first = (
        PCA()
        .fit(StandardScaler().fit_transform(pl.read_csv(data).drop("store")))
        .explained_variance_ratio_[0]
    )
    assert f"{first:.1%}" in printed["pcareport"]
    report("Cold command, 45 × 9 CSV to the full PDF", seconds, "usual", "")


def in_memory(rows, columns):
    frame = table(rows, columns)
    array, pandas_frame = frame.to_numpy(), frame.to_pandas()
    contenders = {
        "pcareport": call(lambda: pcareport.fit(frame).pca.proportion),
        "scikit-learn": call(
            lambda: PCA().fit(StandardScaler().fit_transform(array)).explained_variance_ratio_
        ),
        "prince": call(
            lambda: (
                prince.PCA(n_components=PRINCE_COMPONENTS, random_state=0)
                .fit(pandas_frame)
                .percentage_of_variance_
                / 100
            )
        ),
        "bare": call(lambda: array.T @ array if rows > columns else array @ array.T),
    }
    seconds, _, shares = race(contenders, 5)
    agree({name: found for name, found in shares.items() if name != "bare"})
    bare = f"{seconds['pcareport'] / seconds['bare']:.1f}× the bare matrix product"
    report(f"`fit`, frame of {rows:,} × {columns:,}", seconds, "scikit-learn", bare)


def whole_process(title, path, read):
    contenders = {
        name: process(
            sys.executable, "-c", f"path = {str(path)!r}; {code.format(read=read)}; print(shares.tolist())"
        )
        for name, code in WHOLE_PROCESS.items()
    }
    seconds, peaks, printed = race(contenders, 3)
    agree({name: json.loads(text) for name, text in printed.items()})
    memory = f"{peaks['pcareport']:,.0f} MB against {peaks['scikit-learn']:,.0f} MB"
    report(f"`fit`, {title}, whole process", seconds, "scikit-learn", memory)


def agree(shares):
    ours = shares["pcareport"]
    np.testing.assert_allclose(ours, shares["scikit-learn"][: len(ours)], rtol=1e-8)
    # prince's solver is randomized, and finds only the components that it is asked for.
    np.testing.assert_allclose(ours[:PRINCE_COMPONENTS], shares["prince"], rtol=1e-3)


def report(title, seconds, peer, also):
    ours = seconds["pcareport"]
    by_prince = f"{seconds['prince']:.2f} s" if "prince" in seconds else ""
    row(
        title,
        f"{ours:.3f} s" if ours < 1 else f"{ours:.2f} s",
        f"{seconds[peer]:.2f} s",
        f"{seconds[peer] / ours:.1f}×",
        by_prince,
        also,
    )
