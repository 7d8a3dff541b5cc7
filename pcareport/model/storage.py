"""The saved model: versioned JSON. Its structs are the format, so they change only with the version."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from pcareport.errors import DataError
from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition
from pcareport.stats.retention import Selection

FORMAT = "pcareport-model"
VERSION = 1
Positive = Annotated[float, Meta(gt=0)]


class _Stamp(Struct):
    format: str
    format_version: Annotated[int, Meta(ge=1)]


class _Saved(_Stamp, forbid_unknown_fields=True):
    method: Literal["correlation", "covariance"]
    rows_used: Annotated[int, Meta(ge=3)]
    label: str | None
    variables: Annotated[tuple[str, ...], Meta(min_length=2)]
    means: list[float]
    sds: list[Positive]
    eigenvalues: Annotated[list[Positive], Meta(min_length=1)]
    eigenvectors: list[list[float]]
    selection: Selection
    names: tuple[str, ...]
    rotation: list[list[float]] | None
    seed: Annotated[int, Meta(ge=0)]
    missing_values: tuple[str, ...]


def encode(
    variables: tuple[str, ...],
    pca: Decomposition,
    selection: Selection,
    label: str | None,
    names: tuple[str, ...],
    rotation: Matrix | None,
    seed: int,
    missing_values: tuple[str, ...],
) -> bytes:
    saved = _Saved(
        format=FORMAT,
        format_version=VERSION,
        method="correlation" if pca.standardized else "covariance",
        rows_used=pca.count,
        label=label,
        variables=variables,
        means=pca.mean.tolist(),
        sds=pca.sd.tolist(),
        eigenvalues=pca.values.tolist(),
        eigenvectors=pca.vectors.tolist(),
        selection=selection,
        names=names,
        rotation=None if rotation is None else rotation.tolist(),
        seed=seed,
        missing_values=missing_values,
    )
    return msgspec.json.format(msgspec.json.encode(saved), indent=1) + b"\n"


def read(path: Path) -> dict[str, Any]:
    """The fields of a Model."""
    try:
        content = path.read_text("utf-8-sig")
        stamp = msgspec.json.decode(content, type=_Stamp)
        if stamp.format != FORMAT:
            raise ValueError(f"its format is {stamp.format!r}")
        if stamp.format_version > VERSION:
            raise DataError(
                f"{path} was saved by a newer pcareport (format version {stamp.format_version}; this one "
                f"reads up to {VERSION}). Upgrade pcareport."
            )
        return _fields(msgspec.json.decode(content, type=_Saved))
    except OSError as error:
        raise DataError(f"Could not open the model {path}: {error.strerror}. Check its path.") from None
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise DataError(
            f"{path} is damaged, or is not a pcareport model ({error}). Save it again with --save-model."
        ) from None


def _fields(saved: _Saved) -> dict[str, Any]:
    mean, sd, values, vectors = map(np.array, (saved.means, saved.sds, saved.eigenvalues, saved.eigenvectors))
    pca = Decomposition(saved.rows_used, mean, sd, saved.method == "correlation", values, vectors)
    rotation = None if saved.rotation is None else np.array(saved.rotation)
    width, k = len(set(saved.variables)), saved.selection.kept
    if not (
        len(saved.variables) == len(mean) == len(sd) == width
        and vectors.shape == (width, pca.rank)
        and 1 <= k <= pca.rank < pca.count
        and (rotation is None or rotation.shape == (k, k))
    ):
        raise ValueError("its tables do not have matching sizes")
    with np.errstate(all="ignore"):
        # The axes are orthonormal and give back each variable's variance; a changed digit breaks that.
        consistent = (
            np.allclose(vectors[:, :k].T @ vectors[:, :k], np.eye(k), atol=1e-3)
            and np.allclose(vectors**2 @ values, pca.spread**2, rtol=1e-6, atol=1e-9 * pca.trace)
            and (rotation is None or np.allclose(rotation.T @ rotation, np.eye(k), atol=1e-6))
        )
    if not consistent:
        raise ValueError("its eigenvalues and eigenvectors do not agree")
    return {
        "variables": saved.variables,
        "pca": pca,
        "selection": saved.selection,
        "label": saved.label,
        "names": saved.names,
        "rotation": rotation,
        "seed": saved.seed,
        "missing_values": saved.missing_values,
    }
