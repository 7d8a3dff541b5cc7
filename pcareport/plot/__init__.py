"""Plots of an analysis on matplotlib's Axes. The folder also holds what each figure of a report shows.

Example:
    analysis = pcareport.analyze("wine.csv")
    pcareport.plot.biplot(analysis).figure.savefig("biplot.png")
"""

from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Literal

from pcareport.errors import OptionError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pcareport.analysis import Analysis
    from pcareport.plot.analysis import AnalysisPlots
    from pcareport.plot.canvas import Plot

__all__ = ["biplot", "loadings", "scores", "scree"]

Language = Literal["en", "ja"]


def scores(
    analysis: "Analysis", x: int = 1, y: int = 2, ax: "Axes | None" = None, *, lang: Language = "en"
) -> "Axes":
    """The rows on components `x` and `y`, counted from 1, coloured by group.

    It draws on `ax`, or on a new pyplot figure, and returns the Axes. `lang` is that of the titles.

    Example:
        pcareport.plot.scores(analysis, x=1, y=3).set_title("Wines")
    """
    return _draw(lambda plots: plots.scores(*_indices(analysis, x, y)), analysis, ax, lang)


def loadings(
    analysis: "Analysis", x: int = 1, y: int = 2, ax: "Axes | None" = None, *, lang: Language = "en"
) -> "Axes":
    """The variables' loadings on components `x` and `y`, as arrows in the unit circle. Arguments as `scores`.

    Example:
        figure, (left, right) = matplotlib.pyplot.subplots(1, 2)
        pcareport.plot.loadings(analysis, ax=right)
    """
    return _draw(lambda plots: plots.loadings(*_indices(analysis, x, y)), analysis, ax, lang)


def biplot(
    analysis: "Analysis", x: int = 1, y: int = 2, ax: "Axes | None" = None, *, lang: Language = "en"
) -> "Axes":
    """The rows, with an arrow for each leading variable. Arguments as `scores`.

    Example:
        pcareport.plot.biplot(analysis, lang="ja").figure.savefig("biplot.svg")
    """
    return _draw(lambda plots: plots.biplot(360, 270, *_indices(analysis, x, y)), analysis, ax, lang)


def scree(analysis: "Analysis", ax: "Axes | None" = None, *, lang: Language = "en") -> "Axes":
    """The eigenvalues, against the size rule and chance. Filled points are kept. Arguments as `scores`.

    Example:
        pcareport.plot.scree(analysis)
    """
    return _draw(lambda plots: plots.scree(), analysis, ax, lang)


def _indices(analysis: "Analysis", x: int, y: int) -> tuple[int, int]:
    count = analysis.plotted
    if x == y or not all(
        isinstance(m, Integral) and 1 <= m <= most for m, most in ((x, count), (y, max(count, 2)))
    ):
        raise OptionError(
            f"x={x!r} and y={y!r} must be two different components from 1 to {max(count, 2)}. "
            "For a later one, analyse with more `components`."
        )
    return int(x) - 1, int(y) - 1


def _draw(
    describe: "Callable[[AnalysisPlots], Plot]", analysis: "Analysis", ax: "Axes | None", lang: Language
) -> "Axes":
    # Imported here, because a report needs this folder and not matplotlib.
    from pcareport.analysis import Analysis
    from pcareport.findings.analysis import find
    from pcareport.options import ReportOptions, build
    from pcareport.plot.analysis import AnalysisPlots
    from pcareport.plot.axes import draw
    from pcareport.text.abbreviation import shorten
    from pcareport.text.fonts import Fonts
    from pcareport.text.resources import catalogue
    from pcareport.text.translator import Translator

    if not isinstance(analysis, Analysis):
        raise OptionError(f"A plot takes the result of analyze(), not a {type(analysis).__name__}.")
    names = shorten(analysis.variables, analysis.groups.levels if analysis.groups else ())
    translate = Translator(catalogue(build(ReportOptions, {"lang": lang}).lang, None), short_names=names)
    plot = describe(AnalysisPlots(analysis, find(analysis), translate, Fonts()))
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    return draw(plot, ax)
