"""Each reported component: its name, its sentences, and whether to rely on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pcareport.analysis import Analysis
from pcareport.analysis.scan import DESCRIBED_COMPONENTS
from pcareport.findings import categories, meaning, trust
from pcareport.findings.categories import Link
from pcareport.findings.cautions import DominantRow, leaning
from pcareport.findings.meaning import Meaning, row_name
from pcareport.notes import Note, note

WEAK_LOADING = 0.5
RELATED, CLOSELY_RELATED = 0.3, 0.7


def principal(analysis: Analysis) -> list[Meaning]:
    """The unrotated components. The user's names are for the rotated ones, if there are any."""
    model, count = analysis.model, analysis.plotted
    return meaning.summarize(
        model.variables,
        model.pca.loadings(count),
        model.pca.proportion,
        () if analysis.components.rotated else model.names,
        leaders=meaning.sole_leaders(model, count),
        levels=levels(analysis),
    )


def interpret(
    analysis: Analysis, links: Sequence[Link], dominant: Mapping[int, DominantRow]
) -> list[Meaning]:
    model, components = analysis.model, analysis.components
    found = principal(analysis)
    if components.rotated:
        found = meaning.summarize(
            model.variables,
            components.loadings,
            components.shares,
            model.names,
            "RC",
            levels=levels(analysis),
        )
    for index, one in enumerate(found[: min(model.k, DESCRIBED_COMPONENTS)]):
        name, gist = one.name, one.gist
        if index in dominant:
            warning = leaning(analysis, one.key, dominant[index])
            gist = warning if dominant[index].alone else note("verdict.joined", first=gist, second=warning)
        if index in dominant and dominant[index].alone:
            name = note("name.one_row", row=row_name(analysis, dominant[index].row.labels[0]))
        elif index == 0 and analysis.trend and analysis.time_name and not components.rotated:
            name = note("name.trend")
        own = [link for link in links if link.component == index and not link.category.analysed]
        found[index] = replace(
            one,
            name=one.name if one.name.code == "name.given" else name,
            gist=gist,
            leans=index in dominant,
            paragraph=(gist, *_support(analysis, index, own)[:1]),
            tentative=not (components.rotated or own or trust.stands(analysis, index)),
        )
    return found


def levels(analysis: Analysis) -> frozenset[str]:
    return frozenset(analysis.variables[len(analysis.variables) - analysis.indicators :])


def outside_link(analysis: Analysis) -> list[Note]:
    """A supplementary variable that follows the first component closely says best what it is."""
    return [
        note(
            "caution.with_high" if r > 0 else "caution.with_low",
            key=analysis.components.keys[0],
            variable=name,
            r=r,
        )
        for name, r in _related(analysis, 0, CLOSELY_RELATED)[:1]
    ]


def _support(analysis: Analysis, index: int, links: Sequence[Link]) -> list[Note]:
    """What else could be said of a component, the most telling first."""
    notes = [categories.sentence(analysis, link) for link in links[:1]]
    if related := _related(analysis, index, RELATED):
        listed = tuple(note("meaning.driver", variable=name, loading=r) for name, r in related)
        notes.append(note("meaning.supplementary", drivers=listed))
    if abs(analysis.components.loadings[:, index]).max() < WEAK_LOADING:
        notes.append(note("meaning.weak"))
    return notes


def _related(analysis: Analysis, index: int, least: float) -> list[tuple[str, float]]:
    pairs = analysis.supplementary.select("variable", analysis.components.keys[index]).drop_nulls().rows()
    return sorted(((name, r) for name, r in pairs if abs(r) >= least), key=lambda pair: -abs(pair[1]))
