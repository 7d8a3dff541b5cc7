"""`pcareport compare`."""

from pathlib import Path
from typing import Any

import click

from pcareport.cli.flags import Sectioned, flags, pick
from pcareport.cli.outputs import (
    check_outputs,
    default_output,
    email_option,
    figures_option,
    output_option,
    publish,
    sender,
)
from pcareport.options import CompareOptions, ReportOptions


@click.command(cls=Sectioned)
@click.argument("baseline")
@click.argument("current")
@output_option
@figures_option
@email_option
@flags(CompareOptions, ReportOptions)
def compare(
    baseline: str,
    current: str,
    outputs: tuple[Path, ...],
    figures: Path | None,
    email: Path | None,
    **given: Any,
) -> None:
    """Report what changed in CURRENT, against the earlier rows in BASELINE."""
    outputs = outputs or (default_output(current),)
    check_outputs((baseline, current), outputs, None, None)
    send = sender(email)

    from pcareport.monitor import compare
    from pcareport.render.report import Report

    comparison = compare(baseline, current, **pick(CompareOptions, given))
    publish(Report(comparison, **pick(ReportOptions, given)), outputs, send, figures)
