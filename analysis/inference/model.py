"""How far an estimate may be off: through differences between units, and through labels that are not all known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from analysis.frames import Floats, Ints
from analysis.inference.design import ALPHA, TIE, Design
from analysis.measures.label_error import LabelError


@dataclass(frozen=True)
class Spread:
    """For each column of values, an estimate's variance and its degrees of freedom.

    `bias` is the most that unlabelled items, for which no sample speaks, could move the estimate.
    """

    variance: Floats
    df: Floats
    bias: float = 0

    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return np.asarray(special.stdtrit(self.df, 1 - ALPHA / 2) * np.sqrt(self.variance) + self.bias)

    def beyond(self, distance: Floats) -> Floats:
        """The chance of an error of at least `distance` in one given direction, for the worst bias."""
        left = distance - self.bias
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(np.abs(left) > 1e-12, left / np.sqrt(self.variance), 0)
        return np.asarray(special.stdtr(self.df, -t))

    def p(self, estimate: Floats) -> Floats:
        return np.minimum(2 * self.beyond(np.abs(estimate)), 1)


@dataclass(frozen=True)
class Model:
    """Least squares with a term for each of the design's strata and for each column of `terms`."""

    design: Design
    terms: Floats

    @classmethod
    def of_levels(cls, design: Design) -> "Model":
        return cls(design, np.eye(design.counts.shape[1])[design.levels])

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal columns for what the terms add to the strata."""
        centred = self.design.centre(self.terms)
        spreads, axes = np.linalg.eigh(centred.T @ centred)
        return np.asarray(centred @ (axes[:, spreads > TIE] / np.sqrt(spreads[spreads > TIE])))

    @cached_property
    def free(self) -> Floats:
        """One less each unit's leverage: the share of its noise that stays in its residual."""
        free = 1 - 1 / self.design.counts.sum(axis=1)[self.design.strata] - np.square(self.basis).sum(axis=1)
        return np.where(free > TIE, free, 0)

    @cached_property
    def df(self) -> int:
        return round(float(self.free.sum()))

    def centred(self, values: Floats) -> Floats:
        centred = self.design.centre(values)
        # Equal values must stay equal: scaled up, rounding noise would be tested as if it were data.
        return np.where(np.abs(centred) <= 1e-11 * np.abs(values).max(axis=0), 0, centred)

    def residuals(self, values: Floats) -> Floats:
        centred = self.centred(values)
        residuals = centred - self.basis @ (self.basis.T @ centred)
        return np.where(np.abs(residuals) <= TIE * np.abs(centred).max(axis=0), 0, residuals)

    def sd(self, values: Floats) -> float | None:
        return float(np.sqrt(np.square(self.residuals(values[:, None])).sum() / self.df)) if self.df else None

    def spread(self, weights: Floats, values: Floats, groups: Ints | None, error: LabelError | None = None) -> Spread:
        """Of `weights @ values`. Each group has a variance of its own (HC2); with None, all units share one.

        The degrees of freedom are the fewer of Welch's and of those that equal variances would give, since a small
        group that happens to look quiet makes Welch's too many.
        """
        shares, dfs = self._shares(np.square(weights), groups)
        parts = shares @ np.square(self.residuals(values))
        variance, alike = parts.sum(axis=0), (shares @ self.free)[:, None]
        df = np.minimum(_satterthwaite(parts, dfs[:, None]), _satterthwaite(alike, dfs[:, None]))
        if error is None:
            return Spread(variance, df)
        # What labelling does to single units is in the residuals already; what it does to a whole arm is not.
        seen = shares.sum(axis=0) @ np.diag(self.residuals(self.residuals(error.covariance).T))
        more = np.maximum(error.variance(weights) - np.minimum(seen, variance), 0)
        df = _satterthwaite(np.array([variance, more]), np.array([df, np.full_like(df, error.df)]))
        return Spread(variance + more, df, error.bias(weights))

    def _shares(self, squares: Floats, groups: Ints | None) -> tuple[Floats, Floats]:
        """By part of the variance: each squared residual's weight in it, and its degrees of freedom."""
        own = (self.free > 0) & (groups is not None)
        pooled = np.full(len(squares), squares[~own].sum() / self.df if self.df else 0.0)
        members = np.zeros((0, len(squares))) if groups is None else np.unique(groups[own])[:, None] == groups
        shares = members * np.divide(squares, self.free, out=np.zeros(len(squares)), where=own)
        return np.vstack([shares, pooled]), np.append(members @ self.free, max(self.df, 1))


def _satterthwaite(parts: Floats, dfs: Floats) -> Floats:
    total = parts.sum(axis=0)
    shares = parts / np.where(total > 0, total, 1)
    return np.asarray(1 / np.maximum((np.square(shares) / dfs).sum(axis=0), 1e-9)).clip(min=1)
