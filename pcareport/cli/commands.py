"""The commands. Each imports what it needs as it runs, so that --help is instant."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pcareport.atomic import check_suffix, check_target
from pcareport.cli.flags import FILE, Sectioned, flags, pick
from pcareport.cli.weekly import init, weekly
from pcareport.errors import OptionError, PcaReportError
from pcareport.options import CompareOptions, Options, ReadOptions, ReportOptions, build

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
email_option = click.option(
    "--email", type=FILE, help="Also send the report, by the [email] table of this job file."
)


class _Commands(click.Group):
    command_class = Sectioned

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PcaReportError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)
        except MemoryError:
            raise click.ClickException("Ran out of memory. Choose fewer columns, or use Parquet.") from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="pcareport")
def main() -> None:
    """Turn a table into a finished principal component analysis report."""


@main.command()
@click.argument("data", nargs=-1, required=True)
@output_option
@click.option("--scores", type=FILE, help="A .csv or .parquet for every row's scores.")
@click.option("--save-model", type=FILE, help="A file for the model, to score new rows with later.")
@email_option
@flags(Options, ReportOptions)
def report(
    data: tuple[str, ...],
    outputs: tuple[Path, ...],
    scores: Path | None,
    save_model: Path | None,
    email: Path | None,
    **given: Any,
) -> None:
    """Analyse a table and write its report.

    DATA is one or more CSV, Excel, Parquet, Arrow or JSON Lines files with the same columns, or - for
    standard input.
    """
    outputs = outputs or (_default_output(data[0]),)
    _check_outputs(data, outputs, scores, save_model)
    settings = build(Options, pick(Options, given))
    send = _sender(email)

    from pcareport.analysis import analyze
    from pcareport.render.report import Report

    analysis = analyze(_open(data, settings), **pick(Options, given))
    made = Report(analysis, **pick(ReportOptions, given))
    if save_model:
        analysis.model.save(save_model)
        _wrote(save_model)
    if scores:
        from pcareport.render.scores import write_scores

        write_scores(analysis.score_batches(), scores)
        _wrote(scores)
    _publish(made, outputs, send)


@main.command()
@click.argument("model", type=FILE)
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, required=True, help="The .csv or .parquet to write.")
@flags(ReadOptions)
def score(model: Path, data: tuple[str, ...], output: Path, **given: Any) -> None:
    """Score new rows with a model saved by `report --save-model`."""
    _check_outputs((str(model), *data), (), output, None)

    from pcareport.model import Model
    from pcareport.render.scores import left_unread, write_scores

    loaded = Model.load(model)
    table = _open(data, loaded.reading(given))
    write_scores(loaded.transform_batches(table), output)
    for sentence in left_unread(table):
        click.echo(sentence, err=True)
    _wrote(output)


@main.command()
@click.argument("baseline")
@click.argument("current")
@output_option
@email_option
@flags(CompareOptions, ReportOptions)
def compare(baseline: str, current: str, outputs: tuple[Path, ...], email: Path | None, **given: Any) -> None:
    """Report what changed in CURRENT, against the earlier rows in BASELINE."""
    outputs = outputs or (_default_output(current),)
    _check_outputs((baseline, current), outputs, None, None)
    send = _sender(email)

    from pcareport.comparison import compare
    from pcareport.render.report import Report

    comparison = compare(baseline, current, **pick(CompareOptions, given))
    _publish(Report(comparison, **pick(ReportOptions, given)), outputs, send)


main.add_command(init)
main.add_command(weekly)


def _sender(job: Path | None) -> "Callable[[Report], None] | None":
    """The settings are read now, so that a slip in them stops the run before any work."""
    if job is None:
        return None
    from pcareport.weekly.delivery import send_report
    from pcareport.weekly.job import load_email

    return partial(send_report, settings=load_email(job))


def _open(data: Sequence[str], options: ReadOptions) -> "Table":
    from pcareport.cli.progress import with_progress
    from pcareport.data.sources import open_table

    return with_progress(open_table(data, options))


def _default_output(data: str) -> Path:
    return Path(f"{'report' if data == '-' else Path(data).stem}.pdf")


def _check_outputs(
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


def _publish(made: "Report", outputs: Sequence[Path], send: "Callable[[Report], None] | None") -> None:
    # The PDF comes late, so that a machine without Pango still gets the rest.
    for path in sorted(outputs, key=lambda path: REPORT_SUFFIXES.index(path.suffix.lower())):
        _wrote(made.write(path))
    click.echo(made.to_text())
    if send:
        send(made)
        click.echo("Sent the report.", err=True)


def _wrote(path: Path) -> None:
    click.echo(f"Wrote {path}", err=True)
