"""The `pcareport` command: arguments, progress and exit codes only."""

import gc
import io
import signal
import sys
import warnings

import click

from pcareport.cli.commands import main

__all__ = ["main", "run"]


def run() -> None:
    """`main`, with the settings that are for a process of our own to make, never for a library."""
    # Layout makes millions of objects and little garbage; collecting would take a third of the run.
    gc.set_threshold(5_000_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
    # Unwind as for Ctrl-C, so that no partial file stays behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        main()
    finally:
        gc.freeze()  # spares the collection at exit
