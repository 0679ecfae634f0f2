"""Each measure's mean, and each class's share of the items shown: overall, and at each level."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.frames import Flags, Floats, codes, truths
from analysis.inference.assignment import Assignment
from analysis.inference.design import Design
from analysis.inference.means import spread_of_mean
from analysis.inference.model import Spread
from analysis.measures.label_error import point
from analysis.measures.measured import Means, Measured, averaging
from analysis.measures.puppets import Measures
from analysis.results import Estimate

Range = tuple[float, float]


def estimates(measures: Measures, assignment: Assignment) -> tuple[Estimate, ...]:
    study, found = measures.study, []
    scores = [score for _, score in study.codebook.values() if score is not None] or [0]
    groups = list(_groups(assignment))
    for name in measures.names:
        measure = measures.defined[name]
        for label in [None, *study.codebook] if measure.scored and not measure.change else [None]:
            measured = measures.of(name, label)
            if measure.change:
                scale = -math.inf, math.inf
            elif label is not None or measure.reducer in ("share", "overlap"):
                scale = 0, 1
            elif measure.scored:
                scale = min(scores), max(scores)
            else:
                scale = -math.inf if (measured.values < 0).any() else 0, math.inf
            for group, members in groups:
                if figures := estimate(assignment, measured, members, scale):
                    found.append(Estimate(name, label, group, *figures))
    return tuple(found)


def _groups(assignment: Assignment) -> Iterator[tuple[Mapping[str, str] | None, NDArray[np.bool_]]]:
    units = assignment.units
    yield None, np.ones(len(units), dtype=bool)
    for column, levels in [*assignment.factors.items(), ("arm", assignment.controls)]:
        yield from (({column: level}, truths(units[column].isin([level]))) for level in levels)


def estimate(
    assignment: Assignment,
    measured: Measured,
    members: NDArray[np.bool_],
    scale: Range = (-math.inf, math.inf),
) -> tuple[float | None, float | None, float | None] | None:
    """The mean over the member units' pages, or their mean change, with its 95% interval for other such units."""
    means, weights = _of_units(assignment, measured, members)
    if not (present := np.flatnonzero(weights)).size:
        return None
    means, weights = means.only(weights > 0), weights[present] / weights.sum()
    values, error = means.values, means.error
    arms = codes(assignment.units.iloc[present], ["block", "arm"])
    spread = spread_of_mean(Design(np.zeros_like(arms), arms), weights, values, error)
    if spread is None and error:
        # One unit says nothing of others, but what it was shown is still known only so far.
        spread = Spread(np.array([error.variance(weights)]), np.array([error.df]), error.bias(weights))
    mean = float(weights @ values)
    margin = float(spread.margin()[0]) if spread else math.nan
    figures = np.clip([point(mean, spread.bias if spread else 0), mean - margin, mean + margin], *scale).round(12) + 0.0
    value, low, high = (None if pd.isna(figure) else float(figure) for figure in figures)
    return value, low, high


def _of_units(assignment: Assignment, measured: Measured, members: Flags) -> tuple[Means, Floats]:
    """Each unit's value, and what it counts for: 0 if it has none or is no member."""
    unit, units = assignment.unit_of[measured.puppet], len(members)
    if measured.change:
        means = measured.of_puppets(members[unit], len(assignment.puppets)).pooled(assignment.unit_of, units)
        return means, means.known.astype(float)
    keep = measured.after & members[unit]
    pages = averaging(np.where(keep, unit, -1), units, measured.size)
    values, sizes = pages @ measured.values, None if measured.size is None else measured.size[keep]
    error = measured.error and measured.error.combined(pages)
    return Means(values, values, error), np.bincount(unit[keep], sizes, units).astype(float)
