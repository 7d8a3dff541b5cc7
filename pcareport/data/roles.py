"""Which columns are measurements and which one names the rows, for reports and jobs alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pcareport.data import column_names, keys
from pcareport.data.measurements import Reason, non_measurements
from pcareport.data.names import require
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError
from pcareport.options import Options


@dataclass(frozen=True)
class Roles:
    """Positions in a table. Every column is either a variable or excluded with a reason."""

    variables: tuple[int, ...]
    label: int | None
    group: int | None
    supplementary: tuple[int, ...]
    excluded: Mapping[int, Reason]
    """`empty` and `mostly_empty` are judged on the head; a full pass has the last word."""
    requested: frozenset[int]
    """Variables that the user named, which stay however many blanks they have."""


def assign_roles(table: Table, options: Options, reserved: Collection[int] = ()) -> Roles:
    """`reserved` columns, such as a comparison's date, take no role and are listed as dates."""

    def find(*names: str | None) -> list[int]:
        return list(dict.fromkeys(require([name for name in names if name], table.names, table.name)))

    requested, supplementary = find(*options.columns), find(*options.supplementary)
    label, group = find(options.label), find(options.group)
    taken: dict[int, Reason] = dict.fromkeys(reserved, "date")
    taken |= dict.fromkeys(find(*options.exclude), "by_request")
    taken |= dict.fromkeys(group, "group")
    taken |= dict.fromkeys(label, "label")
    taken |= dict.fromkeys(supplementary, "supplementary")
    _check_numeric(table, requested + supplementary)
    for position in requested:
        if taken.get(position) in ("by_request", "supplementary"):
            raise OptionError(f'"{table.names[position]}" is both chosen and set aside. Name it once.')

    unfit = non_measurements(
        table, [position for position in range(len(table.names)) if position not in taken]
    )
    excluded = unfit | taken
    # Naming only columns that are left out by default brings them back; naming any other picks exactly those.
    if all(position in excluded for position in requested):
        variables = [p for p in range(len(table.names)) if p not in excluded or p in requested]
    else:
        variables = requested
        chosen = set(requested)
        for position in range(len(table.names)):
            if position not in chosen and excluded.get(position, "empty") in ("empty", "mostly_empty"):
                excluded[position] = "not_chosen"
    for position in requested:
        excluded.pop(position, None)

    spare = {position: reason for position, reason in unfit.items() if position in excluded}
    if options.label is None:
        label = _first_label(table, spare)
    if label and excluded.get(label[0]) == "text":
        excluded[label[0]] = "label"
    return Roles(
        tuple(variables),
        label[0] if label else None,
        group[0] if group else None,
        tuple(supplementary),
        dict(sorted(excluded.items())),
        frozenset(requested),
    )


def _check_numeric(table: Table, positions: list[int]) -> None:
    for position in positions:
        kind = table.kinds[position]
        if kind in ("text", "date"):
            raise DataError(
                f'Column "{table.names[position]}" holds {"dates" if kind == "date" else "text"}, not '
                "numbers, so it cannot be analysed. Leave it out, or give it to --label or --group."
            )


def _first_label(table: Table, spare: Mapping[int, Reason]) -> list[int]:
    """Names are preferred to codes, and codes to row numbers."""
    preference = {"text": 0, "identifier": 1, "date": 2, "row_number": 3}
    candidates = [position for position, reason in spare.items() if reason in preference]
    candidates.sort(key=lambda p: (max(preference[spare[p]], column_names.names_a_code(table.names[p])), p))
    cells = ((p, table.head_text(p)) for p in candidates)
    labels = (
        (p, one) for p, one in cells if keys.is_label(one) and (spare[p] != "text" or keys.can_name(one))
    )
    for first, names in labels:
        # Such as JPN or jamesle01, beside which there may be a name.
        coded = names.str.contains(r"^(?:[A-Z]{2,5}|[A-Za-z_-]*[0-9][A-Za-z0-9_-]*)$").all()
        named = (
            p
            for p, one in labels
            if spare[p] == "text" and one.str.contains(r"^\S*[0-9@]").sum() < len(one) / 4
        )
        return [next(named, first) if coded else first]
    return []
