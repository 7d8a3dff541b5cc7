"""Every option and its default, once, for the API, the command line and the job file."""

from pcareport.options.analysis import Method, Options
from pcareport.options.checking import Settings, build
from pcareport.options.comparison import CompareOptions, ComparisonSection, Weekday
from pcareport.options.fields import Names
from pcareport.options.keywords import keywords
from pcareport.options.reading import ReadOptions
from pcareport.options.report import AnalysisSection, ReportOptions

__all__ = [
    "AnalysisSection",
    "CompareOptions",
    "ComparisonSection",
    "Method",
    "Names",
    "Options",
    "ReadOptions",
    "ReportOptions",
    "Settings",
    "Weekday",
    "build",
    "keywords",
]
