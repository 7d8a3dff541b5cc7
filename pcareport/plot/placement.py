"""Finding a label a place where it collides with nothing.

A box is its left, bottom, right and top. A stroke is its two ends, in the same order.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pcareport.plot.canvas import MOST_VECTOR_POINTS, Mark
from pcareport.stats.arrays import Matrix, Vector

_ANGLES = np.arange(16) * np.pi / 8
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_NEAR, _FAR = (3.5, 9.0), (15.0, 22.0, 30.0, 40.0, 52.0, 66.0, 90.0)
# What a place costs, in points of distance from the anchor.
COVERED_DOT, MOST_COVERED, OVER_LINE, CROSSED_STROKE, RIVAL_TIP, FACING_INWARD = 5, 5, 5, 16, 9, 2
LED_THROUGH_LABEL = 200
LARGE_MARKER = 9
LONGEST_UNLED = 6.5


@dataclass(frozen=True)
class Place:
    box: Vector
    leader: Matrix | None
    """A line from the anchor, if the label stands off."""
    covers: bool
    """Whether it lies over dots or a faint line, and so needs a backing."""


class Placer:
    """Places labels one after another among marks, all in points."""

    def __init__(self, bounds: Vector, marks: Sequence[Mark]) -> None:
        self.bounds = bounds
        tips = [np.empty((0, 2))]
        dots, strokes, faint = [np.empty((0, 2))], [np.empty((0, 4))], [np.empty((0, 4))]
        for mark in marks:
            if mark.kind == "line":
                (strokes if mark.avoid else faint).append(np.hstack([mark.points[:-1], mark.points[1:]]))
            elif mark.avoid and mark.kind == "arrows":
                strokes.append(mark.points.reshape(-1, 4))
                tips.append(mark.points[1::2])
            elif mark.avoid:
                dots.append(mark.points)
        self.dots, self.strokes, self.faint = (_finite(np.vstack(parts)) for parts in (dots, strokes, faint))
        self.tips = np.vstack(tips)
        # Of a crowd, one dot to a patch of the plot stands for all of them.
        if len(self.dots) > MOST_VECTOR_POINTS:
            self.dots = np.unique((self.dots / 3).round() @ [1, 1j]).view(float).reshape(-1, 2) * 3
        large = [mark.points for mark in marks if mark.style.get("markersize", 0) >= LARGE_MARKER]
        self.boxes = _grown(np.tile(np.vstack([np.empty((0, 2)), *large]), 2), 3.5, 4)

    def place(self, anchor: Vector, size: tuple[float, float], insist: bool) -> Place | None:
        """The nearest clear box.

        A label that is insisted on may stand further off, and at worst over dots. None ever lies over
        another label, a stroke or a large marker.
        """
        radii = np.repeat(_NEAR + _FAR if insist else _NEAR, len(_DIRECTIONS))
        directions = np.tile(_DIRECTIONS, (len(radii) // len(_DIRECTIONS), 1))
        corners = anchor + radii[:, None] * directions + (np.clip(1.5 * directions, -1, 1) - 1) * size / 2
        boxes = np.hstack([corners, corners + size])
        leaders = np.hstack(
            [np.broadcast_to(anchor, corners.shape), np.clip(anchor, corners, corners + size)]
        )
        near = self.dots[(np.abs(self.dots - anchor) < np.add(size, radii[-1] + 3)).all(axis=1)]
        covered = overlapping(_grown(boxes, 2.2, 2), np.hstack([near, near])).sum(axis=1)
        free = (
            inside(boxes, self.bounds)
            & ~overlapping(_grown(boxes, 1.5, 0.4), self.boxes).any(axis=1)
            & ~crossing(_grown(boxes, 0.8, 0.6), self.strokes).any(axis=1)
            & (insist | (covered == 0))
        )
        if not free.any():
            return None
        struck = crossing(boxes, self.faint).sum(axis=1) > 0
        # Right beside another arrow's tip, a label would seem to be that arrow's.
        gaps = np.linalg.norm(
            np.clip(self.tips[:, None], corners, corners + size) - self.tips[:, None], axis=2
        )
        rivals = (gaps < np.minimum(radii - 0.5, 2 * LONGEST_UNLED)).sum(axis=0)
        # Lean away from the middle, where a cloud or a bundle of arrows is thickest.
        outward = anchor - self.bounds.reshape(2, 2).mean(axis=0)
        costs = (
            radii
            + COVERED_DOT * np.minimum(covered, MOST_COVERED)
            + OVER_LINE * struck
            + LED_THROUGH_LABEL * crossing(self.boxes, leaders).sum(axis=0)
            + RIVAL_TIP * rivals
            + CROSSED_STROKE * _meeting(leaders, self.strokes).sum(axis=1)
            - FACING_INWARD * directions @ outward / (np.hypot(*outward) or 1)
        )
        best = int(np.where(free, costs, np.inf).argmin())
        leader = leaders[best].reshape(2, 2)
        led = np.hypot(*(leader[1] - leader[0])) > LONGEST_UNLED
        self.boxes = np.vstack([self.boxes, boxes[best]])
        if led:
            self.strokes = np.vstack([self.strokes, leaders[best]])
        return Place(boxes[best], leader if led else None, bool(covered[best] or struck[best]))


def inside(boxes: Matrix, bounds: Vector) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] >= bounds[:2]) & (boxes[:, 2:] <= bounds[2:])).all(axis=1))


def overlapping(boxes: Matrix, others: Matrix) -> NDArray[np.bool_]:
    """For each box (down) and each of the others (across). A point is a box of no size."""
    (left, bottom, right, top), (x0, y0, x1, y1) = boxes.T[:, :, None], others.T
    return np.asarray((left < x1) & (x0 < right) & (bottom < y1) & (y0 < top))


def crossing(boxes: Matrix, strokes: Matrix) -> NDArray[np.bool_]:
    """For each box (down) and stroke (across), by the separating axes: x, y and the stroke's normal."""
    starts, ends = strokes[:, :2], strokes[:, 2:]
    normals = (ends - starts)[:, ::-1] * [1, -1]
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    astride = np.abs(centres @ normals.T - (starts * normals).sum(axis=1)) <= halves @ np.abs(normals).T
    return np.asarray(
        astride & overlapping(boxes, np.hstack([np.minimum(starts, ends), np.maximum(starts, ends)]))
    )


def _meeting(strokes: Matrix, others: Matrix) -> NDArray[np.bool_]:
    """Two strokes cross if each has its ends on both sides of the other."""
    a, b = (strokes[:, None, end] @ np.array([1, 1j]) for end in (slice(2), slice(2, 4)))
    c, d = (others[:, end] @ np.array([1, 1j]) for end in (slice(2), slice(2, 4)))
    first = ((c - a) * np.conj(b - a)).imag * ((d - a) * np.conj(b - a)).imag
    second = ((a - c) * np.conj(d - c)).imag * ((b - c) * np.conj(d - c)).imag
    return np.asarray((first < -1e-6) & (second < -1e-6))


def _finite(rows: Matrix) -> Matrix:
    return np.asarray(rows[np.isfinite(rows).all(axis=1)])


def _grown(boxes: Matrix, x: float, y: float) -> Matrix:
    return np.asarray(boxes + np.array([-x, -y, x, y]))
