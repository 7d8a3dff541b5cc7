"""The commands of the weekly job."""

from pathlib import Path
from typing import Any, Literal

import click

from pcareport.cli.flags import FILE, Sectioned, flags, pick
from pcareport.options import ReadOptions, build


@click.command(cls=Sectioned)
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, help="The job file to write. By default, named after the data.")
@click.option("--date", help="Column that dates the rows; by default, guessed.")
@click.option(
    "--lang", type=click.Choice(["en", "ja"]), default="en", help="Language of the reports and the comments."
)
@flags(ReadOptions)
def init(
    data: tuple[str, ...], output: Path | None, date: str | None, lang: Literal["en", "ja"], **given: Any
) -> None:
    """Write a commented job file for `pcareport weekly`, and show what it would have said lately.

    DATA is a table, several with the same columns, or a pattern such as "exports/*.csv".
    """
    from pcareport.weekly.starter import write_starter

    click.echo(write_starter(data, output, date, lang, build(ReadOptions, pick(ReadOptions, given))))


@click.command(cls=Sectioned)
@click.argument("job", type=FILE)
@click.option(
    "--week",
    "--month",
    "week",
    metavar="DATE|latest",
    help="Any date in the period wanted, or the data's latest complete one. By default, the last that ended.",
)
@click.option("--dry-run", is_flag=True, help="Write everything, but send nothing and mark nothing as sent.")
@click.option("--resend", is_flag=True, help="Make the report afresh and send it to everyone again.")
def weekly(job: Path, week: str | None, dry_run: bool, resend: bool) -> None:
    """Report what changed last week or month, and mail it once.

    JOB is a TOML file, such as `pcareport init` writes.
    """
    from pcareport.weekly.job import load_job
    from pcareport.weekly.run import run_job

    run_job(load_job(job), week, dry_run=dry_run, resend=resend, tell=click.echo)


@click.command(cls=Sectioned)
@click.argument("job", type=FILE)
@click.option(
    "--from", "first", metavar="DATE", help="Any date in the first period. By default, the data's first."
)
@click.option(
    "--to", "last", metavar="DATE", help="Any date in the last period. By default, the data's last."
)
def replay(job: Path, first: str | None, last: str | None) -> None:
    """Print the verdict that a job would have given in each period. Nothing is written or sent."""
    from pcareport.weekly import periods
    from pcareport.weekly.job import load_job
    from pcareport.weekly.replay import verdicts

    loaded = load_job(job)
    start, end = (
        periods.named(day, loaded, flag) if day else None for day, flag in ((first, "--from"), (last, "--to"))
    )
    for line in verdicts(loaded, periods.open_monitor(loaded), start, end):
        click.echo(line)
