"""Every feature, through the API and the command line, at two sizes."""

import datetime as dt
import shutil

import numpy as np
import polars as pl
from harness import PCAREPORT, call, heading, process, race, row, table

import pcareport

COLUMNS = 20


def described(rows):
    index = pl.int_range(pl.len())
    return table(rows, COLUMNS, seed=rows, decimals=3).with_columns(
        name=pl.format("店舗{}", index), kind=pl.format("kind {}", index % 5)
    )


def write_messy(frame, path):
    marked = frame.with_columns(
        pl.selectors.float().cast(pl.String).str.replace(".", ",", literal=True) + " "
    )
    path.write_bytes(
        ("売上の一覧\n\n" + marked.write_csv(separator=";")).replace("\n", "\r\n").encode("cp932")
    )


def write_blanks(frame, path):
    blank = np.random.default_rng(0).random((COLUMNS, frame.height)) < 0.02
    frame.with_columns(
        pl.when(~pl.Series(mask)).then(pl.nth(j)) for j, mask in enumerate(blank)
    ).write_parquet(path)


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "messy.csv": write_messy,
    "parquet": pl.DataFrame.write_parquet,
    "blanks.parquet": write_blanks,
    "arrow": pl.DataFrame.write_ipc,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": pl.DataFrame.write_excel,
}
# Title, input, output, options, and the larger size.
REPORTS = [
    ("CSV to JSON", "csv", "json", {}, 1_000_000),
    ("Messy cp932 CSV to JSON", "messy.csv", "json", {}, 1_000_000),
    ("Parquet to JSON", "parquet", "json", {}, 1_000_000),
    ("Arrow to JSON", "arrow", "json", {}, 1_000_000),
    ("JSON Lines to JSON", "jsonl", "json", {}, 1_000_000),
    ("Excel to JSON", "xlsx", "json", {}, 100_000),
    ("Without groups, to JSON", "parquet", "json", {"group": ""}, 1_000_000),
    ("Imputing 2% of cells, to JSON", "blanks.parquet", "json", {"missing": "impute"}, 1_000_000),
    ("HTML, with varimax", "parquet", "html", {"rotate": "varimax"}, 1_000_000),
    ("PDF", "parquet", "pdf", {}, 1_000_000),
    ("PDF in Japanese", "parquet", "pdf", {"lang": "ja"}, 1_000_000),
    ("Email", "parquet", "eml", {}, 1_000_000),
    ("Workbook", "parquet", "xlsx", {}, 100_000),
]


def run(folder):
    heading("Work", "Sizes", "API", "Command", "Command's peak memory")

    def source(kind, rows):
        if not (path := folder / f"{rows}.{kind}").exists():
            WRITERS[kind](described(rows), path)
        return path

    for title, kind, suffix, options, large in REPORTS:
        sizes = (200, large // 10, large)
        measure(
            title,
            "rows",
            sizes,
            [reporting(source(kind, rows), folder / f"out.{suffix}", options) for rows in sizes],
        )

    sizes, model = (200, 100_000, 1_000_000), folder / "model.json"
    pcareport.fit(source("parquet", 200)).save(model)
    measure(
        "Scoring",
        "rows",
        sizes,
        [scoring(model, source("parquet", rows), folder / "s.parquet") for rows in sizes],
    )
    sizes = (50, 500, 5000)
    measure("`compare`, 13 weeks, to PDF", "labels", sizes, [comparing(folder, labels) for labels in sizes])
    measure(
        "Weekly run, three years of history", "labels", sizes, [weekly(folder, labels) for labels in sizes]
    )


def measure(title, unit, sizes, pairs):
    results = [
        race({way: run for way, run in zip(("api", "command"), pair, strict=True) if run}, 3, patience=8)
        for pair in pairs
    ]
    times = [
        " / ".join(f"{seconds[way]:.2f}" for seconds, _, _ in results) + " s" if way in results[0][0] else ""
        for way in ("api", "command")
    ]
    row(
        title,
        " / ".join(f"{size:,}" for size in sizes) + f" {unit}",
        *times,
        f"{results[-1][1]['command']:,.0f} MB",
    )


def reporting(data, output, options):
    def api():
        analysis = pcareport.analyze(data, **{key: value for key, value in options.items() if key != "lang"})
        pcareport.Report(analysis, lang=options.get("lang", "en")).write(output)

    return call(api), process(
        PCAREPORT, "report", data, "-o", output, *(f"--{k}={v}" for k, v in options.items())
    )


def scoring(model, data, output):
    api = call(lambda: pcareport.Model.load(model).transform(data))
    return api, process(PCAREPORT, "score", model, data, "-o", output)


def history(labels, weeks):
    index = pl.int_range(pl.len())
    levels = table(labels, 12, seed=labels).to_numpy()
    values = np.tile(levels, (weeks, 1)) * np.random.default_rng(0).lognormal(0, 0.03, (labels * weeks, 12))
    return pl.DataFrame(values.round(2)).with_columns(
        week=dt.date(2024, 1, 1) + pl.duration(weeks=index // labels),
        store=pl.format("store {}", index % labels),
        region=pl.format("region {}", index % labels % 6),
    )


def comparing(folder, labels):
    rows, paths = history(labels, 13), [folder / f"{name}{labels}.csv" for name in ("before", "now")]
    rows.head(-labels).write_csv(paths[0])
    rows.tail(labels).write_csv(paths[1])
    api = call(lambda: pcareport.Report(pcareport.compare(*paths, label="store", group="region")).to_pdf())
    return api, process(
        PCAREPORT, "compare", *paths, "--label=store", "--group=region", "-o", folder / "c.pdf"
    )


def weekly(folder, labels):
    history(labels, 156).write_csv(folder / f"history{labels}.csv")
    job = folder / f"job{labels}.toml"
    job.write_text(
        f'data = "history{labels}.csv"\ndate = "week"\nlabel = "store"\ngroup = "region"\noutput = "weeks"'
    )

    def command():
        shutil.rmtree(folder / "weeks", ignore_errors=True)
        return process(PCAREPORT, "weekly", job, "--week", "latest")()

    return None, command
