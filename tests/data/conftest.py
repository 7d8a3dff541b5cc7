from dataclasses import asdict

import pytest

from pcareport.data.formats import decoding
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import open_table
from pcareport.options import ReadOptions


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


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of some thousand lines stream as a large one does."""
    monkeypatch.setattr(decoding, "FIRST_BLOCK_BYTES", 20_000)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(decoding, "FOOTER_BYTES", 500)
