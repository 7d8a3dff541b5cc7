"""A comparison's changes and figures, in words."""

import datetime as dt
import re
from dataclasses import dataclass

from pcareport.monitor import Change, Comparison, Driver
from pcareport.monitor.period import Mover
from pcareport.notes import Note, note

DRIVERS_QUOTED = 3
# How far the rest must have moved, as a share of the gap, to be worth mentioning.
SHARED_MOVE = 0.3
CLOSE_VALUES = 0.02
TEMPERATURE = r"(?i)℃|°[CF]|気温|\btemp(erature)?\b"
WHERE = {"overall": "change.overall", "group": "change.group", "row": "change.row"}
MOVED = {
    ("new", True): "change.up",
    ("new", False): "change.down",
    ("continuing", True): "change.still_up",
    ("continuing", False): "change.still_down",
    ("settled", True): "change.settled_up",
    ("settled", False): "change.settled_down",
}
STRUCTURE = {
    "new": "change.structure",
    "continuing": "change.structure",
    "resolved": "change.structure_back",
    "settled": "change.structure_settled",
}
STATUS = {
    "new": "status.new",
    "continuing": "status.continuing",
    "resolved": "status.resolved",
    "settled": "status.settled",
}


@dataclass(frozen=True)
class ChangeText:
    change: Change
    headline: Note
    figures: Note
    """Of the measure that leads."""
    drivers: tuple[Note, ...]
    reasons: tuple[Note, ...]
    status: Note


def tell(comparison: Comparison, change: Change) -> ChangeText:
    lead = change.drivers[0]
    status = note(STATUS[change.status])
    if change.since and change.since != comparison.start:
        status = note("status.since", status=status, since=day(comparison, change.since))
    if change.kind == "structure":
        names = {
            "variable": measure(comparison, lead.variable),
            "partner": measure(comparison, lead.partner or ""),
        }
        headline = note(STRUCTURE[change.status], **names)
        figures = note(
            "driver.moves" if change.view == "moves" else "driver.levels", value=lead.value, usual=lead.usual
        )
        return ChangeText(change, headline, figures, (figures,), (), status)

    place = {
        "variable": measure(comparison, lead.variable),
        "where": note(WHERE[change.kind], who=who(comparison, change.kind, change.subject)),
    }
    if change.status == "resolved":
        headline = note("change.back", **place)
    elif change.peak_missed and change.status == "new":
        headline = note("change.no_peak", **place)
    else:
        size = gap(comparison, lead.variable, lead.value, lead.usual)
        headline = note(MOVED[change.status, lead.value > lead.usual], size=size, **place)
    drivers = [(one, _figures(comparison, one, change)) for one in change.drivers[:DRIVERS_QUOTED]]
    named = tuple(
        note("driver.named", variable=measure(comparison, one.variable), figures=text)
        for one, text in drivers
    )
    return ChangeText(change, headline, drivers[0][1], named, _reasons(comparison, change), status)


def who(comparison: Comparison, kind: str, subject: str | None) -> Note:
    column = comparison.group if kind == "group" else comparison.label
    if not subject:
        return note("who.overall")
    # "5" means little, and "Store 5" does.
    bare = kind == "group" or subject.isdecimal()
    keyed = bare and column and column.casefold() not in subject.casefold()
    return note("who.keyed" if keyed else "who.named", column=column, name=subject)


def measure(comparison: Comparison, name: str) -> Note:
    return note("measure.rows" if name == comparison.period.series.counter else "measure.named", name=name)


def are_close(value: float | None, usual: float | None) -> bool:
    """Then they, and the figures beside them, need another digit."""
    return bool(value and usual and 0 < abs(value - usual) < CLOSE_VALUES * abs(value))


def figure(comparison: Comparison, name: str, value: float, close: bool = False) -> Note:
    if name in comparison.history.percent:
        return note("figure.percent", value=value)
    if name == comparison.period.series.counter:
        return note("figure.plain", value=float(round(value)))
    if close:
        return note("figure.close", value=value)
    plain = abs(value) >= 100 or value == round(value)
    return note("figure.plain" if plain else "figure.small", value=round(value, 0) if plain else value)


def gap(comparison: Comparison, name: str, value: float, usual: float) -> Note:
    """In points for a percentage, and in the measure's unit where a percentage of `usual` would mislead."""
    # A column that only its name calls a percentage may hold fractions.
    if name in comparison.history.percent or (re.search("[%％]", name) and max(abs(value), abs(usual)) > 1):
        return note("size.points", size=abs(value - usual))
    signed = comparison.period.signed[comparison.period.series.measures.index(name)]
    if 0 <= value < 10 * usual and not signed and not re.search(TEMPERATURE, name):
        size = abs(value / usual - 1)
        return note(
            "size.fine" if size < 0.0095 else "size.share",
            size=round(100 * size, 1) if size < 0.0095 else size,
        )
    return figure(comparison, name, abs(value - usual))


def signed_gap(comparison: Comparison, name: str, value: float, usual: float) -> Note:
    size = gap(comparison, name, value, usual)
    if size.code == "size.points":
        size = note("size.short_points", **size.values)
    return (
        size
        if not size.values.get("size", value - usual)
        else note("size.plus" if value > usual else "size.minus", size=size)
    )


def mover_name(comparison: Comparison, mover: Mover) -> Note:
    """With its measure, where there is no main one."""
    name = who(comparison, mover.kind, mover.subject)
    return (
        name
        if comparison.main
        else note("measure.of", who=name, variable=measure(comparison, mover.variable))
    )


def day(comparison: Comparison, start: dt.date) -> Note:
    return note(
        "period.short_month" if comparison.history.calendar.period == "month" else "period.day", start=start
    )


def _figures(comparison: Comparison, driver: Driver, change: Change) -> Note:
    close = are_close(driver.value, driver.usual)
    values = {
        "value": figure(comparison, driver.variable, driver.value, close),
        "usual": figure(comparison, driver.variable, driver.usual, close),
    }
    rest_moved = abs(driver.expected - driver.usual) > SHARED_MOVE * abs(driver.value - driver.expected)
    if rest_moved and change.status in ("new", "continuing"):
        return note(
            "driver.with_rest", expected=figure(comparison, driver.variable, driver.expected), **values
        )
    return note("driver.plain", **values)


def _reasons(comparison: Comparison, change: Change) -> tuple[Note, ...]:
    if change.status not in ("new", "continuing"):
        return ()
    if change.rows:
        return (note("reason.rows", count=change.rows[0], usual=change.rows[1]),)
    if not change.movers:
        return ()
    named = change.parts or change.movers[:2]
    names = tuple(who(comparison, one.kind, one.subject) for one in named)
    share = sum(one.share for one in named)
    if not change.parts:
        return (note("reason.broad", names=names),)
    return (
        note("reason.all" if share > 0.95 else "reason.part", names=names, count=len(names), share=share),
    )
