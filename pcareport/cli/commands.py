"""The commands. Each imports what it needs as it runs, so that --help is instant."""

from typing import Any

import click

from pcareport.cli.compare import compare
from pcareport.cli.report import report
from pcareport.cli.score import score
from pcareport.cli.weekly import init, weekly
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


for command in (report, score, compare, init, weekly):
    main.add_command(command)
