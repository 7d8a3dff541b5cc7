"""How the period's data differs in form from that of earlier ones: signs that an export is not all there."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from pcareport.monitor.period import JudgedPeriod
from pcareport.monitor.robust import filled, mean, median, only, ratio
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Mask

Sign = Literal["days", "rows", "fewer_rows", "extra_rows", "subjects", "columns", "blanks"]


@dataclass(frozen=True)
class Doubt:
    sign: Sign
    names: tuple[str, ...] = ()
    now: float = 0
    usual: float = 0


def doubts(period: JudgedPeriod) -> tuple[Doubt, ...]:
    """The gravest first."""
    if not period.baseline:
        return ()
    removed = tuple(name for name, reason in period.excluded.items() if reason == "removed")
    columns = [Doubt("columns", removed)] * bool(removed)
    return (*_days(period), *_rows(period), *_subjects(period), *columns, *_blanks(period))


def newcomers(period: JudgedPeriod) -> tuple[str, ...]:
    panel = period.series.panel
    first = (panel.rows[period.now] > 0) & ~panel.rows[: period.now].any(axis=0)
    return _names(period, first) if period.now and panel.labelled else ()


def _days(period: JudgedPeriod) -> list[Doubt]:
    panel = period.series.panel
    now, usual = int(panel.days[period.now]), int(panel.usual_days[period.now])
    return [Doubt("days", now=now, usual=usual)] * bool(usual)


def _rows(period: JudgedPeriod) -> list[Doubt]:
    series, panel = period.series, period.series.panel
    if series.counter:
        now, usual = period.values[0, -1], period.usual[0, -1]
        few = now < THRESHOLDS.collapsed * usual and any(
            one.cell == (0, len(panel.measures)) and one.since == period.now for one in period.step.alerts
        )
        return [Doubt("rows", now=int(now), usual=round(usual))] if few else []
    if series.sampled and len(period.baseline) < 2:
        return []
    # Where each subject always has as many rows to a day, another number is a fault that moves its totals.
    daily = panel.rows / panel.days[:, None]
    earlier, now = daily[list(period.baseline)], daily[period.now]
    usual = np.median(earlier, axis=0)
    same = only(earlier == usual, earlier > 0)
    # Where some subject's number changes now and then, one more such change is no sign.
    slight = (same == 0).any() and abs(now.sum() - earlier[-1].sum()) < THRESHOLDS.incomplete * now.sum()
    if not panel.summed.any() or mean(same, (0, 1)) < THRESHOLDS.regular or slight:
        return []
    regular = (now > 0) & (mean(same) >= THRESHOLDS.regular) & (earlier[-1] == usual)
    signs: dict[Sign, Mask] = {
        "fewer_rows": now < usual * THRESHOLDS.regular,
        "extra_rows": now * THRESHOLDS.regular > usual,
    }
    return [
        Doubt(sign, _names(period, odd & regular)) for sign, odd in signs.items() if (odd & regular).any()
    ]


def _subjects(period: JudgedPeriod) -> list[Doubt]:
    """Those that were always there and are not small. Where subjects come and go, only large ones."""
    series, present = period.series, period.series.panel.rows > 0
    earlier = list(period.baseline)
    missing = (
        (present[earlier].mean(axis=0) >= THRESHOLDS.regular) & present[period.now - 1] & ~present[period.now]
    )
    churn = (present[earlier][:-1] & ~present[earlier][1:]).any(axis=1).sum() > len(earlier) / 4
    sizes = series.panel.rows[earlier].mean(axis=0)[:, None]
    if series.panel.labelled and series.summed.any():
        # In any total, as each is then expected without them.
        sizes = filled(median(np.abs(series.subjects[earlier][..., series.summed])))
    least = (
        THRESHOLDS.incomplete
        if series.sampled or churn
        else THRESHOLDS.smallest_part / present[earlier].any(axis=0).sum()
    )
    missing &= ((sizes >= least * sizes.sum(axis=0)) & (sizes > 0)).any(axis=1)
    names = _names(period, missing)
    return [Doubt("subjects", names)] * bool(names or (missing.any() and not series.panel.labelled))


def _blanks(period: JudgedPeriod) -> list[Doubt]:
    panel, periods = period.series.panel, [*period.baseline, period.now]
    rows = panel.rows[periods].sum(axis=1)[:, None]
    blanks = rows - panel.counts[periods].sum(axis=1)
    exists = blanks[:-1] < rows[:-1]
    seen, missed = (rows[:-1] * exists).sum(axis=0), (blanks[:-1] * exists).sum(axis=0)
    now, usual = only(blanks[-1] / rows[-1], period.used[: len(panel.measures)]), ratio(missed, seen)
    p_values = special.bdtrc(blanks[-1].astype(int) - 1, int(rows[-1, 0]), (missed + 1) / (seen + 2)) * len(
        now
    )
    risen = np.flatnonzero((now - usual >= THRESHOLDS.incomplete) & (p_values < 0.005))
    return [Doubt("blanks", (panel.measures[at],), float(now[at]), float(usual[at])) for at in risen]


def _names(period: JudgedPeriod, which: Mask) -> tuple[str, ...]:
    return tuple(filter(None, (period.series.panel.subjects[at] for at in np.flatnonzero(which))))
