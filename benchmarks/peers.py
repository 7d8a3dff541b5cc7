"""pcareport against what users would pick instead."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import prince
from harness import PCAREPORT, call, heading, process, race, row, shown, table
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
    for shape in ((1_200_000, 40), (80_000, 500), (200, 20_000)):
        in_memory(*shape)
    table(5_000_000, 30).write_parquet(folder / "tall.parquet")
    whole_process("Parquet of 5M × 30", folder / "tall.parquet", "pandas.read_parquet")
    table(1_500_000, 32, decimals=4).write_csv(folder / "tall.csv")
    whole_process("CSV of 1.5M × 32", folder / "tall.csv", "pandas.read_csv")
    timed = race({"help": process(PCAREPORT, "--help")}, 5)
    row("`pcareport --help`", shown(timed["help"].seconds), "", "", "", "")


def cold_report(folder):
    data = folder / "stores.csv"
    table(45, 9, decimals=2).insert_column(
        0, pl.Series("store", [f"Store {i}" for i in range(45)])
    ).write_csv(data)
    ours = {
        engine: process(PCAREPORT, "report", data, "-o", folder / "ours.pdf", "--pdf-engine", engine)
        for engine in ("weasyprint", "plutoprint")
    }
    usual = process(sys.executable, Path(__file__).with_name("usual_report.py"), data, folder / "usual.pdf")
    timed = race(ours | {"usual": usual}, 5)
    first = (
        PCA()
        .fit(StandardScaler().fit_transform(pl.read_csv(data).drop("store")))
        .explained_variance_ratio_[0]
    )
    for engine, title in zip(
        ours, ("Cold command, 45 × 9 CSV to the full PDF", "The same with PlutoPrint"), strict=True
    ):
        assert f"{first:.1%}" in timed[engine].result
        also = f"{timed['usual'].cpu / timed[engine].cpu:.1f}× in CPU time"
        report(title, {"pcareport": timed[engine], "usual": timed["usual"]}, "usual", also)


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
    timed = race(contenders, 7, once=["prince"])
    agree({name: timing.result for name, timing in timed.items()})
    bare = f"{timed['pcareport'].seconds / timed['bare'].seconds:.1f}× the bare matrix product"
    report(f"`fit`, frame of {rows:,} × {columns:,}", timed, "scikit-learn", bare)


def whole_process(title, path, read):
    contenders = {
        name: process(
            sys.executable, "-c", f"path = {str(path)!r}; {code.format(read=read)}; print(shares.tolist())"
        )
        for name, code in WHOLE_PROCESS.items()
    }
    timed = race(contenders, 5, once=["prince"])
    agree({name: json.loads(timing.result) for name, timing in timed.items()})
    memory = f"{timed['pcareport'].megabytes:,.0f} MB against {timed['scikit-learn'].megabytes:,.0f} MB"
    report(f"`fit`, {title}, whole process", timed, "scikit-learn", memory)


def agree(shares):
    ours = shares["pcareport"]
    np.testing.assert_allclose(ours, shares["scikit-learn"][: len(ours)], rtol=1e-8)
    # prince's solver is randomized, and finds only the components that it is asked for.
    np.testing.assert_allclose(ours[:PRINCE_COMPONENTS], shares["prince"], rtol=1e-3)


def report(title, timed, peer, also):
    ours, theirs = timed["pcareport"].seconds, timed[peer].seconds
    by_prince = shown(timed["prince"].seconds) if "prince" in timed else ""
    row(title, shown(ours), shown(theirs), f"{theirs / ours:.1f}×", by_prince, also)
