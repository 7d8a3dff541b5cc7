"""`pcareport report`."""

from pathlib import Path
from typing import Any

import click

from pcareport.cli.flags import FILE, Sectioned, expand_wildcards, flags, pick
from pcareport.cli.outputs import (
    check_outputs,
    default_output,
    email_option,
    figures_option,
    open_input,
    output_option,
    publish,
    sender,
    wrote,
)
from pcareport.options import Options, ReportOptions, build


@click.command(cls=Sectioned)
@click.argument("data", nargs=-1, required=True, callback=expand_wildcards)
@output_option
@click.option("--scores", type=FILE, help="A .csv or .parquet for every row's scores.")
@click.option("--save-model", type=FILE, help="A file for the model, to score new rows with later.")
@figures_option
@email_option
@flags(Options, ReportOptions)
def report(
    data: tuple[str, ...],
    outputs: tuple[Path, ...],
    scores: Path | None,
    save_model: Path | None,
    figures: Path | None,
    email: Path | None,
    **given: Any,
) -> None:
    """Analyse a table and write its report.

    DATA is one or more CSV, Excel, Parquet, Arrow or JSON Lines files with the same columns, or - for
    standard input.
    """
    outputs = outputs or (default_output(data[0]),)
    check_outputs(data, outputs, scores, save_model)
    settings = build(Options, pick(Options, given))
    send = sender(email)

    from pcareport.analysis import analyze
    from pcareport.render.report import Report

    analysis = analyze(open_input(data, settings), **pick(Options, given))
    made = Report(analysis, **pick(ReportOptions, given))
    if save_model:
        analysis.model.save(save_model)
        wrote(save_model)
    if scores:
        from pcareport.render.scores import write_scores

        write_scores(analysis.score_batches(), scores)
        wrote(scores)
    publish(made, outputs, send, figures)
