"""What a job would have said in earlier periods. It writes nothing and sends nothing."""

from collections.abc import Iterator
from datetime import date

from msgspec import structs

from pcareport.monitor import Monitor
from pcareport.monitor.api import follow
from pcareport.render.report import Report
from pcareport.weekly import periods
from pcareport.weekly.job import Job


def verdicts(job: Job, monitor: Monitor, first: date | None, last: date | None) -> Iterator[str]:
    """A line for each period."""
    for comparison in follow(monitor, first, last):
        verdict = Report(comparison, **structs.asdict(job.report)).verdict
        yield f"{periods.title(comparison.period.start, job)}: {verdict}"
