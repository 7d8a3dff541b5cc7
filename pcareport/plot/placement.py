"""Finding a label a place where it collides with nothing."""

import numpy as np
from textalloc import overlap_functions as overlap

from pcareport.stats.arrays import Matrix, Vector

_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)], float)
_NEAR, _FAR = (3.5, 9.0), (15.0, 22.0, 30.0, 40.0)


def place(
    anchor: Vector,
    size: tuple[float, float],
    bounds: tuple[float, ...],
    dots: Matrix,
    strokes: Matrix,
    boxes: Matrix,
    insist: bool,
) -> Vector | None:
    """The nearest clear box (left, bottom, right, top).

    A label that is insisted on may stand further off, and at worst over dots and lines, but never
    over another label.
    """
    # Lean away from the middle, where a cloud or a bundle of arrows is thickest.
    outward = anchor - np.reshape(bounds, (2, 2)).mean(axis=0)
    units = _DIRECTIONS / np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
    order = np.argsort(-units @ outward, kind="stable")
    radii = np.array(_NEAR + _FAR if insist else _NEAR)
    corners = anchor + radii[:, None, None] * units[order] + (_DIRECTIONS[order] - 1) * size / 2
    candidates = np.concatenate([corners, corners + size], axis=2).reshape(-1, 4)

    free = overlap.inside_plot(*bounds, candidates) & overlap.non_overlapping_with_boxes(
        boxes, candidates, 1.5, 0.4
    )
    clear = free & overlap.non_overlapping_with_points(dots, candidates, 2.4, 2.2, None)
    if len(strokes) and clear.any():
        clear &= overlap.non_overlapping_with_lines(strokes, candidates, 0.3, 0.3)
    if not clear.any() and insist:
        clear = free
    return np.asarray(candidates[clear.argmax()]) if clear.any() else None
