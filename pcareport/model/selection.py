"""How many components the options keep."""

from pcareport.errors import OptionError
from pcareport.options import Options
from pcareport.stats import retention
from pcareport.stats.eigen import Decomposition


def select(pca: Decomposition, options: Options) -> retention.Selection:
    threshold = options.min_eigenvalue * pca.trace / pca.dimensions
    by_eigenvalue = retention.count_by_eigenvalue(pca.values, threshold)
    by_cumulative = retention.count_by_cumulative(pca.cumulative, options.min_cumulative)
    counts = {
        "eigenvalue": by_eigenvalue,
        "cumulative": by_cumulative,
        "first": retention.count_by_first(by_eigenvalue, by_cumulative),
        "either": max(by_eigenvalue, by_cumulative),
    }
    if options.components:
        if options.components > pca.rank:
            raise OptionError(
                f"{options.components} components were asked for, but this data has {pca.rank}. "
                f"Give --components from 1 to {pca.rank}."
            )
        kept = options.components
    elif options.rule == "parallel":
        kept = retention.count_above_chance(pca.values, retention.chance_eigenvalues(pca, options.seed))
    else:
        kept = counts[options.rule]
    return retention.Selection(
        eigenvalue=by_eigenvalue,
        cumulative=by_cumulative,
        recommended=counts["first"],
        kept=max(kept, 1),
        rule="given" if options.components else options.rule,
        eigenvalue_threshold=threshold,
        cumulative_threshold=options.min_cumulative,
    )
