"""How the source was read, and which columns were set aside."""

from collections import defaultdict
from collections.abc import Iterable

from pcareport.data.read_log import Reading, ReadLog, Reinterpreted, SkippedLines, StrayCells, TotalRow
from pcareport.notes import Note, Several, note

NAMED_ON_PAGE_ONE, NAMED_IN_FULL, MOST_STRAYS = 3, 40, 10
ENCODINGS = {"utf-8-sig": "UTF-8", "cp932": "Shift_JIS (cp932)", "cp1252": "Windows-1252"}
ENCODINGS |= {"cp1250": "Windows-1250", "cp1251": "Windows-1251", "euc_jp": "EUC-JP"}
SEPARATORS = {
    ",": "separator.comma",
    ";": "separator.semicolon",
    "tab": "separator.tab",
    "space": "separator.space",
}
SKIPPED = {
    "above": "reading.skipped_above",
    "blank": "reading.skipped_blank",
    "footnote": "reading.skipped_footnote",
    "total": "reading.skipped_total",
    "after_last_row": "reading.skipped_after_last_row",
    "repeated_header": "reading.skipped_repeated_header",
}
REINTERPRETED = {
    "missing_code": "reading.missing_codes",
    "limit": "reading.limits",
    "dash": "reading.dashes",
    "estimate": "reading.estimates",
    "negative": "reading.negatives",
    "fraction": "reading.fractions",
    "worded": "reading.worded",
    "duration": "reading.durations",
    "unit": "reading.units",
}
OVERRIDES = {
    "missing_code": "--as-written codes",
    "limit": "--as-written limits",
    "dash": "--as-written dashes",
    "estimate": "--brackets negative",
    "negative": "--brackets estimate",
    "fraction": "--as-written percent",
    "worded": "--as-written words",
    "duration": "--as-written durations",
    "unit": "--as-written units",
}
EXCLUDED = {
    "by_request": "excluded.by_request",
    "not_chosen": "excluded.not_chosen",
    "supplementary": "excluded.supplementary",
    "row_number": "excluded.row_number",
    "identifier": "excluded.identifier",
    "category": "excluded.category",
    "survey_tool": "excluded.survey_tool",
    "date": "excluded.date",
    "text": "excluded.text",
    "empty": "excluded.empty",
    "mostly_empty": "excluded.mostly_empty",
    "constant": "excluded.constant",
    "part_of_period": "excluded.part_of_period",
    "part_of_rows": "excluded.part_of_rows",
    "footnotes": "excluded.footnotes",
    "location": "excluded.location",
    "ranking": "excluded.ranking",
    "ended": "excluded.ended",
    "week_flag": "excluded.week_flag",
}


def in_full(log: ReadLog) -> list[Note]:
    notes = [note("reading.files", count=log.files)] if log.files > 1 else []
    notes += _format(log) + _header(log)
    notes += [_skipped(log, lines) for lines in log.skipped_lines]
    semicolons = log.text_file and log.text_file.separator == ";"
    # Elsewhere a point goes without saying.
    marks = [
        note("reading.decimal_mark", mark=mark) for mark in log.decimal_marks if mark != "." or semicolons
    ]
    notes += _totals(log) + marks + _shape(log) + _workbook(log)
    for change, found in _by_change(log).items():
        notes += [
            _reinterpreted(change, found, NAMED_IN_FULL),
            note("reading.override", option=OVERRIDES[change]),
        ]
    strays = _strays(log)
    return notes + (strays if len(strays) <= MOST_STRAYS else [*strays[:MOST_STRAYS], _all_strays(log)])


def for_page_one(log: ReadLog) -> list[Note]:
    """What changes the figures that a manager is looking at, in one sentence for each kind."""
    strays = _strays(log)
    strays = [_all_strays(log)] if len(strays) > 1 else strays
    totals = _totals(log)
    if len(totals) > 2:
        more = sum(lines.count for lines in log.skipped_lines if lines.reason == "total")
        labels = tuple(dict.fromkeys(row.label for row in log.total_rows if row.label))[:NAMED_ON_PAGE_ONE]
        totals = [
            note(
                "reading.totals" if labels else "reading.unlabelled_totals",
                count=len(totals) + more,
                labels=labels,
            )
        ]
    # A loss in brackets is only a way to write a number.
    changes = [
        _reinterpreted(change, found, NAMED_ON_PAGE_ONE)
        for change, found in _by_change(log).items()
        if change != "negative"
    ]
    book = log.workbook
    unread = (
        [note("reading.one_sheet", sheet=book.sheet, count=len(book.others) + 1)]
        if book and book.others
        else []
    )
    unread += [_skipped(log, lines) for lines in log.skipped_lines if lines.reason == "after_last_row"]
    return unread + _shape(log) + changes + strays + totals + _workbook(log)


