"""Why this many components, and how close the call was."""

from pcareport.model.model import Model
from pcareport.notes import Note, note

NEAR_EIGENVALUE = 0.1
NEAR_CUMULATIVE = 0.02


def headline(model: Model, noise: bool) -> Note:
    code = "headline.noise" if noise else "headline.keep"
    return note(code, count=model.k, share=model.pca.cumulative[model.k - 1])


def reason(model: Model, above_chance: int) -> Note:
    chosen = model.selection
    code: str = chosen.rule
    if code == "either":
        code = "agree" if chosen.eigenvalue == chosen.cumulative else "either"
    elif (code == "parallel" and not above_chance) or (code == "eigenvalue" and not chosen.eigenvalue):
        code += "_none"
    return note(f"why.{code}", **_counts(model))


def discussion(model: Model) -> list[Note]:
    chosen, pca, counts = model.selection, model.pca, _counts(model)
    by_size, by_share = chosen.eigenvalue, chosen.cumulative
    notes = [
        note(
            "rules.correlation" if pca.standardized else "rules.covariance",
            **counts,
        )
    ]
    if by_size == by_share:
        notes.append(note("rules.agree", **counts))
    elif by_size > by_share:
        notes.append(
            note("rules.size_asks_more", key=f"PC{by_size}", value=pca.values[by_size - 1], **counts)
        )
    elif by_size:
        reached = pca.cumulative[by_size - 1]
        notes.append(note("rules.share_asks_more", key=f"PC{by_size}", reached=reached, **counts))
    if by_size < pca.rank and pca.values[by_size] >= (1 - NEAR_EIGENVALUE) * chosen.eigenvalue_threshold:
        notes.append(note("rules.near_size", key=f"PC{by_size + 1}", value=pca.values[by_size], **counts))
    if by_share > 1 and pca.cumulative[by_share - 2] >= chosen.cumulative_threshold - NEAR_CUMULATIVE:
        notes.append(
            note("rules.near_share", key=f"PC{by_share - 1}", reached=pca.cumulative[by_share - 2], **counts)
        )
    if model.k != chosen.recommended:
        notes.append(note("rules.overruled", **counts))
    if pca.rank < pca.width:
        code = "rules.rank_by_rows" if pca.rank == pca.count - 1 else "rules.rank_by_columns"
        notes.append(note(code, count=pca.rank, variables=pca.width, rows=pca.count))
    return notes


def _counts(model: Model) -> dict[str, float]:
    chosen = model.selection
    return {
        "by_size": chosen.eigenvalue,
        "by_share": chosen.cumulative,
        "recommended": chosen.recommended,
        "kept": chosen.kept,
        "size": chosen.eigenvalue_threshold,
        "target": chosen.cumulative_threshold,
    }
