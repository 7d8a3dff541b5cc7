"""The commands. Each imports what it needs as it runs, so that --help is instant."""

from collections.abc import Callable
from typing import Any

import click

from pcareport.cli.compare import compare
from pcareport.cli.report import report
from pcareport.cli.score import score
from pcareport.cli.weekly import init, replay, weekly
from pcareport.errors import PcaReportError


class _Commands(click.Group):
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


def _with_engine_loading(work: Callable[..., Any]) -> Callable[..., Any]:
    def run(**given: Any) -> Any:
        suffixes = {path.suffix.lower() for path in given.get("outputs", ())}
        if suffixes and not (suffixes & {".pdf", ".eml"} or given.get("email")):
            return work(**given)
        from pcareport.render.pdf.worker import loading_engine

        with loading_engine(given.get("pdf_engine", "auto")):
            return work(**given)

    return run


for command in (report, compare, weekly):
    assert command.callback
    command.callback = _with_engine_loading(command.callback)
for command in (report, score, compare, init, weekly, replay):
    main.add_command(command)
