"""What changed: each week or month set against what was expected of it."""

from pcareport.monitor.api import compare, replay
from pcareport.monitor.changes import Change, Driver
from pcareport.monitor.history import History, load_history
from pcareport.monitor.memory import Memory
from pcareport.monitor.monitor import Monitor
from pcareport.monitor.result import Comparison

__all__ = [
    "Change",
    "Comparison",
    "Driver",
    "History",
    "Memory",
    "Monitor",
    "compare",
    "load_history",
    "replay",
]
