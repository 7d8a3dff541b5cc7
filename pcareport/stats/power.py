"""Power iteration with deflation: a way to the eigenvalues that shares nothing with the main solver."""

from dataclasses import dataclass, replace

import numpy as np

from pcareport.stats.arrays import Matrix, Vector

TOLERANCE = 1e-9
STEPS_SHOWN = 5
PLAIN_STEPS = 300
STEPS_PER_SQUARING = 10
MOST_SQUARINGS = 45


@dataclass(frozen=True)
class PowerRun:
    start: Vector
    value: float
    vector: Vector
    steps: int
    first_steps: tuple[tuple[float, Vector], ...]
    """The eigenvalue estimate and the unit vector after each of the first steps."""
    restarted: bool = False
    """Whether the start of all ones was orthogonal to the answer."""


def power_iteration(matrix: Matrix, count: int) -> list[PowerRun]:
    rng = np.random.default_rng(0)
    runs = []
    for _ in range(count):
        run = _iterate(matrix, np.ones(len(matrix)))
        # A start orthogonal to the answer settles on a lesser eigenvalue, and looks converged.
        other = _iterate(matrix, rng.standard_normal(len(matrix)))
        if other.value > run.value * (1 + 10 * TOLERANCE):
            run = replace(other, restarted=True)
        runs.append(run)
        matrix = matrix - run.value * np.outer(run.vector, run.vector)
    return runs


def _iterate(matrix: Matrix, start: Vector) -> PowerRun:
    vector = start / np.linalg.norm(start)
    image = matrix @ vector
    power, stride, steps, value = matrix, 1, 0, 0.0
    first_steps: list[tuple[float, Vector]] = []
    for turn in range(PLAIN_STEPS + STEPS_PER_SQUARING * MOST_SQUARINGS):
        # Close eigenvalues need millions of steps; the squared matrix takes two at a time.
        if turn >= PLAIN_STEPS and turn % STEPS_PER_SQUARING == 0:
            power = power / np.abs(power).max()
            power, stride = power @ power, 2 * stride
        moved = image if stride == 1 else power @ vector
        if not (length := np.sqrt(moved @ moved)):
            break
        vector, steps = moved / length, steps + stride
        image = matrix @ vector
        value = float(vector @ image)
        if turn < STEPS_SHOWN:
            first_steps.append((value, vector))
        miss = image - value * vector
        if miss @ miss <= (TOLERANCE * value) ** 2:
            break
    return PowerRun(start, value, vector, steps, tuple(first_steps))
