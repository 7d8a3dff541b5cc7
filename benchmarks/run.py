"""Print the tables of docs/performance.md.

    python benchmarks/run.py [peers] [features] [huge]

`huge` needs 12 GB in the temporary folder, and runs only when it is named.
"""

import json
import sys
import tempfile
from pathlib import Path

import features
import numpy as np
import peers
import polars as pl
from harness import PCAREPORT, heading, machine, process, race, row, table


def huge(folder):
    heading("Work", "Time", "Peak memory")
    part, data, model = table(1_000_000, 30), folder / "huge.parquet", folder / "model.json"
    pl.concat([part.lazy()] * 50).sink_parquet(data)
    outputs = ["-o", folder / "r.pdf", "-o", folder / "r.json", "--save-model", model]
    for title, words in {
        "Full report from 50M × 30 Parquet": ["report", data, *outputs],
        "The same with `--scores`": ["report", data, *outputs, "--scores", folder / "s.parquet"],
        "`score` on the same rows": ["score", model, data, "-o", folder / "s.parquet"],
    }.items():
        seconds, peaks, _ = race({"run": process(PCAREPORT, *words)}, 1)
        row(title, f"{seconds['run']:.0f} s", f"{peaks['run']:,.0f} MB")
    found = json.loads((folder / "r.json").read_text("utf-8"))["eigenvalues"]
    np.testing.assert_allclose(found, np.linalg.eigvalsh(np.corrcoef(part.to_numpy().T))[::-1], rtol=1e-9)


if __name__ == "__main__":
    print(machine())
    for name in sys.argv[1:] or ["peers", "features"]:
        with tempfile.TemporaryDirectory() as folder:
            {"peers": peers.run, "features": features.run, "huge": huge}[name](Path(folder))
