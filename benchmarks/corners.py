"""Inputs of awkward shapes, each beside its nearest ordinary case."""

import numpy as np
from features import described
from harness import PCAREPORT, call, heading, process, race, row, shown, table

import pcareport


def run(folder):
    heading("Work", "Time", "CPU time", "Against", "Its time", "Ratio")

    def command(*data, to):
        return process(PCAREPORT, "report", *data, "-o", folder / f"out.{to}")

    table(120, 2200, decimals=3).write_csv(wide := folder / "wide.csv")
    compare("Workbook for 120 × 2,200", command(wide, to="xlsx"), "its PDF", command(wide, to="pdf"))
    described(100_000).write_parquet(tall := folder / "tall.parquet")
    compare("Workbook for 100,000 × 20", command(tall, to="xlsx"), "its PDF", command(tall, to="pdf"))

    rows = described(800 * 50)
    rows.write_csv(whole := folder / "whole.csv")
    parts = [folder / f"part{index:03}.csv" for index in range(800)]
    for part, path in zip(rows.iter_slices(50), parts, strict=True):
        part.write_csv(path)
    many, one = (call(lambda data=data: pcareport.analyze(data).model.pca.values) for data in (parts, whole))
    timed = compare("`analyze`, 800 files of 50 rows", many, "one file of them all", one)
    np.testing.assert_allclose(timed["work"].result, timed["against"].result)
    compare("The same by command, to JSON", command(*parts, to="json"), "one file", command(whole, to="json"))

    table(5000, 2000, decimals=3).write_parquet(large := folder / "large.parquet")
    timing = command(large, to="pdf")()
    row("PDF for 5,000 × 2,000", shown(timing.seconds), shown(timing.cpu), "", "", "")


def compare(title, work, other_title, other):
    timed = race({"work": work, "against": other}, 3, patience=15)
    ours, theirs = timed.values()
    ratio = f"{ours.seconds / theirs.seconds:.1f}×"
    row(title, shown(ours.seconds), shown(ours.cpu), other_title, shown(theirs.seconds), ratio)
    return timed
