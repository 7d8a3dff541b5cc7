"""Timing contenders side by side, and the tables that they are timed on."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

PCAREPORT = str(Path(sys.executable).with_name("pcareport"))
# Python forks before it runs a command, and the child would count our own memory as its peak.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def table(rows, columns, seed=0, decimals=None):
    """Columns in assorted units that follow three themes."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(columns, 3)) @ rng.normal(size=(3, rows)) + rng.normal(size=(columns, rows))
    values = (values + 10) * rng.uniform(1, 100, (columns, 1))
    values = values if decimals is None else values.round(decimals)
    return pl.DataFrame({f"measure_{index}": column for index, column in enumerate(values)})


def call(function):
    """A contender in this process. Like `process`, it returns seconds, peak megabytes and a result."""

    def contender():
        start = time.perf_counter()
        result = function()
        return time.perf_counter() - start, None, result

    return contender


def process(*command):
    def contender():
        launch = [sys.executable, "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")
        *printed, measured = done.stdout.splitlines()
        seconds, megabytes = map(float, measured.split())
        return seconds, megabytes, "\n".join(printed)

    return contender


def race(contenders, rounds, patience=float("inf")):
    """Interleaved, so that a slow spell of the machine costs each alike. Medians, and the last results."""
    runs = {name: [] for name in contenders}
    start = time.perf_counter()
    for _ in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(contender())
            time.sleep(0.2)  # BLAS threads spin for a while after their work
        if time.perf_counter() - start > patience:
            break
    seconds = {name: statistics.median(run[0] for run in found) for name, found in runs.items()}
    peaks = {name: max(run[1] or 0 for run in found) for name, found in runs.items()}
    return seconds, peaks, {name: found[-1][2] for name, found in runs.items()}


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def machine():
    versions = f"Python {sys.version.split()[0]}, polars {pl.__version__}, numpy {np.__version__}"
    return f"{os.cpu_count()} cores, {versions}"
