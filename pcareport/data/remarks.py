"""Notes on how a source was read, added up over its lines and files."""

from pcareport.notes import Note, note

MOST_TOTALS_NAMED = 5


def tally(notes: dict[str, Note], key: str, found: Note) -> None:
    """Add up the counts of one kind of note, and keep the place of the first."""
    if first := notes.get(key):
        found = Note(first.code, {**first.values, "count": first.values["count"] + found.values["count"]})
    notes[key] = found


def record(notes: dict[str, Note], found: Note) -> None:
    """Keep notes few, however many lines or files there are."""
    values = found.values
    if found.code == "total_row":
        if sum(other.code == "total_row" for other in notes.values()) < MOST_TOTALS_NAMED:
            notes[f"total {len(notes)}"] = found
            return
        found = skipped("total", 1, values["line"], values["label"], values["file"])
    if found.code in ("skipped_lines", "stray_cells"):
        tally(notes, f"{found.code} {found.values.get('reason') or values['column']}", found)
    else:
        notes.setdefault(f"{found.code} {values.get('mark')}", found)


def skipped(reason: str, count: int, line: int, example: str, file: str) -> Note:
    return note(
        "skipped_lines", reason=reason, count=int(count), line=int(line), example=example[:60], file=file
    )
