"""Parquet, Arrow and JSON Lines files."""

import base64
import codecs
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from pcareport.data.files import File
from pcareport.data.formats.frames import Frame
from pcareport.data.read_log import ReadLog
from pcareport.errors import DataError

MOST_DECIMAL_DIGITS = 38
# In an Arrow schema, a time zone such as +05:30. polars knows only those of whole hours.
_ODD_ZONE = rb"\x06\0\0\0[-+][01][0-9]:(?:15|30|45)\0"
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


def read_parquet(file: File) -> Frame:
    schema = base64.b64decode(pl.read_parquet_metadata(file.path).get("ARROW:schema", ""))
    return _frame(lambda: pl.scan_parquet(file.path, glob=False, hive_partitioning=False), schema, "Parquet")


def read_arrow(file: File) -> Frame:
    with file.open() as stream:
        start = stream.read(16)
        # The schema is the first message, after its length.
        schema = start + stream.read(int.from_bytes(start[start.find(b"\xff" * 4) + 4 :][:4], "little"))
    if file.start.startswith(b"ARROW1"):
        return _frame(lambda: pl.scan_ipc(file.path, glob=False, hive_partitioning=False), schema, "Arrow")
    if not (content := file.path.read_bytes()).endswith(b"\xff\xff\xff\xff\0\0\0\0"):
        raise DataError(f"{file.name} cannot be read: the stream is cut short. Export it again.")
    return _frame(lambda: pl.read_ipc_stream(content).lazy(), schema, "Arrow")


def read_json_lines(file: File) -> Frame:
    """Every line has a say in the types, so that a late key or word is not lost."""

    def scan(schema: pl.Schema | None) -> pl.LazyFrame:
        # This scan takes a path for a pattern, and knows no byte-order mark. Outside Unix it reads a
        # stream to its end, so each scan has its own.
        with file.path.open("rb", buffering=0) as stream:
            marked = file.start.startswith(codecs.BOM_UTF8)
            source = stream.read().removeprefix(codecs.BOM_UTF8) if marked else stream
            return pl.scan_ndjson(source, schema=schema, infer_schema_length=None)

    return Frame(scan(scan(None).collect_schema()), log=ReadLog(typed_format="JSON Lines"))


def _frame(scan: Callable[[], pl.LazyFrame], schema: bytes, form: str) -> Frame:
    if re.search(_ODD_ZONE, schema):
        with _any_zone():
            frame = _described(scan(), schema, form)
            cells = frame.cells.lazy().collect()
            return replace(frame, cells=pl.DataFrame(list(map(_with_known_zone, cells))))
    return _described(scan(), schema, form)


def _described(cells: pl.LazyFrame, schema: bytes, form: str) -> Frame:
    types = cells.collect_schema()
    unread = tuple(
        name
        for name, dtype in types.items()
        if isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > MOST_DECIMAL_DIGITS
    )
    if unread:
        cells = cells.drop(pl.selectors.by_name(unread))
    names = [name for name in types if name not in unread]
    index = _pandas_index(schema)
    return Frame(
        cells,
        row_names=[position for position, name in enumerate(names) if name in index],
        seekable=True,
        log=ReadLog(typed_format=form, unread_columns=unread),
    )


def _pandas_index(schema: bytes) -> list[str]:
    found = re.search(rb'\{"index_columns": ?(\[.*?\]), ?"col', schema)
    return [name for name in json.loads(found[1]) if isinstance(name, str)] if found else []


@contextmanager
def _any_zone() -> Iterator[None]:
    """polars offers no other way to open such a file."""
    before = os.environ.get(_ANY_ZONE)
    os.environ[_ANY_ZONE] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_ANY_ZONE]
        else:
            os.environ[_ANY_ZONE] = before


def _with_known_zone(column: pl.Series) -> pl.Series:
    """Such times as text, which keeps both the local time and the instant."""
    zone = getattr(column.dtype, "time_zone", None) or ""
    if not (isinstance(column.dtype, pl.Datetime) and ":" in zone):
        return column
    times = column.cast(pl.Int64).cast(pl.Datetime(column.dtype.time_unit))
    local = times.dt.offset_by(f"{zone[0].strip('+')}{zone[1:3]}h{zone[4:]}m")
    return local.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")
