"""Why this many components, and how close the call was."""

from pcareport.model.model import Model
from pcareport.notes import Note, note

NEAR_EIGENVALUE = 0.1
NEAR_CUMULATIVE = 0.02
RULES = {
    "either": "why.either",
    "eigenvalue": "why.eigenvalue",
    "cumulative": "why.cumulative",
    "parallel": "why.parallel",
    "given": "why.given",
}


def count(model: Model) -> Note:
    variables = len(set(model.preparation.sources))
    return note("why.count", count=model.k, share=model.pca.cumulative[model.k - 1], variables=variables)


def reasons(model: Model, above_chance: int) -> list[Note]:
    """Both rules' counts, why they differ, and what settled it."""
    chosen, counts = model.selection, _counts(model)
    if chosen.eigenvalue == chosen.cumulative:
        notes = [note("why.agree", **counts)]
    else:
        notes = [
            note("why.spread_thin" if chosen.cumulative > chosen.eigenvalue else "why.still_large", **counts)
        ]
    if (chosen.rule == "parallel" and not above_chance) or (
        chosen.rule == "eigenvalue" and not chosen.eigenvalue
    ):
        return [*notes, note("why.none")]
    if chosen.rule != "first":
        return (
            notes
            if chosen.kept == chosen.eigenvalue == chosen.cumulative
            else [*notes, note(RULES[chosen.rule])]
        )
    if chosen.eigenvalue != chosen.cumulative:
        notes.append(
            note("why.first" if chosen.kept == min(chosen.eigenvalue, chosen.cumulative) else "why.two")
        )
    return notes


def discussion(model: Model, above_chance: int) -> list[Note]:
    chosen, pca, counts = model.selection, model.pca, _counts(model)
    by_size, by_share = chosen.eigenvalue, chosen.cumulative
    if pca.levels:
        notes = [note("rules.categories", **counts)]
    else:
        notes = [note("rules.correlation" if pca.standardized else "rules.covariance", **counts)]
    notes += reasons(model, above_chance)
    if by_size < pca.rank and pca.values[by_size] >= (1 - NEAR_EIGENVALUE) * chosen.eigenvalue_threshold:
        notes.append(note("rules.near_size", key=f"PC{by_size + 1}", value=pca.values[by_size], **counts))
    if by_share > 1 and pca.cumulative[by_share - 2] >= chosen.cumulative_threshold - NEAR_CUMULATIVE:
        notes.append(
            note("rules.near_share", key=f"PC{by_share - 1}", reached=pca.cumulative[by_share - 2], **counts)
        )
    if pca.rank < pca.width and not pca.levels:
        by_rows = pca.rank == pca.count - 1
        sizes = {"count": pca.rank, "variables": pca.width, "rows": pca.count}
        notes.append(note("rules.rank_by_rows" if by_rows else "rules.rank_by_columns", **sizes))
    return notes


def _counts(model: Model) -> dict[str, float]:
    chosen = model.selection
    return {
        "by_size": chosen.eigenvalue,
        "by_share": chosen.cumulative,
        "size": chosen.eigenvalue_threshold,
        "target": chosen.cumulative_threshold,
    }
