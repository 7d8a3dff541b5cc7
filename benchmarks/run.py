"""Print the tables of docs/performance.md.

    python benchmarks/run.py [peers] [corners] [features] [options] [weekly] [huge]

`huge` needs 12 GB in the temporary folder, and runs only when it is named.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import corners
import features
import numpy as np
import peers
import polars as pl
from harness import PCAREPORT, heading, machine, process, row, shown, table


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
        timing = process(PCAREPORT, *words)()
        row(title, shown(timing.seconds), f"{timing.megabytes:,.0f} MB")
    found = json.loads((folder / "r.json").read_text("utf-8"))["eigenvalues"]
    np.testing.assert_allclose(found, np.linalg.eigvalsh(np.corrcoef(part.to_numpy().T))[::-1], rtol=1e-9)


PARTS = {
    "peers": peers.run,
    "corners": corners.run,
    "features": features.formats,
    "options": features.options,
    "weekly": features.periods,
    "huge": huge,
}

if __name__ == "__main__":
    names = " ".join(sys.argv[1:]).replace(",", " ").split() or [name for name in PARTS if name != "huge"]
    if unknown := set(names) - PARTS.keys():
        sys.exit(f"There is no part {', '.join(sorted(unknown))}. Choose from {', '.join(PARTS)}.")
    print(machine())
    for name in names:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
        print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
