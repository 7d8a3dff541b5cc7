"""A second process that loads the PDF engine while the first reads and analyses, and then prints for it.

WeasyPrint takes as long to import as a small analysis takes in all. A thread hides a third of it.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from typing import TYPE_CHECKING, Any

from pcareport.render.pdf.engines import load_printer
from pcareport.render.pdf.printer import Printer, Printout

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_worker: "Connection | None" = None


@contextmanager
def loading_engine(likely: str) -> Iterator[None]:
    """For a command, before it starts any work. Forking is safe only on Linux, and with no thread running."""
    global _worker
    if sys.platform != "linux" or threading.active_count() > 1 or {"numpy", "polars"} & sys.modules.keys():
        yield
        return
    context = get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, ours, likely))
    with suppress(OSError), theirs:  # no process to spare
        process.start()
        _worker = ours
    try:
        yield
    finally:
        _worker = None
        ours.close()
        if process.pid:
            process.kill()
            process.join()


def printer_for(wanted: str) -> Printer:
    return _Remote(_worker, wanted) if _worker else load_printer(wanted)


class _Remote:
    def __init__(self, worker: "Connection", wanted: str) -> None:
        self.worker, self.wanted = worker, wanted

    def end_of_summary(self, html: str) -> float | None:
        end: float | None = self._ask("end_of_summary", html)
        return end

    def write(self, printout: Printout) -> tuple[bytes, set[str]]:
        written: tuple[bytes, set[str]] = self._ask("write", printout)
        return written

    def _ask(self, method: str, argument: object) -> Any:
        with suppress(EOFError, OSError):
            self.worker.send((self.wanted, method, argument))
            return self.worker.recv()
        return getattr(load_printer(self.wanted), method)(argument)


def _serve(commander: "Connection", other_end: "Connection", likely: str) -> None:
    """It ends at any failure. The command then does the work itself, and so meets the error at first hand."""
    other_end.close()  # so that the command's death ends the wait
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(Exception):
        load_printer(likely)
        while True:
            wanted, method, argument = commander.recv()
            commander.send(getattr(load_printer(wanted), method)(argument))
