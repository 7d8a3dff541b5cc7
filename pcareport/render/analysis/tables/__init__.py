"""The tables of an analysis."""

from pcareport.render.analysis.tables.evidence import EvidenceTables
from pcareport.render.analysis.tables.groups import GroupTables
from pcareport.render.analysis.tables.rows import RowTables
from pcareport.render.analysis.tables.variables import VariableTables


class AnalysisTables(VariableTables, RowTables, GroupTables, EvidenceTables):
    """What a template sees as `tables`."""
