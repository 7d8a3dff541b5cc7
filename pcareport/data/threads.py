"""Sharing the cores between reading and BLAS, whose threads spin and so fight any other work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    """Found once: the search runs in a C callback, which swallows a Ctrl-C."""
    return ThreadpoolController().select(user_api="blas")


class _Limit:
    """The limit is the whole process's, so overlapping users share one, and the last of them lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[int]:
        """Yields how many threads were freed."""
        with self._lock:
            freed = 1
            if not self._users:
                blas = _blas()
                freed = min((pool["num_threads"] for pool in blas.info()), default=1)
                self._undo.enter_context(blas.limit(limits=1))
            self._users += 1
        try:
            yield freed
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


one_blas_thread = _Limit()
