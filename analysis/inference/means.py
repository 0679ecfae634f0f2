"""Tests of a difference in means, and intervals for it.

Redrawing is exact if the levels change nothing at all. Where arms are unequal or labels are a sample, it can err
although the levels' means are equal, so there a finding must pass Welch's test as well.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from analysis.frames import Floats
from analysis.inference.design import ALPHA, Design
from analysis.inference.holm import holm
from analysis.inference.model import Model, Spread
from analysis.inference.redrawn import Redrawn
from analysis.measures.label_error import LabelError, point
from analysis.measures.measured import Means
from analysis.results import Comparison, Effect, Interval

NOTHING_TO_COMPARE = "no two levels have data that can be compared"
_OWN_VARIANCE_FROM = 6
"""With fewer degrees of freedom, a balanced pair of levels borrows the variance of all levels."""


@dataclass(frozen=True)
class Pair:
    """Two levels, in the strata that have both. Values and errors are those of all units of `whole`."""

    whole: Model
    levels: tuple[int, int]
    keep: NDArray[np.bool_]

    @cached_property
    def model(self) -> Model:
        return self.whole if self.keep.all() else Model.of_levels(self.whole.design.only(self.keep))

    @cached_property
    def weights(self) -> Floats:
        """Of all units, in the first level's mean minus the second's."""
        first, weights = self.model.design.centre(self.model.terms)[:, self.levels[0]], np.zeros(len(self.keep))
        weights[self.keep] = first / (first @ first)
        return weights

    def difference(self, values: Floats) -> Floats:
        return self.weights[self.keep] @ self.model.centred(values[self.keep])

    def spread(self, values: Floats, error: LabelError | None) -> Spread | None:
        design = self.model.design
        if not self.model.df or (design.even and self.model.df < _OWN_VARIANCE_FROM):
            return self.whole.spread(self.weights, values, None, error) if self.whole.df else None
        groups = None if design.even else design.levels
        return self.model.spread(self.weights[self.keep], values[self.keep], groups, error and error.only(self.keep))


def pairs_of(model: Model) -> list[Pair]:
    design, pairs = model.design, []
    for levels in itertools.combinations(np.unique(design.levels).tolist(), 2):
        keep = np.isin(design.levels, levels) & (design.counts[design.strata][:, levels] > 0).all(axis=1)
        pairs += [Pair(model, levels, keep)] if keep.any() else []
    return pairs


def p_values(design: Design, values: Floats, error: LabelError | None = None) -> Floats:
    """For each column of values, the p of whether the levels differ."""
    model = Model.of_levels(design)
    p = Redrawn(model).p(values)
    if design.even and error is None:
        return p
    pairs = pairs_of(model)
    ps = [spread.p(pair.difference(values)) for pair in pairs if (spread := pair.spread(values, error))]
    return np.maximum(p, np.minimum(np.min(ps, axis=0) * len(pairs), 1)) if ps else p


def equivalence_ps(design: Design, values: Floats, margin: float, error: LabelError | None = None) -> Floats | None:
    """For each column, the p of two one-sided tests that every two levels differ by less than the margin."""
    ps = []
    for pair in pairs_of(Model.of_levels(design)):
        if (spread := pair.spread(values, error)) is None:
            return None
        ps.append(spread.beyond(margin - np.abs(pair.difference(values))))
    return np.max(ps, axis=0) if ps else None


def compare_means(
    blank: Comparison, design: Design, values: Floats, names: Sequence[str], error: LabelError | None = None
) -> Comparison:
    """`blank`, filled in with the test of whether the levels differ or, if it has a margin, whether they do not."""
    mixed = ((design.counts > 0).sum(axis=1) > 1)[design.strata]
    if not mixed.any():
        return replace(blank, note=NOTHING_TO_COMPARE)
    design, column, error = design.only(mixed), values[mixed, None], error and error.only(mixed)
    model, present = Model.of_levels(design), np.unique(design.levels).tolist()
    pairs = pairs_of(model)
    effects = [_contrast(pair, column, names, error) for pair in pairs]
    adjusted = holm([effect.p for effect in effects])
    contrasts = tuple(replace(effect, p_adjusted=p) for effect, p in zip(effects, adjusted, strict=True))
    effect, p = contrasts[0], contrasts[0].p
    if len(present) > 2:
        widest = int(np.argmax([round(abs(pair.difference(column)[0]), 12) for pair in pairs]))
        effect = _simultaneous(effects[widest], pairs[widest], column, error, len(present))
        p = float(p_values(design, column, error)[0])
    sides, units = {names[level]: design.levels == level for level in present}, Means(column, column, error)
    means = {name: point(float(column[side].mean()), units.bias(side)) for name, side in sides.items()}
    found = replace(blank, units=len(column), means=means, effect=effect, contrasts=contrasts)
    if blank.margin is None:
        return replace(found, p=p, smallest_p=design.smallest_p(), exact=design.exact, draws=design.size)
    if (ps := equivalence_ps(design, column, blank.margin, error)) is None:
        return replace(found, note="there are too few units to tell how much they differ")
    return replace(found, p=float(ps[0]))


def spread_of_mean(design: Design, weights: Floats, values: Floats, error: LabelError | None = None) -> Spread | None:
    """Of `weights @ values`, for columns of values, from how much units differ within the design's strata.

    If that leaves a unit with none to be compared with, differences between strata count as noise too.
    """
    if len(weights) < 2:
        return None
    strata = design.strata if design.counts.sum(axis=1).min() > 1 else np.zeros_like(design.strata)
    model = Model.of_levels(Design(np.zeros_like(strata), strata))
    return model.spread(weights, values.reshape(len(weights), -1), strata, error)


def compare_with_number(blank: Comparison, design: Design, means: Means, name: str, number: float) -> Comparison:
    """`blank`, filled in with Student's test of whether the units' mean is the number."""
    units = len(means.values)
    weights = np.full(units, 1 / max(units, 1))
    if (spread := spread_of_mean(design, weights, means.values, means.error)) is None:
        return replace(blank, note="it takes two units with data to tell how much they differ")
    difference, margin = float(weights @ means.values) - number, float(spread.margin()[0])
    shown, p = point(difference, spread.bias), float(spread.p(np.array([difference]))[0])
    interval: Interval = "bounds" if math.isnan(shown) else "labelling" if means.error else "model"
    effect = Effect(name, f"{number:g}", shown, difference - margin, difference + margin, interval, p=p)
    return replace(blank, units=units, means={name: shown + number}, effect=effect, p=p)


def _contrast(pair: Pair, column: Floats, names: Sequence[str], error: LabelError | None) -> Effect:
    difference, spread = float(pair.difference(column)[0]), pair.spread(column, error)
    margin = float(spread.margin()[0]) if spread else 0
    least = difference - margin, difference + margin
    first = pair.model.terms[:, pair.levels[0]]
    p, (low, high) = Redrawn(pair.model).invert(column[pair.keep, 0], first, least)
    interval: Interval | None = "randomisation"
    if not math.isfinite(high - low):
        (low, high), interval = least, "model" if spread else None
    if spread and (error or not pair.model.design.even):
        p, low, high = max(p, float(spread.p(pair.difference(column))[0])), min(low, least[0]), max(high, least[1])
    if error:
        difference = point(difference, error.bias(pair.weights))
        interval = interval and ("bounds" if math.isnan(difference) else "labelling")
    sd = pair.whole.sd(column[:, 0])
    size = difference / sd if sd else None
    effect = Effect(names[pair.levels[0]], names[pair.levels[1]], difference, standardised=size, p=p)
    return replace(effect, low=low, high=high, interval=interval) if interval else effect


def _simultaneous(widest: Effect, pair: Pair, column: Floats, error: LabelError | None, levels: int) -> Effect:
    """The widest pair was picked by looking, so its interval must hold for all pairs at once."""
    bare = replace(widest, low=None, high=None, interval=None, p=None)
    if (spread := pair.spread(column, error)) is None:
        return bare
    df = min(math.floor(spread.df[0] + 1e-6), 120)
    middle = float(pair.difference(column)[0])
    margin = _tukey_quantile(levels, df) * math.sqrt(spread.variance[0] / 2) + spread.bias
    interval: Interval = "bounds" if widest.interval == "bounds" else "simultaneous"
    return replace(bare, low=middle - margin, high=middle + margin, interval=interval)


@cache
def _tukey_quantile(levels: int, df: int) -> float:
    return float(stats.studentized_range.ppf(1 - ALPHA, levels, df))
