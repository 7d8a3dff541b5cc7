"""The commands of the weekly job."""

from pathlib import Path
from typing import Any

import click

from pcareport.cli.flags import FILE, Sectioned, flags, pick
from pcareport.options import ReadOptions, build


@click.command(cls=Sectioned)
@click.argument("data", type=FILE)
@click.option("-o", "--output", type=FILE, help="The job file to write. By default, named after the data.")
@click.option("--date", help="Column that dates the rows; by default, guessed.")
@click.option(
    "--lang", type=click.Choice(["en", "ja"]), default="en", help="Language of the reports and the comments."
)
@flags(ReadOptions)
def init(data: Path, output: Path | None, date: str | None, lang: str, **given: Any) -> None:
    """Write a commented job file for a table, for `pcareport weekly` to run."""
    from pcareport.weekly.starter import write_starter

    path = output or Path(f"{data.stem}.toml")
    click.echo(write_starter(data, path, date, lang, build(ReadOptions, pick(ReadOptions, given))))


@click.command(cls=Sectioned)
@click.argument("job", type=FILE)
@click.option(
    "--week",
    metavar="DATE|latest",
    help="Any date in the week wanted, or the data's latest complete week. By default, last week.",
)
@click.option("--dry-run", is_flag=True, help="Write everything, but send nothing and mark nothing as sent.")
@click.option("--resend", is_flag=True, help="Make the week afresh and send it to everyone again.")
def weekly(job: Path, week: str | None, dry_run: bool, resend: bool) -> None:
    """Report what changed last week, and mail it once.

    JOB is a TOML file, such as `pcareport init` writes.
    """
    from pcareport.weekly.job import load_job
    from pcareport.weekly.run import run_job

    run_job(load_job(job), week, dry_run=dry_run, resend=resend, tell=click.echo)
