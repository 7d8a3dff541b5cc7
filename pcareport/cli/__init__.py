"""The `pcareport` command: arguments, progress and exit codes only."""

import gc
import io
import signal
import sys
import warnings
from contextlib import suppress

import click

from pcareport.cli.commands import main

__all__ = ["main", "run"]


def run() -> None:
    """`main`, with the settings that are for a process of our own to make, never for a library."""
    # Layout makes millions of objects and little garbage; collecting would take a third of the run.
    gc.set_threshold(5_000_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Into a file or pipe, Windows would use a code page that may have no Japanese.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
    # Unwind as for Ctrl-C, so that no partial file stays behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        # On Windows click would take sales[1].csv for a pattern, and read sales1.csv.
        main(windows_expand_args=False)
    except OSError as error:
        sys.exit(_last_words(error))
    finally:
        gc.freeze()  # spares the collection at exit


def _last_words(error: OSError) -> str:
    """Files that we open have their own messages, so one with no name is standard output."""
    with suppress(OSError):
        sys.stdout.close()  # or Python would try it again at exit, and complain
    return f"Error: {error.filename or 'Could not write the output'}: {error.strerror or error}."
