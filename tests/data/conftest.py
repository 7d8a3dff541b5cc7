import pytest

from pcareport.data import decoding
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
    """The values of each note with one code, after a pass over every number column."""

    def notes(source, code, **options):
        table = open_table(source, ReadOptions(**options))
        list(table.batches([index for index, kind in enumerate(table.kinds) if kind == "number"]))
        return [dict(note.values) for note in table.notes() if note.code == code]

    return notes


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of some thousand lines stream as a large one does."""
    monkeypatch.setattr(decoding, "FIRST_BLOCK_BYTES", 20_000)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(decoding, "FOOTER_BYTES", 500)
