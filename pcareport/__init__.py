"""Turn a table into a finished principal component analysis report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pcareport.errors import DataError, DeliveryError, OptionError, OutputError, PcaReportError

if TYPE_CHECKING:
    from pcareport import plot
    from pcareport.analysis import Analysis, analyze
    from pcareport.data.sources import read
    from pcareport.model.fit import fit
    from pcareport.model.model import Model
    from pcareport.monitor import Comparison, compare, replay
    from pcareport.render.report import Report
    from pcareport.transformer import Transformer

__all__ = [
    "Analysis",
    "Comparison",
    "DataError",
    "DeliveryError",
    "Model",
    "OptionError",
    "OutputError",
    "PcaReportError",
    "Report",
    "Transformer",
    "analyze",
    "compare",
    "fit",
    "plot",
    "read",
    "replay",
]

# Loaded on first use, so that `--help` and `fit` pay only for what they need.
_HOMES = {
    "Analysis": "analysis",
    "analyze": "analysis",
    "Comparison": "monitor",
    "compare": "monitor",
    "replay": "monitor",
    "read": "data.sources",
    "fit": "model.fit",
    "Model": "model.model",
    "Report": "render.report",
    "Transformer": "transformer",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("pcareport.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'pcareport' has no attribute {name!r}")
    return getattr(import_module(f"pcareport.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
