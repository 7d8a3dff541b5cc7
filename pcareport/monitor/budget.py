"""Step 5: one budget of false alarms, spent by importance."""

import numpy as np

from pcareport.monitor.robust import filled, mean, ratio
from pcareport.monitor.series import LEVELS, Series
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Mask, Matrix


def split_budget(series: Series, main: int | None, false_alarm: float, usual: Matrix, judged: Mask) -> Matrix:
    """A weighted Bonferroni split: among the levels, then the measures, then the series by their size."""
    shares = dict(zip(LEVELS, THRESHOLDS.shares, strict=False))
    measures = np.minimum(judged.sum(axis=0), 1.0)
    sizes = np.ones(len(usual))
    if main is not None:
        measures[main] *= max(measures.sum() - 1, 1)
        sizes = np.abs(filled(usual[:, main])) if series.summed[main] else sizes
    budget = np.zeros(usual.shape)
    levels = {level: span for level, span in series.levels.items() if judged[span].any()}
    for level, span in levels.items():
        weights = np.outer(sizes[span] + 1e-6 * (sizes[span].max() or 1), measures) * judged[span]
        budget[span] = shares[level] * weights / weights.sum()
    spare = THRESHOLDS.shares[-1] * (len(levels) > 1)
    return filled(ratio(false_alarm * budget, budget.sum() + spare))


def smallest_news(series: Series, main: int | None, usual: Matrix) -> Matrix:
    """On the transformed scale: a smaller miss is not reported, however sure."""
    least = np.minimum(np.abs(usual), series.reach)
    for level, share in zip(LEVELS, THRESHOLDS.smallest_change, strict=True):
        if span := series.levels.get(level):
            average = mean(np.abs(usual[span])) * series.summed * (level != "overall")
            least[span] = np.maximum(share * least[span], THRESHOLDS.smallest_part * average)
    if main is not None:
        least *= 2 - (np.arange(least.shape[1]) == main)
    return series.forward(np.abs(usual) + least) - series.forward(np.abs(usual))
