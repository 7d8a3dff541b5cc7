"""Everything that the report of an analysis says."""

import datetime as dt
import os
from dataclasses import dataclass

from pcareport.analysis import Analysis
from pcareport.findings import (
    categories,
    exclusions,
    groups,
    interpretation,
    meaning,
    reading,
    selection,
    trust,
)
from pcareport.findings.cautions import Caution, cautions, dominant_rows
from pcareport.findings.groups import ProfileText
from pcareport.findings.headline import headline
from pcareport.findings.meaning import Meaning
from pcareport.findings.suggestions import suggestions
from pcareport.notes import Note, note

LINKS_ON_PAGE_ONE, LINKS_IN_FULL = 2, 6
LEADING, LISTED = 3, 6
SLIGHT_LOSS = 0.02


@dataclass(frozen=True)
class Findings:
    made: dt.date
    subject: Note
    headline: Note
    named_rows: tuple[int, ...]
    """The positions of the rows that page one names."""
    alarming: bool
    count: Note
    why: list[Note]
    components: list[Meaning]
    """The reported ones; those that are kept, up to a limit, have a paragraph."""
    principal: list[Meaning]
    """The same, or those before rotation."""
    cautions: list[Caution]
    highlights: list[Note]
    suggestions: list[Note]
    """For the analyst, and so not on page one."""
    left_out: list[Note]
    reading: list[Note]
    account: list[Note]
    rules: list[Note]
    poorly_described: Note
    adequacy: list[Note]
    chance: Note
    tentative: list[Note]
    close: list[Note]
    units: Note
    unusual: Note
    limits: tuple[Note, ...]
    power: list[Note]
    first_row: Note
    group_title: Note
    categories: list[Note]
    groups: list[Note]
    group_profiles: list[ProfileText]
    nearness: list[Note]
    segments: Note | None
    segment_profiles: list[ProfileText]


def find(analysis: Analysis) -> Findings:
    model, links, dominant = analysis.model, categories.links(analysis), dominant_rows(analysis)
    grouped = analysis.groups if analysis.groups and analysis.groups.column else None
    components = interpretation.interpret(analysis, links, dominant)
    lead, warnings = headline(analysis, components[0], links, dominant), cautions(analysis, dominant)
    tentative = _tentative(analysis, components)
    # A few large values explain why rows lie past the limits, and have been told of.
    told = dominant or any(caution.code == "skewed" for caution in warnings)
    unusual = [trust.unusual(analysis)] if trust.is_plainly_unusual(analysis) and not told else []
    slight = [one for one in warnings if one.code == "rows_lost" and one.particulars["share"] < SLIGHT_LOSS]
    leading = min(trust.standing_out(analysis), LEADING)
    highlights = [
        *trust.negative_amounts(analysis, min(model.k, LEADING)),
        *trust.weakly_related(analysis),
        *trust.uneven_steps(analysis),
        *(trust.ranks(analysis) or trust.only_size(analysis)),
        # Each component tells of the rows that it leans on.
        *(one.sentence for one in warnings if one not in slight and one.code != "dominant_rows"),
        *([note("segments.none")] if analysis.options.segments and not analysis.segments else []),
        *categories.highlights(
            analysis, [one for one in links if one.component < LEADING], LINKS_ON_PAGE_ONE
        ),
        *interpretation.outside_link(analysis),
        *tentative,
        *unusual,
        *([] if analysis.components.rotated else trust.close_runs(analysis, leading)[:1]),
        *filter(None, [trust.poorly_described(analysis)]),
    ]
    named = [*lead.rows, *(int(one.row.positions[0]) for at, one in dominant.items() if at < LEADING)]
    named += analysis.scan.unusual.positions[: 3 * len(unusual)].tolist()
    tested = grouped and analysis.fit.roles.group not in analysis.fit.roles.analysed_categories
    return Findings(
        made=_today(),
        subject=subject(analysis),
        headline=lead.sentence,
        named_rows=tuple(dict.fromkeys(named)),
        alarming=trust.has_no_structure(analysis),
        count=selection.count(model),
        why=selection.reasons(model, analysis.above_chance),
        components=components,
        principal=interpretation.principal(analysis) if analysis.components.rotated else components,
        cautions=warnings,
        highlights=highlights,
        suggestions=suggestions(analysis, warnings),
        left_out=exclusions.for_page_one(analysis),
        reading=reading.in_full(analysis.log),
        account=exclusions.full_account(analysis) + [one.sentence for one in slight],
        rules=selection.discussion(model, analysis.above_chance),
        poorly_described=trust.poorly_described(analysis) or note("communality.fine"),
        adequacy=trust.adequacy(analysis) + trust.independence(analysis),
        chance=trust.chance(analysis),
        tentative=tentative,
        close=trust.closeness(analysis),
        units=trust.dominance(analysis) or note("units.balanced"),
        unusual=trust.unusual(analysis),
        limits=trust.limits(analysis),
        power=trust.power(analysis),
        first_row=meaning.row_name(analysis, analysis.scan.first.labels[0]),
        group_title=note("name.given", name=grouped.column) if grouped else note("column.segment"),
        categories=categories.highlights(analysis, links, LINKS_IN_FULL),
        groups=[groups.verdict(grouped), *groups.evidence(grouped)] if grouped and tested else [],
        group_profiles=groups.describe(analysis, analysis.group_profiles),
        nearness=groups.nearness(analysis, grouped) if grouped and not analysis.indicators else [],
        segments=groups.segment_verdict(analysis),
        segment_profiles=groups.describe(analysis, analysis.segments),
    )


def subject(analysis: Analysis) -> Note:
    names = tuple(dict.fromkeys(analysis.model.preparation.sources))
    sizes = {"rows": analysis.rows_used, "variables": len(names), "names": names}
    return note("subject.correlation" if analysis.model.pca.standardized else "subject.covariance", **sizes)


def _tentative(analysis: Analysis, components: list[Meaning]) -> list[Note]:
    keys = tuple(one.key for one in components[:LISTED] if one.tentative)
    if not keys or trust.has_no_structure(analysis):
        return []
    if keys[-1] == components[:LISTED][-1].key:  # and the smaller ones, which page one does not list
        keys += tuple(one.key for one in components[LISTED : analysis.model.k])
    return [note("chance.tentative", count=len(keys), keys=trust.as_span(keys))]


def _today() -> dt.date:
    """SOURCE_DATE_EPOCH is the usual way to make a build repeatable."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    return dt.datetime.fromtimestamp(int(epoch), dt.UTC).date() if epoch.isdecimal() else dt.date.today()
