"""The components that a report is about: the rotated ones, if rotation was asked for."""

from dataclasses import dataclass

import numpy as np

from pcareport.model.frames import component_keys
from pcareport.model.model import Model
from pcareport.stats import rotation
from pcareport.stats.arrays import Matrix, Vector


@dataclass(frozen=True)
class Components:
    """The kept ones, and the second even if only one is kept: a plot needs two axes."""

    keys: tuple[str, ...]
    rotated: bool
    loadings: Matrix
    """Correlations with the variables; after promax, the pattern coefficients."""
    shares: Vector
    turn: Matrix
    """Takes the principal components' scores to these."""
    variances: Vector


def components_of(model: Model) -> Components:
    pca, count = model.pca, min(max(model.k, 2), model.pca.rank)
    loadings, values, turn = pca.loadings(count), pca.values[:count], model.turn(count)
    if model.rotation is None:
        return Components(tuple(component_keys(count)), False, loadings, pca.proportion[:count], turn, values)
    shares = rotation.variances(np.diag(values), model.rotation) / pca.trace
    return Components(
        tuple(component_keys(count, "RC")), True, loadings @ model.rotation, shares, turn, np.ones(count)
    )
