"""The page that lists the weeks."""

from contextlib import suppress
from pathlib import Path

import jinja2

from pcareport.atomic import write_bytes
from pcareport.errors import OptionError
from pcareport.text import resources
from pcareport.text.translator import Translator
from pcareport.weekly.job import Job
from pcareport.weekly.state import MESSAGE, Archive, Record

SIGNATURE = b"<!-- pcareport weekly index -->\n"
LINKS = {
    "report.pdf": "pdf",
    "report.html": "html",
    "report.xlsx": "xlsx",
    "report.json": "json",
    MESSAGE: "eml",
}


def catalogue(lang: str, folder: Path | None) -> dict[str, str]:
    return {**resources.catalogue(lang, folder), **resources.entries(f"weekly/{lang}.toml", folder)}


def check_index(job: Job) -> None:
    with suppress(OSError):
        if (page := (job.output / "index.html").read_bytes()) and SIGNATURE.strip() not in page:
            raise OptionError(
                f"{job.output / 'index.html'} is not this job's, and would be overwritten. Move it, or "
                'choose another "output".'
            )


def write_index(job: Job, archive: Archive) -> None:
    if not (records := archive.records):
        return
    folder, lang = resources.user_folder(job.report.templates), job.report.lang
    weeks = []
    for week in sorted({*records, *archive.damaged}, reverse=True):
        record = records.get(week)
        whole = not record or record.stage != "started"
        weeks.append(
            {
                "first": week,
                "last": job.calendar.last_day(week),
                "verdict": record.verdict if record else "",
                "status": _status(record),
                "links": {
                    f: kind for f, kind in LINKS.items() if whole and (archive.folder(week) / f).is_file()
                },
            }
        )
    try:
        template = resources.environment(folder).get_template("weekly/index.html")
        text = template.render(
            t=Translator(catalogue(lang, folder), True),
            lang=lang,
            title=job.report.title,
            weeks=weeks,
            monthly=job.calendar.period == "month",
        )
    except jinja2.TemplateError as error:
        raise OptionError(f"The template weekly/index.html failed: {error}. Mend or remove it.") from error
    page, path = f"{text}\n".encode() + SIGNATURE, job.output / "index.html"
    with suppress(OSError):
        if path.read_bytes() == page:
            return
    write_bytes(path, page)


def _status(record: Record | None) -> str:
    if record is None:
        return "damaged"
    if record.stage == "unsent" and record.receipts.may_have_arrived:
        return "partly_sent" if record.receipts.delivered else "unconfirmed"
    return "dry_run" if record.dry_run and record.stage != "started" else record.stage
