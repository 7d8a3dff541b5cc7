"""What rows are worth as evidence where several belong to one subject."""

import numpy as np

from pcareport.analysis.rows import Rows
from pcareport.data.categories import level_codes
from pcareport.stats.arrays import Indices, Matrix
from pcareport.stats.levels import share_of_levels


def subject_codes(rows: Rows) -> Indices:
    return level_codes(rows.subjects, tuple(rows.subjects.drop_nulls().unique().sort()))


def design_effect(sample: Rows, scores: Matrix, rows_each: float) -> float:
    """Kish (1965): 1 + (m − 1)ρ, with m rows to a subject and ρ the share of variance between subjects."""
    codes = subject_codes(sample)
    alike = 1.0  # where the sample holds too few of any subject's rows to tell
    if len(sample) > 1.2 * (codes.max() + 1):
        alike = float(np.clip(np.average(share_of_levels(codes, scores), weights=scores.var(axis=0)), 0, 1))
    return 1 + (rows_each - 1) * alike
