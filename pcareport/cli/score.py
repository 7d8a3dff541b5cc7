"""`pcareport score`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pcareport.cli.flags import FILE, Sectioned, expand_wildcards, flags, pick
from pcareport.cli.outputs import check_outputs, wrote
from pcareport.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl


@click.command(cls=Sectioned)
@click.argument("model", type=FILE)
@click.argument("data", nargs=-1, required=True, callback=expand_wildcards)
@click.option("-o", "--output", type=FILE, required=True, help="The .csv or .parquet to write.")
@flags(ReadOptions)
def score(model: Path, data: tuple[str, ...], output: Path, **given: Any) -> None:
    """Score new rows with a model saved by `report --save-model`."""
    check_outputs((str(model), *data), (), output, None)

    from pcareport.cli.progress import with_progress
    from pcareport.data.read_log import EMPTY_LOG
    from pcareport.model.model import Model
    from pcareport.render.scores import left_unread, write_scores

    loaded = Model.load(model)
    table = with_progress(loaded.open(data, pick(ReadOptions, given)))
    log = EMPTY_LOG

    def batches() -> "Iterator[pl.DataFrame]":
        nonlocal log
        for scores, read in loaded.score_table(table):
            log += read
            yield scores

    write_scores(batches(), output)
    for sentence in left_unread(log):
        click.echo(sentence, err=True)
    wrote(output)
