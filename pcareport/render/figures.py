"""A report's figures as files for slides."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pcareport.plot.canvas import Plot
from pcareport.plot.drawing import Drawing
from pcareport.plot.image import SLIDE, as_slide
from pcareport.render.content import Content
from pcareport.render.page import Page


class _Collector(Page):
    """Fills the templates only to learn what they draw, so that no figure is listed twice in the code."""

    full = SLIDE[0]
    slides = True

    def __init__(self, content: Content) -> None:
        super().__init__(content, printed=True, key_height=SLIDE[1])
        self.plots: dict[str, Plot] = {}

    def draw(self, plot: Callable[..., Plot], *arguments: Any) -> Drawing:
        wide = arguments[:1] == (self.full,)
        made = plot(*SLIDE) if wide else plot(*arguments)
        # Components are counted from 1.
        parts = [] if wide else [str(one + 1) for one in arguments if isinstance(one, int)]
        name = "-".join([plot.__name__.strip("_").replace("_", "-"), *parts])
        for one in filter(None, (replace(made, companion=None), made.companion)):
            wanted = one.name or name
            taken = sum(other.partition("+")[0] == wanted for other in self.plots)
            self.plots[f"{wanted}+{taken}" if taken else wanted] = one
        return super().draw(plot, *arguments)


def figure_files(content: Content) -> dict[str, bytes]:
    collector = _Collector(content)
    collector.body()
    return {
        name + suffix: file
        for name, plot in collector.plots.items()
        for suffix, file in as_slide(plot).items()
    }
