"""A model, its diagnostics, and the record of what was left out."""

from pcareport.analysis.result import Analysis, analyze

__all__ = ["Analysis", "analyze"]
