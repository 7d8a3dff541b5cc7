"""The logarithm that suits a column: of x, of 1 + x where it has zeros, or one that passes zero."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.stats.arrays import Vector


@dataclass(frozen=True)
class Logarithm:
    added: int = 0
    knee: float = 0
    """For a column with losses, asinh(x / knee): straight up to the knee, and a logarithm beyond it."""

    @classmethod
    def suiting(cls, least: float, sample: Vector) -> "Logarithm":
        if least >= 0:
            return cls(added=int(least == 0))
        sizes = np.abs(sample[np.isfinite(sample) & (sample != 0)])
        return cls(knee=float(f"{np.median(sizes) if len(sizes) else -least:.1g}"))

    def takes(self, values: Vector) -> bool:
        return bool(self.knee) or not (values + self.added <= 0).any()

    def of(self, values: Vector) -> Vector:
        if self.knee:
            return np.arcsinh(values / self.knee)
        return np.log1p(values) if self.added else np.log(values)

    def inverse(self, values: Vector) -> Vector:
        if self.knee:
            return np.sinh(values) * self.knee
        return np.expm1(values) if self.added else np.exp(values)

    def expression(self, column: pl.Expr) -> pl.Expr:
        if self.knee:
            return (column / self.knee).arcsinh()
        return pl.when(column + self.added > 0).then((column + self.added).log())

    def term(self, name: str) -> str:
        return f"asinh({name} / {self.knee:g})" if self.knee else f"log({'1 + ' * self.added}{name})"

    def spreadsheet_formula(self, value: float) -> str:
        if self.knee:
            return f"=ASINH({value:.13g}/{self.knee:G})"
        return f"=LN({'1+' * self.added}{value:.13g})"
