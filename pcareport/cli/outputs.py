"""What the commands share: opening the data, and checking, writing and sending the results."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pcareport.atomic import check_suffix, check_target
from pcareport.cli.flags import FILE
from pcareport.errors import OptionError
from pcareport.options import ReadOptions

if TYPE_CHECKING:
    from pcareport.data.table import Table
    from pcareport.render.report import Report

REPORT_SUFFIXES = (".html", ".json", ".xlsx", ".pdf", ".eml")
SCORE_SUFFIXES = (".csv", ".parquet")

output_option = click.option(
    "-o",
    "--output",
    "outputs",
    type=FILE,
    multiple=True,
    help="A .pdf, .html, .xlsx, .json or .eml to write. Repeatable. By default, a PDF named after the data.",
)
figures_option = click.option(
    "--figures",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="FOLDER",
    help="Also write every figure there, as PNG and SVG for slides.",
)
email_option = click.option(
    "--email", type=FILE, help="Also send the report, by the [email] table of this job file."
)


def sender(job: Path | None) -> "Callable[[Report], None] | None":
    """The settings are read now, so that a slip in them stops the run before any work."""
    if job is None:
        return None
    from pcareport.weekly.delivery import send_report
    from pcareport.weekly.job import load_email

    return partial(send_report, settings=load_email(job))


def open_input(data: Sequence[str], options: ReadOptions) -> "Table":
    from pcareport.cli.progress import with_progress
    from pcareport.data.sources import open_table

    return with_progress(open_table(data, options))


def default_output(data: str) -> Path:
    return Path(f"{'report' if data == '-' else Path(data).stem}.pdf")


def check_outputs(
    inputs: Sequence[str], reports: Sequence[Path], scores: Path | None, model: Path | None
) -> None:
    """Before any work is done, so that a slip in a name costs nothing."""
    targets = [path for path in (*reports, scores, model) if path]
    for path in targets:
        check_target(path, map(Path, inputs))
        if sum(other.resolve() == path.resolve() for other in targets) > 1:
            raise OptionError(f"{path} is named for two outputs. Give each its own name.")
    for path in reports:
        check_suffix(path, REPORT_SUFFIXES)
    if scores:
        check_suffix(scores, SCORE_SUFFIXES)


def publish(
    made: "Report",
    outputs: Sequence[Path],
    send: "Callable[[Report], None] | None",
    figures: Path | None = None,
) -> None:
    if figures:
        click.echo(f"Wrote {len(made.write_figures(figures)) // 2} figures to {figures}", err=True)
    # The PDF comes late, so that a machine without Pango still gets the rest.
    for path in sorted(outputs, key=lambda path: REPORT_SUFFIXES.index(path.suffix.lower())):
        wrote(made.write(path))
    click.echo(made.to_text())
    if send:
        send(made)
        click.echo("Sent the report.", err=True)


def wrote(path: Path) -> None:
    click.echo(f"Wrote {path}", err=True)
