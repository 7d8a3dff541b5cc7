import csv
import io
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcareport.data.sources import open_table, read
from pcareport.data.values.numbers import to_numbers
from pcareport.errors import PcaReportError
from pcareport.options import ReadOptions

quick = settings(derandomize=True, deadline=None, database=None, max_examples=100)
PIECES = [
    *',,,;\t "\n\n\n\r-.(%\0#é',
    "1",
    "23",
    "4.5",
    "1,234",
    "2026",
    "a",
    "NA",
    "Total",
    "計",
    "5/1/26",
    "1e999",
]
DATE_PIECES = [*"-/. :T年月日Z+W", "1", "05", "13", "31", "2026", "0000", "99999", "Jan", "pm", "10:30"]


def result_or_refusal(work_example):
    """An error that had to be caught and reworded is a fault here too: these inputs are all readable."""
    try:
        return work_example()
    except PcaReportError as error:
        assert error.__cause__ is None or isinstance(error.__cause__, UnicodeError)
        return None


@quick
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.fixed_dictionaries(
        {}, optional=dict.fromkeys(("header_row", "header_rows", "last_row"), st.integers(1, 4))
    ),
)
def test_any_text_gives_a_table_or_a_refusal(saved, text, options):
    frame = result_or_refusal(lambda: read(saved(text), **options))
    assert frame is None or 0 < frame.height <= len(text.splitlines())


@quick
@given(st.lists(st.lists(st.sampled_from(DATE_PIECES), max_size=9).map("".join), min_size=1, max_size=3))
def test_any_cells_give_dates_or_a_refusal(cells):
    days = result_or_refusal(lambda: open_table(pl.DataFrame({"day": cells}), ReadOptions()).dates(0))
    assert days is None or (days.dtype, len(days)) == (pl.Date, len(cells))


@quick
@given(
    st.lists(
        st.tuples(st.text("ab ,;\"'\né", max_size=5), st.integers(-999, 999), st.floats(-1e15, 1e15)),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["", "Weekly figures\n", "# a, b; c\n\n", "Printed,2026-01-05\n\n"]),
    st.sampled_from(["", "\n\n", "\nNote: provisional\n"]),
)
def test_written_table_is_read_back(saved, rows, separator, above, below):
    rows = [(f"k{label}k", whole, real) for label, whole, real in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("label", "whole", "real"), *rows])
    frame = read(saved(above + text.getvalue() + below), decimal=".", encoding="utf-8", as_written="codes")
    assert (frame.columns, frame.rows()) == (["label", "whole", "real"], rows)


@quick
@given(
    st.integers(1, 10**13),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["-{}", "−{}", "({})", "{}-", "▲{}", "-${}", "-{} €", "({}%)"]),
)
def test_dressed_number_is_read_back(cents, marks, form):
    digits = f"{cents // 100:,}.{cents % 100:02}".translate(str.maketrans(",.", marks))
    assert to_numbers(pl.Series([form.format(digits)]), marks[1])[0] == -cents / 100


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m-%d-%Y %H:%M", "%d %B %Y", "%b %d, %y", "%G-W%V-%u", "%Y%m%d"]
)
@settings(quick, max_examples=10)
@given(st.lists(st.dates(date(1958, 1, 1), date(2035, 1, 1))))
def test_written_dates_are_read_back(form, days):
    days = [*days, date(2026, 1, 31)]
    table = open_table(pl.DataFrame({"day": [day.strftime(form) for day in days]}), ReadOptions())
    assert table.dates(0).to_list() == days
