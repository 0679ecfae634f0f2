"""How far means may be off because not every item has a label from a person."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.frames import Floats

NEGLIGIBLE = 0.01
"""A figure that unlabelled items could move by more than this is given as bounds only."""


@dataclass(frozen=True)
class LabelError:
    """A row for each of some values. `noise` and `open` are as in `analysis.labelling.estimate.PageEstimates`."""

    noise: sparse.csr_array
    open: sparse.csr_array
    df: float

    def only(self, keep: NDArray[np.bool_]) -> "LabelError":
        return self if keep.all() else LabelError(self.noise[keep], self.open[keep], self.df)

    def combined(self, weights: sparse.csr_array) -> "LabelError":
        """The error of `weights @ values`."""
        return LabelError(weights @ self.noise, weights @ self.open, self.df)

    def plus(self, other: "LabelError") -> "LabelError":
        return LabelError(self.noise + other.noise, self.open + other.open, self.df)

    def less(self, other: "LabelError") -> "LabelError":
        return LabelError(self.noise - other.noise, self.open - other.open, self.df)

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray((self.noise @ self.noise.T).toarray())

    def variance(self, weights: Floats) -> float:
        return float(np.square(weights @ self.noise).sum())

    def bias(self, weights: Floats) -> float:
        """The most that items for which no sample speaks could move `weights @ values`."""
        return float(np.abs(weights @ self.open).sum())


def point(value: float, bias: float) -> float:
    return value if bias <= NEGLIGIBLE else math.nan
