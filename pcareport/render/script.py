"""What the page's one script, templates/points.js, is told of the plots. It all travels as attributes."""

import base64
import hashlib
import json

import numpy as np

from pcareport.plot.canvas import RowSource
from pcareport.plot.drawing import Drawing
from pcareport.stats.arrays import Vector


class ScriptData:
    def __init__(self) -> None:
        self.sources: list[RowSource] = []

    def targets(self, drawing: Drawing) -> str:
        found = drawing.targets
        assert found is not None
        if found.rows not in self.sources:
            self.sources.append(found.rows)

        def from_top(box: Vector) -> list[float]:
            left, bottom, right, top = box.tolist()
            return [round(value, 1) for value in (left, drawing.height - top, right - left, top - bottom)]

        xs, ys = (found.points * (1, -1) + np.array([0, drawing.height])).round(1).T.tolist()
        legend = [(from_top(box), colour, name) for box, colour, name in found.legend]
        table = self.sources.index(found.rows)
        return _compact(
            {"table": table, "xs": xs, "ys": ys, "frame": from_top(found.frame), "legend": legend}
        )

    def rows(self) -> str:
        tables = [source() for source in self.sources]
        return _compact(
            [{"names": t.names, "details": t.details, "entries": t.entries.tolist()} for t in tables]
        )


def digest(script: str) -> str:
    """For the page's content security policy, which lets no other script run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
