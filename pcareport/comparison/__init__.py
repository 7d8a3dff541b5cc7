"""One week set against earlier ones."""

from pcareport.comparison.changes import Change, Driver
from pcareport.comparison.history import History, load_history, week_of
from pcareport.comparison.memory import Memory
from pcareport.comparison.periods import compare
from pcareport.comparison.result import Comparison
from pcareport.comparison.week import compare_week

__all__ = [
    "Change",
    "Comparison",
    "Driver",
    "History",
    "Memory",
    "compare",
    "compare_week",
    "load_history",
    "week_of",
]
