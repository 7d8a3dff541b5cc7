"""The options of a comparison."""

from typing import Annotated, Literal

from msgspec import Meta

from pcareport.options.analysis import Options
from pcareport.options.fields import Names, doc

Period = Literal["week", "month"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
ComparisonSection = Literal["summary", "changes", "trends", "structure", "week", "method"]


class CompareOptions(Options, frozen=True, kw_only=True):
    """How to set one week or month against earlier ones."""

    label: Annotated[Names, doc("Column that names what is followed over time; '' for none.")] = ()  # type: ignore[assignment]
    date: Annotated[str | None, doc("Column that dates the rows.")] = None
    period: Annotated[Period | None, doc("What is compared; by default months if the dates are monthly.")] = (
        None
    )
    sum: Annotated[Names, doc("Add this column up; others are averaged.")] = ()
    main: Annotated[str | None, doc("The measure that leads; by default, the first that is added up.")] = None
    country: Annotated[str | None, doc("Country whose public holidays matter, such as JP or US.")] = None
    week_start: Annotated[Weekday, doc("First day of the week.")] = "monday"
    timezone: Annotated[str | None, doc("Time zone of the weeks, such as Asia/Tokyo.")] = None
    false_alarm: Annotated[
        float, Meta(gt=0, lt=1), doc("Accepted chance that a quiet period reports a change.")
    ] = 0.05
