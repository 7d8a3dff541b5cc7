"""Everything that the report of an analysis says."""

from dataclasses import dataclass, replace

from pcareport.analysis import Analysis
from pcareport.analysis.scan import DESCRIBED_COMPONENTS
from pcareport.findings import exclusions, groups, interpretation, meaning, reading, selection, trust
from pcareport.findings.meaning import Meaning
from pcareport.notes import Note, note


@dataclass(frozen=True)
class Findings:
    subject: Note
    headline: Note
    alarming: bool
    why: Note
    components: list[Meaning]
    """The plotted ones; those that are kept, up to a limit, have a paragraph."""
    rotated: list[Meaning]
    highlights: list[Note]
    left_out: list[Note]
    reading: list[Note]
    account: list[Note]
    rules: list[Note]
    poorly_described: Note
    adequacy: list[Note]
    chance: Note
    close: list[Note]
    units: Note
    unusual: Note
    limits: tuple[Note, ...]
    power: list[Note]
    first_row: Note
    groups: list[Note]
    nearness: list[Note]


def find(analysis: Analysis) -> Findings:
    model, pca, grouped = analysis.model, analysis.model.pca, analysis.groups
    loadings, leaders = pca.loadings(analysis.plotted), meaning.sole_leaders(model, analysis.plotted)
    components = meaning.summarize(model.variables, loadings, pca.proportion, model.names, leaders=leaders)
    for index in range(min(model.k, DESCRIBED_COMPONENTS)):
        paragraph, tentative = interpretation.paragraph(analysis, index), index >= analysis.above_chance
        components[index] = replace(components[index], paragraph=paragraph, tentative=tentative)
    rotated = []
    if model.rotation is not None:
        shares = pca.proportion[: model.k] @ model.rotation**2
        rotated = meaning.summarize(
            model.variables, pca.loadings(model.k) @ model.rotation, shares, prefix="RC"
        )
    cautions = trust.cautions(analysis)
    on_groups = [groups.verdict(analysis, grouped)] if grouped else []
    return Findings(
        subject=subject(analysis),
        headline=selection.headline(model, trust.is_noise(analysis)),
        alarming=trust.is_noise(analysis),
        why=selection.reason(model, analysis.above_chance),
        components=components,
        rotated=rotated,
        highlights=cautions[:2] + on_groups + interpretation.outside_link(analysis) + cautions[2:]
        or [note("caution.none", count=model.k)],
        left_out=exclusions.left_out(analysis),
        reading=reading.in_full(analysis.log),
        account=exclusions.full_account(analysis),
        rules=selection.discussion(model),
        poorly_described=trust.poorly_described(analysis) or note("communality.fine"),
        adequacy=trust.adequacy(analysis),
        chance=trust.chance(analysis),
        close=trust.closeness(analysis),
        units=trust.dominance(analysis) or note("units.balanced"),
        unusual=trust.unusual(analysis),
        limits=tuple(note(f"unusual.limit_{name}", limit=at) for name, at in analysis.control.limits.items()),
        power=trust.power(analysis),
        first_row=meaning.row_name(analysis, analysis.scan.first.labels[0]),
        groups=on_groups + groups.evidence(grouped) if grouped else [],
        nearness=groups.nearness(analysis, grouped) if grouped else [],
    )


def subject(analysis: Analysis) -> Note:
    model = analysis.model
    return note(
        f"subject.{model.method}", rows=model.rows_used, variables=model.pca.width, names=model.variables
    )
