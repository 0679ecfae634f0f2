"""Randomisation tests of a difference in means, and intervals for it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import stats

from analysis.frames import Floats
from analysis.inference.design import ALPHA, TIE, Design
from analysis.inference.holm import holm
from analysis.results import Comparison, Effect

NOTHING_TO_COMPARE = "no two levels have data that can be compared"


@dataclass(frozen=True)
class Fit:
    """Least squares with a term for each level and each stratum."""

    means: Floats
    residuals: Floats
    df: int

    @property
    def sd(self) -> float | None:
        return float(np.sqrt(self.residuals @ self.residuals / self.df)) if self.df > 0 else None


def fit(design: Design, values: Floats) -> Fit:
    levels, centred = _indicators(design), _centred(design, values[:, None])[:, 0]
    terms, _, rank, _ = np.linalg.lstsq(levels, centred, rcond=TIE)
    residuals = centred - levels @ terms
    residuals[np.abs(residuals) <= TIE * np.abs(centred).max()] = 0
    means = terms + values.mean() - terms[design.levels].mean()
    return Fit(means, residuals, len(values) - len(design.counts) - int(rank))


def p_values(design: Design, values: Floats) -> Floats:
    """For each column, the share of assignments whose sum of squares between levels is at least the real one."""
    levels, centred = _indicators(design), _centred(design, values)
    centred /= np.where(centred.any(axis=0), np.linalg.norm(centred, axis=0), 1)
    spreads, axes = np.linalg.eigh(levels.T @ levels)
    directions = (axes[:, spreads > TIE] / np.sqrt(spreads[spreads > TIE])).T

    def statistic(rows: np.ndarray) -> Floats:
        return np.sqrt(sum((np.square(direction[rows] @ centred) for direction in directions), np.zeros(1)))

    real = statistic(design.levels[None, :]) - TIE
    counts = [(statistic(rows) >= real).sum(axis=0) for rows in design.redraw(values.shape[1])]
    return np.asarray(np.sum(counts, axis=0) / design.size)


def compare_means(blank: Comparison, design: Design, values: Floats, names: Sequence[str]) -> Comparison:
    """`blank`, filled in with the test of whether the levels differ."""
    mixed = ((design.counts > 0).sum(axis=1) > 1)[design.strata]
    if not mixed.any():
        return replace(blank, note=NOTHING_TO_COMPARE)
    design, values = design.only(mixed), values[mixed]
    model, present = fit(design, values), np.unique(design.levels).tolist()
    found = [_contrast(design, values, model, pair, names) for pair in itertools.combinations(present, 2)]
    pairs = [pair for pair in found if pair is not None]
    adjusted = holm([effect.p for effect, _ in pairs])
    contrasts = tuple(replace(effect, p_adjusted=p) for (effect, _), p in zip(pairs, adjusted, strict=True))
    if len(present) == 2:
        effect, p = contrasts[0], contrasts[0].p
    else:
        widest, information = max(pairs, key=lambda pair: round(abs(pair[0].difference), 12))
        effect = _simultaneous(widest, information, model, len(present))
        p = float(p_values(design, values[:, None])[0])
    return replace(
        blank,
        units=len(values),
        means={names[level]: float(model.means[level]) for level in present},
        effect=effect,
        contrasts=contrasts,
        p=p,
        smallest_p=design.smallest_p(),
        exact=design.exact,
        draws=design.size,
    )


def _indicators(design: Design) -> Floats:
    return design.centre(np.eye(design.counts.shape[1])[design.levels])


def _centred(design: Design, values: Floats) -> Floats:
    centred = design.centre(values)
    # Equal values must stay equal: scaled up, rounding noise would be tested as if it were data.
    return np.where(np.abs(centred) <= 1e-11 * np.abs(values).max(axis=0), 0, centred)


def _contrast(
    whole: Design, values: Floats, model: Fit, pair: tuple[int, int], names: Sequence[str]
) -> tuple[Effect, float] | None:
    """One level against another, and the inverse of the variance that this has for noise of variance 1."""
    keep = np.isin(whole.levels, pair) & (whole.counts[whole.strata][:, pair] > 0).all(axis=1)
    if not keep.any():
        return None
    design = whole.only(keep)
    first, centred = _indicators(design)[:, pair[0]], _centred(design, values[keep, None])[:, 0]
    information = float(first @ first)
    difference = float(first @ centred) / information
    sums = np.concatenate([(rows == pair[0]) @ np.column_stack([centred, first]) for rows in design.redraw()])
    p = float(np.mean(np.abs(sums[:, 0]) >= abs(first @ centred) - TIE * np.linalg.norm(centred)))
    effect = Effect(
        names[pair[0]], names[pair[1]], difference, standardised=difference / model.sd if model.sd else None, p=p
    )
    low, high = _invert(sums, difference, information)
    if np.isfinite(low):
        effect = replace(effect, low=low, high=high, interval="randomisation")
    elif model.sd is not None:
        margin = float(stats.t.ppf(1 - ALPHA / 2, model.df) * model.sd / np.sqrt(information))
        effect = replace(effect, low=difference - margin, high=difference + margin, interval="model")
    return effect, information


def _invert(sums: Floats, difference: float, information: float) -> tuple[float, float]:
    """The shifts that the test does not reject.

    With a shift d taken off the first level, an assignment's statistic is |a - d b|, and the real one's is
    |difference - d| * information. The former is the larger between the two values of d at which they meet.
    """
    a, b = sums.T
    always = np.abs(b) >= information * (1 - TIE)  # the real assignment and its mirror image
    real, b = difference * information, np.where(always, 0, b)
    meet = np.array([(real - a) / (information - b), (real + a) / (information + b)])
    lows, highs = np.where(always, -np.inf, meet.min(axis=0)), np.where(always, np.inf, meet.max(axis=0))
    rejected = int(ALPHA * len(sums) + TIE)
    return float(np.partition(lows, rejected)[rejected]), float(-np.partition(-highs, rejected)[rejected])


def _simultaneous(widest: Effect, information: float, model: Fit, levels: int) -> Effect:
    """The widest pair was picked by looking, so its interval must hold for all pairs at once."""
    bare = replace(widest, low=None, high=None, interval=None, p=None)
    if model.sd is None:
        return bare
    margin = _tukey_quantile(levels, model.df) * model.sd / float(np.sqrt(2 * information))
    return replace(bare, low=widest.difference - margin, high=widest.difference + margin, interval="simultaneous")


@cache
def _tukey_quantile(levels: int, df: int) -> float:
    return float(stats.studentized_range.ppf(1 - ALPHA, levels, df))
