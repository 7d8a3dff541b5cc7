import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tempfile
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pcareport
from pcareport.data import files, stack
from pcareport.data.sources import open_table, read
from pcareport.errors import DataError
from pcareport.options import ReadOptions


def zipped(content, *names):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names or ("__MACOSX/._t.csv", "README.txt", "data/t.csv"):
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_table_within_the_limit(saved, shops, monkeypatch, temporary, pack):
    path = saved(pack(shops().write_csv().encode()))
    assert read(path).equals(shops())
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(DataError, match="100 bytes when unpacked"):
        read(path)
    assert not list(temporary.iterdir())


def test_zip_of_two_tables_is_refused(saved):
    with pytest.raises(DataError, match=r'"a\.csv", "b\.csv"'):
        read(saved(zipped(b"a,b\n1,2\n", "a.csv", "b.csv")))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_full_disk_under_standard_input_is_exit_1(tmp_path):
    script = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000));"
        "runpy.run_module('pcareport', run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, "report", "-", "-o", tmp_path / "r.json"],
        input="a,b\n" + "1,2\n" * 9000,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "Could not write a temporary copy of standard input" in done.stderr


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "site,Température,Durée"),
        ("cp1252", "Ort,Größe,m³"),
        ("cp1252", "shop,£,°C"),
        ("cp932", "店舗,売上,客数"),
        ("cp949", "지역,학생수,상점수"),
        ("gb18030", "门店,销售额,客户数"),
        ("big5", "門市,銷售額,顧客數"),
        ("cp1251", "город,продажи,цена"),
    ],
)
def test_encoding_that_only_the_header_shows(saved, shops, encoding, names):
    text = names + "\n" + shops(200)[:, :3].write_csv(include_header=False)
    assert read(saved(text, encoding=encoding)).columns == names.split(",")


def test_pounds_in_cp1252_are_numbers(saved):
    assert read(saved('shop,a\nx,"£1,200"\ny,£35\n', encoding="cp1252"))["a"].to_list() == [1200, 35]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_file_that_changes_before_the_scores_are_read(themed, tmp_path, form):
    getattr(themed(9000), f"write_{form}")(tmp_path / "t")
    analysis = pcareport.analyze(tmp_path / "t")
    getattr(themed(9000, seed=1), f"write_{form}")(tmp_path / "t")
    with pytest.raises(DataError, match="changed while"):
        analysis.scores  # noqa: B018


@pytest.mark.usefixtures("small_blocks")
def test_file_that_grows_during_a_pass(saved, shops):
    path = saved(shops(9000).write_csv())
    batches = open_table(path, ReadOptions()).batches([1])
    next(batches)
    with path.open("a") as stream:
        stream.write("x,1,2")
    with pytest.raises(DataError, match="changed while"):
        list(batches)


def test_one_of_many_files_that_changes(saved, shops, monkeypatch):
    monkeypatch.setattr(stack, "MOST_KEPT_BYTES", 0)
    monkeypatch.setattr(stack, "SMALL_FILE_BYTES", 0)
    paths = [saved(shops(5, seed).write_csv()) for seed in range(20)]
    table = open_table(paths, ReadOptions())
    assert read(table).height == 100
    paths[1].write_text(shops(6).write_csv())
    with pytest.raises(DataError, match="changed while"):
        read(table)


def test_lazy_frame_whose_source_changes(themed, tmp_path):
    themed(9000).write_csv(tmp_path / "t.csv")
    analysis = pcareport.analyze(pl.scan_csv(tmp_path / "t.csv"))
    themed(9000, seed=1).write_csv(tmp_path / "t.csv")
    with pytest.raises(DataError, match="changed while"):
        analysis.scores  # noqa: B018


@pytest.mark.parametrize("wrap", [np.asarray, lambda values: pd.DataFrame(values, copy=False)])
def test_array_that_is_written_to(themed, wrap):
    values = np.array(themed().to_numpy(), order="F")
    analysis = pcareport.analyze(wrap(values))
    values[7, 2] += 1
    with pytest.raises(DataError, match="changed while"):
        analysis.scores  # noqa: B018


def test_small_files_are_read_together_as_they_would_be_alone(saved, shops, noted, passes):
    texts = [shops(5, seed).write_csv() for seed in range(30)]
    texts[7] = texts[7].replace("\nShop 3,", "\nShop 3,shut").removesuffix("\n")
    texts[12] += "Average,1,2,3,4\n"
    texts[20] = "Title\n" + texts[20]
    paths = [saved(text, f"{index}.csv") for index, text in enumerate(texts)]
    together = read(paths)
    assert len(passes) < 15
    assert together.equals(pl.concat(map(read, paths)))
    assert [(one["file"], one["line"]) for one in noted(paths, "stray_cells")] == [("7.csv", 5)]


def test_small_files_keep_their_own_decimal_marks(saved):
    paths = [saved(f"a;b\n1{mark}5;2{mark}250\n3;4\n") for mark in ",,.,"]
    assert read(paths).rows() == [(1.5, 2.25), (3, 4)] * 4


@pytest.mark.parametrize("shift", range(3))
def test_long_utf8_file_wherever_its_sample_is_cut(saved, shift):
    names = ["あ" * 30] * 4000
    text = "name,a\n" + "x" * shift + "".join(f"{name},1\n" for name in names)
    assert read(saved(text))["name"][1:].to_list() == names[1:]
