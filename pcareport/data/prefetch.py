"""Reading on while the last thing read is worked on."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pcareport.data.table import Batch, Table
from pcareport.data.threads import one_blas_thread

Item = TypeVar("Item")


def prefetch(items: Iterator[Item]) -> Iterator[Item]:
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item


def prefetch_batches(table: Table, numbers: Sequence[int], texts: Sequence[int]) -> Iterator[Batch]:
    """A table's batches. Where it is streamed, the next is read while this one is worked on."""
    batches = table.batches(numbers, texts)
    if not table.streamed:
        yield from batches
        return
    with one_blas_thread():
        yield from prefetch(batches)
