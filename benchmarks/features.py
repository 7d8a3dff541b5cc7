"""Every feature, through the API and the command line, at the usual size and at larger ones."""

import datetime as dt
import shutil

import numpy as np
import polars as pl
from harness import PCAREPORT, call, heading, process, race, row, table

import pcareport

COLUMNS = 20


def described(rows, columns=COLUMNS):
    index = pl.int_range(pl.len())
    return table(rows, columns, seed=rows, decimals=3).with_columns(
        name=pl.format("店舗{}", index), kind=pl.format("kind {}", index % 5)
    )


def write_messy(frame, path):
    marked = frame.with_columns(
        pl.selectors.float().cast(pl.String).str.replace(".", ",", literal=True) + " "
    )
    path.write_bytes(
        ("売上の一覧\n\n" + marked.write_csv(separator=";")).replace("\n", "\r\n").encode("cp932")
    )


def with_blanks(frame):
    """In 2% of the cells."""
    numbers = frame.select(pl.selectors.float())
    blank = np.random.default_rng(0).random(numbers.shape[::-1]) < 0.02
    return frame.with_columns(pl.when(~pl.Series(mask)).then(pl.nth(j)) for j, mask in enumerate(blank))


def skewed(frame):
    numbers = pl.selectors.float()
    return frame.with_columns(((numbers - numbers.mean()) / numbers.std() * 1.5).exp())


def dated(frame):
    """Random walks, an hour apart."""
    numbers = pl.selectors.float()
    hours = dt.datetime(2015, 1, 1) + pl.duration(hours=pl.int_range(pl.len()))
    return frame.select((numbers - numbers.mean()).cum_sum(), time=hours)


def with_categories(frame):
    """A quarter of the columns become four levels each."""
    some = pl.nth(range(frame.width // 4))
    return frame.with_columns(
        ("level " + (some.rank("ordinal") * 4 // (pl.len() + 1)).cast(pl.String)).name.keep()
    )


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "messy.csv": write_messy,
    "parquet": pl.DataFrame.write_parquet,
    "blanks.parquet": lambda frame, path: with_blanks(frame).write_parquet(path),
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
    ("PDF with PlutoPrint", "parquet", "pdf", {"pdf_engine": "plutoprint"}, 1_000_000),
    ("PDF in Japanese", "parquet", "pdf", {"lang": "ja"}, 1_000_000),
    ("Email", "parquet", "eml", {}, 1_000_000),
    ("Workbook", "parquet", "xlsx", {}, 100_000),
]
# Title, what is done to the table first, and options.
OPTIONS = [
    ("No option", None, {}),
    ("`--missing auto`, 2% of cells blank", with_blanks, {"missing": "auto"}),
    ("`--transform auto`, skewed columns", skewed, {"transform": "auto"}),
    ("`--transform change`", dated, {"transform": "change"}),
    ("`--categories analyse`, a quarter of the columns", with_categories, {"categories": "analyse"}),
    ("`--segments auto`", None, {"segments": "auto"}),
    ("`--rotate promax`", None, {"rotate": "promax"}),
    ("`--figures`", None, {"figures": True}),
]
# The usual size, ten times its rows, ten times its columns, and a large table.
SHAPES = [(500, 20), (5000, 20), (500, 200), (100_000, 20)]
TITLES = ("Work", "Sizes", "API", "Command", "Command's peak memory")


def formats(folder):
    heading(*TITLES)

    def source(kind, rows):
        if not (path := folder / f"{rows}.{kind}").exists():
            WRITERS[kind](described(rows), path)
        return path

    for title, kind, suffix, options, large in REPORTS:
        sizes = (200, large // 10, large)
        measure(
            title,
            counted(sizes, "rows"),
            [reporting(source(kind, rows), folder / f"out.{suffix}", options) for rows in sizes],
        )

    sizes, model = (200, 100_000, 1_000_000), folder / "model.json"
    pcareport.fit(source("parquet", 200)).save(model)
    measure(
        "Scoring",
        counted(sizes, "rows"),
        [scoring(model, source("parquet", rows), folder / "s.parquet") for rows in sizes],
    )


def options(folder):
    shapes = " / ".join(f"{rows:,} × {columns}" for rows, columns in SHAPES)
    heading("To HTML, with", f"API, for {shapes}", *TITLES[3:])
    for title, prepare, given in OPTIONS:
        paths = [folder / f"{rows}x{columns}.parquet" for rows, columns in SHAPES]
        for shape, path in zip(SHAPES, paths, strict=True):
            (prepare(described(*shape)) if prepare else described(*shape)).write_parquet(path)
        measure(title, None, [reporting(path, folder / "out.html", given) for path in paths])


def periods(folder):
    heading(*TITLES)
    for title, contenders, sizes in (
        ("`compare`, 13 weeks, to PDF", comparing, (50, 500, 5000)),
        ("Weekly run, three years of history", weekly, (50, 500, 5000)),
        ("`replay` of the last 52 weeks of those", replaying, (50, 500)),
    ):
        measure(title, counted(sizes, "labels"), [contenders(folder, labels) for labels in sizes])


def counted(sizes, unit):
    return " / ".join(f"{size:,}" for size in sizes) + f" {unit}"


def measure(title, sizes, pairs):
    """Each pair is the API's contender, if there is one, and the command's."""
    ways = ("api", "command")
    if pairs[0][0]:
        pairs[0][0]()  # its imports
    timed = [
        race({way: run for way, run in zip(ways, pair, strict=True) if run}, 3, patience=2) for pair in pairs
    ]
    times = [
        " / ".join(f"{one[way].seconds:.2f}" for one in timed) + " s" if way in timed[0] else ""
        for way in ways
    ]
    peak = max(one["command"].megabytes for one in timed)
    row(title, *filter(None, [sizes]), *times, f"{peak:,.0f} MB")


def reporting(data, output, options):
    figures = output.with_name("figures") if "figures" in options else None
    looks = {key: value for key, value in options.items() if key in ("lang", "pdf_engine")}
    analysed = {key: value for key, value in options.items() if key not in (*looks, "figures")}

    def api():
        report = pcareport.Report(pcareport.analyze(data, **analysed), **looks)
        report.write(output)
        if figures:
            report.write_figures(figures)

    typed = analysed | looks | ({"figures": figures} if figures else {})
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in typed.items()]
    return call(api), process(PCAREPORT, "report", data, "-o", output, *flags)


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


def write_job(folder, labels):
    history(labels, 156).write_csv(folder / f"history{labels}.csv")
    job = folder / f"job{labels}.toml"
    job.write_text(
        f'data = "history{labels}.csv"\ndate = "week"\nlabel = "store"\ngroup = "region"\noutput = "weeks"'
    )
    return job


def replaying(folder, labels):
    job, start = write_job(folder, labels), dt.date(2024, 1, 1) + dt.timedelta(weeks=104)

    def api():
        weeks = pcareport.replay(folder / f"history{labels}.csv", start=start, label="store", group="region")
        assert len([pcareport.Report(week).verdict for week in weeks]) == 52

    return call(api), process(PCAREPORT, "replay", job, "--from", start)


def weekly(folder, labels):
    job = write_job(folder, labels)

    def command():
        shutil.rmtree(folder / "weeks", ignore_errors=True)
        return process(PCAREPORT, "weekly", job, "--week", "latest")()

    return None, command
