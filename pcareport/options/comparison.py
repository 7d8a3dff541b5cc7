"""The options of a comparison."""

from typing import Annotated, Literal

from msgspec import Meta

from pcareport.options.analysis import Options
from pcareport.options.fields import Names, doc

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
ComparisonSection = Literal["summary", "changes", "trends", "structure", "week", "method"]


class CompareOptions(Options, frozen=True, kw_only=True):
    """How to set one week against earlier ones."""

    date: Annotated[str | None, doc("Column that dates the rows.")] = None
    sum: Annotated[Names, doc("Add this column up within a label and week; others are averaged.")] = ()
    week_start: Annotated[Weekday, doc("First day of the week.")] = "monday"
    timezone: Annotated[str | None, doc("Time zone of the weeks, such as Asia/Tokyo.")] = None
    false_alarm: Annotated[
        float, Meta(gt=0, lt=1), doc("Accepted chance that a quiet week reports a change.")
    ] = 0.05
