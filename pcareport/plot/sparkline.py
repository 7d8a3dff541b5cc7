"""A series the size of a word, for a table's cell. It is a bitmap, as mail programs show no SVG."""

import io

import numpy as np
from PIL import Image, ImageDraw

from pcareport.plot.canvas import BLUE, RED
from pcareport.stats.arrays import Vector

WIDTH, HEIGHT = 84, 15
# Pixels to a point in the file, and how much larger it is drawn to smooth its edges.
DENSITY, SMOOTHING = 4, 3


def sparkline(values: Vector, changed: bool) -> bytes:
    """A PNG. The last value has a dot."""
    zoom = DENSITY * SMOOTHING
    image = Image.new("RGB", (WIDTH * zoom, HEIGHT * zoom), "white")
    known, pen = np.flatnonzero(np.isfinite(values)), ImageDraw.Draw(image)
    if known.size:
        span = np.ptp(values[known])
        heights = (values[known] - values[known].min()) / span if span else np.full(len(known), 0.5)
        across = 1 - (len(values) - 1 - known) / max(len(values) - 1, 1)
        points = zoom * (2.5 + np.column_stack([across * (WIDTH - 5), (1 - heights) * (HEIGHT - 5)]))
        pen.line(points.ravel().tolist(), BLUE, round(0.8 * zoom), "curve")
        pen.ellipse([*(points[-1] - 2 * zoom), *(points[-1] + 2 * zoom)], RED if changed else BLUE)
    stream = io.BytesIO()
    image.reduce(SMOOTHING).quantize(32).save(stream, "png")
    return stream.getvalue()
