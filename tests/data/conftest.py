from dataclasses import asdict

import numpy as np
import polars as pl
import pytest

from pcareport.data.formats import decoding
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import open_table
from pcareport.findings import reading
from pcareport.options import Options, ReadOptions
from pcareport.text.resources import catalogue
from pcareport.text.translator import Translator


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Write text or bytes to a new file."""
    folder = tmp_path_factory.mktemp("saved")

    def save(content, name="table.csv", encoding="utf-8"):
        path = folder / str(sum(1 for _ in folder.iterdir())) / name
        path.parent.mkdir()
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def noted():
    """One field of the read log, as a list of dicts, after a pass over every number column."""

    def notes(source, code, **options):
        table = open_table(source, ReadOptions(**options))
        batches = table.batches([index for index, kind in enumerate(table.kinds) if kind == "number"])
        log = sum((batch.log for batch in batches), ReadLog())
        found = getattr(log, "total_rows" if code == "total_row" else code) or ()
        return [asdict(one) for one in (found if isinstance(found, tuple) else [found])]

    return notes


@pytest.fixture(scope="session")
def page_one():
    """What page one says of how a source was read, which must be sayable in Japanese too."""

    def said(source, **options):
        table = open_table(source, Options(**options))
        batches = table.batches([index for index, kind in enumerate(table.kinds) if kind == "number"])
        log = sum((batch.log for batch in batches), ReadLog())
        english, japanese = (Translator(catalogue(language, None)) for language in ("en", "ja"))
        japanese.paragraph(reading.in_full(log) + reading.for_page_one(log))
        return english.paragraph(reading.for_page_one(log))

    return said


@pytest.fixture(scope="session")
def shops():
    """Makes seeded rows of a name, three counts and a rate."""

    def make(rows=20, seed=0):
        rng = np.random.default_rng(seed)
        sales, visits, staff = (rng.integers(low, 9 * low, rows) for low in (10_000, 700, 20))
        columns = {"sales": sales, "visits": visits, "staff": staff, "rate": (sales / visits).round(1)}
        return pl.DataFrame({"shop": [f"Shop {row}" for row in range(rows)], **columns})

    return make


@pytest.fixture
def passes(monkeypatch):
    """A list that gains an item each time a text file is read to its end."""
    done, blocks = [], decoding.Text.blocks

    def counted(text):
        for block, last in blocks(text):
            done.extend([text.file.name] * last)
            yield block, last

    monkeypatch.setattr(decoding.Text, "blocks", counted)
    return done


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of some thousand lines stream as a large one does."""
    monkeypatch.setattr(decoding, "FIRST_BLOCK_BYTES", 20_000)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(decoding, "FOOTER_BYTES", 500)
