"""What became of every row and column."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pcareport.analysis import Analysis
from pcareport.data.keys import look_alikes
from pcareport.notes import Note, Several, note
from pcareport.tally import FIRST_ROWS_NAMED, MOST_GROUPS

NAMED_ON_PAGE_ONE, NAMED_IN_FULL = 3, 40
READING_CODES = (
    *("text_file", "typed_file", "workbook", "files", "header", "no_header", "decimal_mark"),
    *("numbered_names", "annotation_columns", "skipped_lines", "total_row", "stray_cells"),
)
ENCODINGS = {"utf-8-sig": "UTF-8", "cp932": "Shift_JIS (cp932)", "cp1252": "Windows-1252"}
SEPARATORS = {",": "comma", ";": "semicolon", "tab": "tab", "space": "space"}


def reading(notes: Sequence[Note]) -> list[Note]:
    """The reader's notes, each under the code of its sentence."""
    semicolons = any(found.values.get("separator") == ";" for found in notes)
    several_files = any(found.code == "files" for found in notes)
    sentences = []
    for found in notes:
        if found == note("decimal_mark", mark=".") and not semicolons:
            continue  # goes without saying
        code, values = found.code, dict(found.values)
        if "line" in values:
            values["place"] = Note(
                "reading.line_of" if several_files and "file" in values else "reading.line", found.values
            )
        if code == "skipped_lines":
            code = f"skipped_{values['reason']}"
        elif code == "text_file":
            values["encoding"] = ENCODINGS.get(values["encoding"], values["encoding"].upper())
            mark = values["separator"]
            values["separator"] = note(f"separator.{SEPARATORS.get(mark, 'other')}", mark=mark)
        elif code == "header" and values["count"] > 1:
            code = "header_lines"
        elif code == "workbook" and values["others"]:
            code = "workbook_among"
        elif code == "total_row" and not values["label"]:
            code = "unlabelled_total_row"
        sentences.append(Note(f"reading.{code}", values))
    return sentences


def reading_for_page_one(notes: Sequence[Note]) -> list[Note]:
    """What changes the figures that a manager is looking at: cells that were not numbers, and total rows."""
    sentences = reading(notes)
    strays = [found for found in sentences if found.code == "reading.stray_cells"]
    if len(strays) > 1:
        names = tuple(found.values["column"] for found in strays)
        strays = [note("account.strays", count=sum(found.values["count"] for found in strays), names=names)]
    return strays + [found for found in sentences if found.code.endswith("total_row")][:2]


def by_reason(excluded: Iterable[tuple[str, str]], most: int) -> tuple[Note, ...]:
    names = defaultdict(list)
    for name, reason in excluded:
        names[reason].append(name)
    return tuple(
        note(f"excluded.{why}", count=len(found), names=Several(tuple(found), most))
        for why, found in names.items()
    )


def left_out(analysis: Analysis) -> list[Note]:
    """For page one."""
    roles, names = analysis.fit.roles, analysis.table.names
    notes = _blanks(analysis)
    idle = [position for position, why in roles.excluded.items() if why not in ("label", "group")]
    unused = by_reason(((names[p], roles.excluded[p]) for p in idle), NAMED_ON_PAGE_ONE)
    if unused:
        notes.append(note("account.columns_left_out", reasons=unused))
    return notes + reading_for_page_one(analysis.table.notes()) or [note("account.nothing_left_out")]


def full_account(analysis: Analysis) -> list[Note]:
    fit, names = analysis.fit, analysis.table.names
    notes = [_count("rows", fit.tally.rows, analysis.rows_used)]
    notes += _blanks(analysis)
    if fit.tally.first_incomplete:
        rows = tuple(row + 1 for row in fit.tally.first_incomplete)
        code = "first_incomplete" if len(rows) < FIRST_ROWS_NAMED else "first_of_incomplete"
        notes.append(note(f"account.{code}", count=len(rows), rows=rows))
    notes.append(_count("columns", len(names), len(analysis.variables)))
    roles = fit.roles
    unused = [(names[p], why) for p, why in roles.excluded.items() if p not in (roles.label, roles.group)]
    for reason in by_reason(unused, NAMED_IN_FULL):
        notes.append(note("account.not_analysed", reason=reason))
    for role, position in (("label", roles.label), ("group", roles.group)):
        if position is not None:
            notes.append(note(f"account.{role}", column=names[position]))
    if analysis.groups:
        notes += [note("account.look_alikes", names=alike) for alike in look_alikes(analysis.groups.levels)]
        if ungrouped := analysis.rows_used - sum(cloud.count for cloud in analysis.groups.on_scores):
            notes.append(note("account.ungrouped", count=ungrouped))
    elif roles.group is not None:
        code = "too_many_groups" if fit.tally.too_many_groups else "one_group"
        notes.append(note(f"account.{code}", most=MOST_GROUPS))
    return notes


def _count(what: str, read: int, used: int) -> Note:
    return note(f"account.{'all_' * (read == used)}{what}", read=read, used=used)


def _blanks(analysis: Analysis) -> list[Note]:
    tally, notes = analysis.fit.tally, []
    dropped = tally.rows - analysis.rows_used
    worst = sorted((i for i in tally.blanks.nonzero()[0]), key=lambda i: -tally.blanks[i])
    names = tuple(analysis.variables[i] for i in worst)
    if analysis.fit.fill:
        filled = int(tally.blanks.sum()) - dropped * len(analysis.variables)
        notes.append(
            note("account.imputed", count=filled, share=filled / (analysis.rows_used * len(tally.blanks)))
        )
    if dropped:
        code = "account.blank_rows" if analysis.options.missing == "impute" else "account.dropped"
        notes.append(note(code, count=dropped, read=tally.rows, names=names))
    return notes
