"""Timing contenders side by side, and the tables that they are timed on."""

import os
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_info

PCAREPORT = str(Path(sys.executable).with_name("pcareport"))
# Python forks before it runs a command, and the child would count our own memory as its peak.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    """The peak of the largest process; 0 for a call in this one."""
    result: Any


def table(rows, columns, seed=0, decimals=None):
    """Columns in assorted units that follow three themes."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(columns, 3)) @ rng.normal(size=(3, rows)) + rng.normal(size=(columns, rows))
    values = (values + 10) * rng.uniform(1, 100, (columns, 1))
    values = values if decimals is None else values.round(decimals)
    return pl.DataFrame({f"measure_{index}": column for index, column in enumerate(values)})


def call(function):
    """A contender in this process. Like `process`, it returns a Timing."""

    def contender():
        start, cpu = time.perf_counter(), time.process_time()
        result = function()
        return Timing(time.perf_counter() - start, time.process_time() - cpu, 0, result)

    return contender


def process(*command):
    def contender():
        launch = [sys.executable, "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")
        *printed, measured = done.stdout.splitlines()
        return Timing(*map(float, measured.split()), "\n".join(printed))

    return contender


def race(contenders, rounds, patience=float("inf"), once=()):
    """Interleaved, so that a slow spell of the machine costs each alike. Medians, and the last results.

    No round starts after `patience` seconds, and the contenders in `once` run only in the first.
    """
    runs = {name: [] for name in contenders}
    start = time.perf_counter()
    for _ in range(rounds):
        for name, contender in contenders.items():
            if not (name in once and runs[name]):
                runs[name].append(contender())
                time.sleep(0.1)  # BLAS threads spin for a while after their work
        if time.perf_counter() - start > patience:
            break
    columns = {name: list(zip(*found, strict=True)) for name, found in runs.items()}
    return {
        name: Timing(statistics.median(seconds), statistics.median(cpu), max(megabytes), results[-1])
        for name, (seconds, cpu, megabytes, results) in columns.items()
    }


def shown(seconds):
    return f"{seconds:.3f} s" if seconds < 0.5 else f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def machine():
    names = ("polars", "numpy", "weasyprint", "plutoprint", "pandas", "scikit-learn", "prince")
    versions = ", ".join(f"{name} {version(name)}" for name in names)
    kernels = " or ".join(sorted({pool.get("architecture", "") for pool in threadpool_info()} - {""}))
    return f"{os.cpu_count()} cores, BLAS kernels for {kernels}, Python {sys.version.split()[0]}, {versions}"
