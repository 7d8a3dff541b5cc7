"""A report's figures as files for slides."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pcareport.plot.canvas import Plot
from pcareport.plot.drawing import Drawing
from pcareport.plot.image import SLIDE, as_slide
from pcareport.render.content import Content
from pcareport.render.page import Page

SIZE = {"width": SLIDE[0], "height": SLIDE[1]}


class _Collector(Page):
    """Fills the templates only to learn what they draw, so that no figure is listed twice in the code."""

    slides = True

    def __init__(self, content: Content) -> None:
        super().__init__(content, printed=True, key_height=SLIDE[1])
        self.plots: dict[str, Plot] = {}

    def draw(self, plot: Callable[..., Plot], *arguments: Any) -> Drawing:
        call = inspect.signature(plot)
        given = {name: value for name, value in call.bind(*arguments).arguments.items() if name not in SIZE}
        made = plot(**given, **(SIZE if "width" in call.parameters else {}))
        # Components and changes are counted from 1.
        name = "-".join([plot.__name__, *(str(one + 1) for one in given.values() if isinstance(one, int))])
        for one in filter(None, (replace(made, companion=None), made.companion and made.companion(*SLIDE))):
            self.plots[one.name or name] = one
        return super().draw(plot, *arguments)


def figure_files(content: Content) -> dict[str, bytes]:
    collector = _Collector(content)
    collector.body()
    return {
        name + suffix: file
        for name, plot in collector.plots.items()
        for suffix, file in as_slide(plot).items()
    }
