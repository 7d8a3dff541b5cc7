"""The commands. Each imports what it needs as it runs, so that --help is instant."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pcareport.atomic import check_suffix, check_target, write_bytes
from pcareport.cli.flags import Sectioned, flags, pick
from pcareport.errors import OptionError, PcaReportError
from pcareport.options import Options, ReadOptions, ReportOptions, build

if TYPE_CHECKING:
    from pcareport.data.table import Table
    from pcareport.render.report import Report

REPORT_SUFFIXES = (".html", ".json", ".xlsx", ".pdf", ".eml")
SCORE_SUFFIXES = (".csv", ".parquet")
FILE = click.Path(path_type=Path, readable=False)

output_option = click.option(
    "-o",
    "--output",
    "outputs",
    type=FILE,
    multiple=True,
    help="A .pdf, .html, .xlsx, .json or .eml to write. Repeatable. By default, a PDF named after the data.",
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
@flags(Options, ReportOptions)
def report(
    data: tuple[str, ...],
    outputs: tuple[Path, ...],
    scores: Path | None,
    save_model: Path | None,
    **given: Any,
) -> None:
    """Analyse a table and write its report.

    DATA is one or more CSV, Excel, Parquet, Arrow or JSON Lines files with the same columns, or - for
    standard input.
    """
    outputs = outputs or (_default_output(data[0]),)
    _check_outputs(data, outputs, scores, save_model)
    build(Options, pick(Options, given))

    from pcareport.analysis import analyze
    from pcareport.render.report import Report

    analysis = analyze(_open(data, given), **pick(Options, given))
    made = Report(analysis, **pick(ReportOptions, given))
    if save_model:
        write_bytes(save_model, analysis.model.to_json())
        _wrote(save_model)
    if scores:
        from pcareport.render.scores import write_scores

        write_scores(analysis.score_batches(), scores)
        _wrote(scores)
    _publish(made, outputs)


@main.command()
@click.argument("model", type=FILE)
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, required=True, help="The .csv or .parquet to write.")
@flags(ReadOptions)
def score(model: Path, data: tuple[str, ...], output: Path, **given: Any) -> None:
    """Score new rows with a model saved by `report --save-model`."""
    _check_outputs((str(model), *data), (), output, None)

    from pcareport.model import Model
    from pcareport.render.scores import write_scores

    write_scores(Model.load(model).transform_batches(_open(data, given)), output)
    _wrote(output)


def _open(data: Sequence[str], given: dict[str, Any]) -> "Table":
    from pcareport.cli.progress import with_progress
    from pcareport.data.sources import open_table

    return with_progress(
        open_table(data[0] if len(data) == 1 else data, build(ReadOptions, pick(ReadOptions, given)))
    )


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


def _publish(made: "Report", outputs: Sequence[Path]) -> None:
    # The PDF comes late, so that a machine without Pango still gets the rest.
    for path in sorted(outputs, key=lambda path: REPORT_SUFFIXES.index(path.suffix.lower())):
        _wrote(made.write(path))
    click.echo(made.to_text())


def _wrote(path: Path) -> None:
    click.echo(f"Wrote {path}", err=True)
