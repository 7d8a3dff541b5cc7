"""The tables of an analysis."""

from pcareport.render.of_analysis.tables.evidence import EvidenceTables
from pcareport.render.of_analysis.tables.rows import RowTables
from pcareport.render.of_analysis.tables.variables import VariableTables


class AnalysisTables(VariableTables, RowTables, EvidenceTables):
    """What a template sees as `tables`."""