def by_reason(excluded: Iterable[tuple[str, str]], most: int) -> tuple[Note, ...]:
    """A clause for each reason, from pairs of a column's name and its reason."""
    names = defaultdict(list)
    for name, reason in excluded:
        names[reason].append(name)
    return tuple(
        note(EXCLUDED[why], count=len(found), names=Several(tuple(found), most))
        for why, found in names.items()
    )


def _format(log: ReadLog) -> list[Note]:
    notes = []
    if text := log.text_file:
        separator = note(SEPARATORS.get(text.separator, "separator.other"), mark=text.separator)
        encoding = ENCODINGS.get(text.encoding, text.encoding.upper())
        notes.append(note("reading.text_file", encoding=encoding, separator=separator))
    if log.typed_format:
        notes.append(note("reading.typed_file", format=log.typed_format))
    if book := log.workbook:
        notes.append(
            note(
                "reading.workbook_among" if book.others else "reading.workbook",
                sheet=book.sheet,
                others=book.others,
            )
        )
        notes += [note("reading.override", option="--sheet")] * bool(book.others)
    return notes


def _header(log: ReadLog) -> list[Note]:
    notes = []
    if (header := log.header) and header.count:
        notes.append(
            note(
                "reading.header_lines" if header.count > 1 else "reading.header",
                line=header.line,
                count=header.count,
            )
        )
    elif header:
        notes.append(note("reading.no_header"))
    if log.numbered_names:
        notes.append(note("reading.numbered_names", columns=log.numbered_names))
    if found := log.annotation_columns:
        notes.append(note("reading.annotation_columns", count=found.count, captions=found.captions))
    return notes


def _skipped(log: ReadLog, lines: SkippedLines) -> Note:
    return note(SKIPPED[lines.reason], count=lines.count, example=lines.example, place=_place(log, lines))


def _shape(log: ReadLog) -> list[Note]:
    notes = [note("reading.transposed")] if log.transposed else []
    if found := log.pivoted:
        notes.append(note("reading.pivoted", column=found.column, rows=found.rows, variables=found.variables))
    if log.indicator_column:
        notes.append(note("reading.indicator", column=log.indicator_column))
    if log.unread_columns:
        notes.append(note("reading.unread_columns", count=len(log.unread_columns), names=log.unread_columns))
    return notes


def _workbook(log: ReadLog) -> list[Note]:
    book, notes = log.workbook, []
    if book and book.merged_cells:
        notes.append(note("reading.merged_cells", count=book.merged_cells))
    if book and book.hidden_rows:
        notes.append(note("reading.hidden_rows", count=book.hidden_rows))
    if book and book.empty_formulas:
        notes.append(note("reading.empty_formulas", count=book.empty_formulas))
    return notes


def _by_change(log: ReadLog) -> dict[Reading, list[Reinterpreted]]:
    found = defaultdict(list)
    for one in log.reinterpreted:
        found[one.change].append(one)
    return found


def _reinterpreted(change: Reading, found: list[Reinterpreted], most: int) -> Note:
    return note(
        REINTERPRETED[change],
        count=sum(one.count for one in found),
        names=Several(tuple(dict.fromkeys(one.column for one in found)), most),
        codes=tuple(dict.fromkeys(one.example for one in found)),
        example=found[0].example,
        value=found[0].value,
    )


def _totals(log: ReadLog) -> list[Note]:
    return [
        note(
            "reading.total_row" if row.label else "reading.unlabelled_total_row",
            label=row.label,
            place=_place(log, row),
        )
        for row in log.total_rows
    ]


def _strays(log: ReadLog) -> list[Note]:
    return [
        note(
            "reading.stray_cells" if one.line else "reading.unplaced_stray_cells",
            column=one.column,
            count=one.count,
            example=one.example,
            place=_place(log, one),
        )
        for one in log.stray_cells
    ]


def _all_strays(log: ReadLog) -> Note:
    names = tuple(found.column for found in log.stray_cells)
    return note("reading.strays", count=sum(found.count for found in log.stray_cells), names=names)


def _place(log: ReadLog, found: SkippedLines | StrayCells | TotalRow) -> Note:
    return note("reading.line_of" if log.files > 1 else "reading.line", line=found.line, file=found.file)
