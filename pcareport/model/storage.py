"""The saved model: versioned JSON. Its records are the format, so they change only with the version."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from pcareport.data.conventions import Conventions
from pcareport.errors import DataError
from pcareport.model.prepare import Preparation
from pcareport.options.analysis import Rotation
from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition
from pcareport.stats.imputation import Imputer
from pcareport.stats.retention import Selection
from pcareport.stats.rotation import correlations

FORMAT = "pcareport-model"
VERSION = 2
Positive = Annotated[float, Meta(gt=0)]


class _Stamp(Struct):
    format: str
    format_version: Annotated[int, Meta(ge=1)]


class _Fitted(_Stamp, forbid_unknown_fields=True):
    """What every version holds."""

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


class _Version1(_Fitted):
    missing_values: tuple[str, ...]


class _Version2(_Fitted):
    preparation: Preparation
    rotation_method: Rotation | None
    segment_centres: list[list[float]] | None


def encode(
    preparation: Preparation,
    pca: Decomposition,
    selection: Selection,
    label: str | None,
    names: tuple[str, ...],
    rotation: Matrix | None,
    rotation_method: Rotation | None,
    seed: int,
    centres: Matrix | None,
) -> bytes:
    saved = _Version2(
        format=FORMAT,
        format_version=VERSION,
        method="correlation" if pca.standardized else "covariance",
        rows_used=pca.count,
        label=label,
        variables=preparation.variables,
        means=pca.mean.tolist(),
        sds=pca.sd.tolist(),
        eigenvalues=pca.values.tolist(),
        eigenvectors=pca.vectors.tolist(),
        selection=selection,
        names=names,
        rotation=None if rotation is None else rotation.tolist(),
        seed=seed,
        preparation=preparation,
        rotation_method=rotation_method,
        segment_centres=None if centres is None else centres.tolist(),
    )
    return (
        msgspec.json.format(msgspec.json.encode(saved, enc_hook=lambda array: array.tolist()), indent=1)
        + b"\n"
    )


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
        if stamp.format_version == 1:
            return _fields(_migrated(msgspec.json.decode(content, type=_Version1)))
        return _fields(
            msgspec.json.decode(content, type=_Version2, dec_hook=lambda _, cells: np.array(cells, float))
        )
    except OSError as error:
        raise DataError(f"Could not open the model {path}: {error.strerror}. Check its path.") from None
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise DataError(
            f"{path} is damaged, or is not a pcareport model ({error}). Save it again with --save-model."
        ) from None


def _migrated(old: _Version1) -> _Version2:
    return _Version2(
        **{name: getattr(old, name) for name in _Fitted.__struct_fields__},
        preparation=Preparation(
            old.variables, conventions=Conventions(missing_values=old.missing_values, version=1)
        ),
        rotation_method=None if old.rotation is None else "varimax",
        segment_centres=None,
    )


def _fields(saved: _Version2) -> dict[str, Any]:
    preparation, standardized = saved.preparation, saved.method == "correlation"
    mean, sd, values, vectors = map(np.array, (saved.means, saved.sds, saved.eigenvalues, saved.eigenvectors))
    pca = Decomposition(saved.rows_used, mean, sd, standardized, values, vectors, preparation.levels)
    rotation, centres = (
        None if rows is None else np.array(rows) for rows in (saved.rotation, saved.segment_centres)
    )
    width, k, imputer = len(set(saved.variables)), saved.selection.kept, preparation.imputer
    if not (
        saved.variables == preparation.variables
        and len(saved.variables) == len(mean) == len(sd) == width
        and vectors.shape == (width, pca.rank)
        and 1 <= k <= pca.rank < pca.count
        and (rotation is None) == (saved.rotation_method is None)
        and (rotation is None or rotation.shape == (k, k))
        and (centres is None or centres.shape[1:] == (k,))
        and (imputer is None or _fits(imputer, width))
    ):
        raise ValueError("its tables do not have matching sizes")
    with np.errstate(all="ignore"):
        # The axes are orthonormal and give back each variable's variance; a changed digit breaks that.
        consistent = (
            np.allclose(vectors[:, :k].T @ vectors[:, :k], np.eye(k), atol=1e-3)
            and np.allclose(vectors**2 @ values, pca.spread**2, rtol=1e-6, atol=1e-9 * pca.trace)
            and (rotation is None or np.allclose(np.diag(correlations(rotation)), 1, atol=1e-6))
        )
    if not consistent:
        raise ValueError("its eigenvalues and eigenvectors do not agree")
    same = ("preparation", "selection", "label", "names", "rotation_method", "seed")
    return {name: getattr(saved, name) for name in same} | {
        "pca": pca,
        "rotation": rotation,
        "centres": centres,
    }


def _fits(imputer: Imputer, width: int) -> bool:
    arrays = [imputer.mean, imputer.scale, imputer.axes, *([] if imputer.bounds is None else imputer.bounds)]
    return imputer.axes.ndim == 2 and all(a.shape[:1] == (width,) and np.isfinite(a).all() for a in arrays)
