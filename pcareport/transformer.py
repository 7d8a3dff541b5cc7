"""`Transformer`: the decomposition as a step of a scikit-learn pipeline."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from pcareport.data.sources import open_table
from pcareport.errors import OptionError
from pcareport.model.fit import fit
from pcareport.model.frames import component_keys
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Matrix

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    # The name must exist all the same, for help(pcareport) and `from pcareport import *`.
    class BaseEstimator:  # type: ignore[no-redef]
        def __new__(cls, *_: Any, **__: Any) -> Self:
            raise OptionError("Transformer needs scikit-learn 1.6 or later. Run: pip install scikit-learn")

    class TransformerMixin:  # type: ignore[no-redef]
        pass


@dataclass(eq=False, repr=False)
class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns rows into their scores: PC1...PCk, or RC1...RCk if rotated. It needs scikit-learn.

    The options are those of `pcareport.fit`. Unlike `fit`, it takes every numeric column for a measurement
    unless `columns` says otherwise, so that each fold of a cross-validation gets the same variables. A row
    with blanks is scored from what it has. Once fitted, `model_` is the `Model`.

    Example:
        pipeline = make_pipeline(pcareport.Transformer(components=2), LogisticRegression())
        pipeline.fit(measurements, kinds)
    """

    components: int | None = None
    _: KW_ONLY
    method: str = "correlation"
    rule: str | None = None
    min_eigenvalue: float | None = None
    min_cumulative: float | None = None
    rotate: str | None = None
    missing: str | None = None
    log: Sequence[str] | None = None
    categories: str | None = None
    columns: Sequence[str] | None = None
    seed: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is a pandas or polars frame, or a 2-D array. `y` is ignored."""
        data = self._checked(X, fitting=True)
        options = {name: value for name, value in self.get_params().items() if value is not None}
        if self.columns is None:
            table = open_table(data, ReadOptions())
            wanted = ("number", "text") if self.categories == "analyse" else ("number",)
            options["columns"] = [
                name
                for name, kind in zip(table.names, table.kinds, strict=True)
                if kind in wanted and name in self._names
            ]
        self.model_ = fit(data, label="", group="", **options)
        return self

    def transform(self, X: Any) -> Matrix:
        """The scores, a row for each row of `X`."""
        keys, data, model = self.get_feature_names_out(), self._checked(X, fitting=False), self.model_
        analysed = model.standardize(data).to_numpy()
        # Only blanks need the model's own `transform`, which spends most of its time on T² and SPE.
        if np.isnan(analysed).any():
            return np.array(model.transform(data).select(*keys))
        return np.asarray(analysed @ (model.pca.vectors[:, : model.k] @ model.turn(model.k)))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Any:
        """The components' keys."""
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}.")
        prefix = "PC" if self.model_.rotation is None else "RC"
        return np.array(component_keys(self.model_.k, prefix), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))

    def _checked(self, X: Any, fitting: bool) -> Any:
        """A frame with named columns keeps its types. Anything else is numbers, named as when fitting."""
        named = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        if named and (fitting or hasattr(self, "feature_names_in_")):
            return validate_data(self, X, reset=fitting, skip_check_array=True)
        least = 2 if fitting else 1
        numbers = validate_data(
            self,
            X,
            reset=fitting,
            dtype=float,
            ensure_all_finite="allow-nan",
            ensure_min_samples=least,
            ensure_min_features=least,
        )
        return pl.DataFrame(numbers, self._names, orient="row")
