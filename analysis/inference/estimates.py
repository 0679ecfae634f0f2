"""Each measure's mean, and each class's share of the items shown: overall, and at each level."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.frames import codes, truths
from analysis.inference.assignment import Assignment
from analysis.inference.design import Design
from analysis.inference.means import spread_of_mean
from analysis.inference.model import Spread
from analysis.measures.label_error import point
from analysis.measures.measured import Measured, averaging
from analysis.measures.puppets import Measures
from analysis.results import Estimate

Range = tuple[float, float]


def estimates(measures: Measures, assignment: Assignment) -> tuple[Estimate, ...]:
    study, found = measures.study, []
    scores = [score for _, score in study.codebook.values() if score is not None] or [0]
    groups = list(_groups(assignment))
    for name in measures.names:
        scored = name in measures.scored
        for label in [None, *study.codebook] if scored else [None]:
            measured = measures.of(name, label)
            scale = (0, 1) if label is not None else (min(scores), max(scores)) if scored else (0, math.inf)
            for group, members in groups:
                if figures := estimate(assignment, measured, members, scale, study.baseline_days):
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
    baseline_days: int = 0,
) -> tuple[float | None, float | None, float | None] | None:
    """The mean over the member units' pages, with its 95% interval for other units that do the same."""
    unit = assignment.unit_of[measured.puppet]
    keep = measured.after(baseline_days) & members[unit]
    if not keep.any():
        return None
    present, row = np.unique(unit[keep], return_inverse=True)
    of_page = np.full(len(unit), -1)
    of_page[keep] = row
    pages = averaging(of_page, len(present), measured.size)
    values, error = pages @ measured.values, measured.error and measured.error.combined(pages)
    weights = np.bincount(row, None if measured.size is None else measured.size[keep]).astype(float)
    weights /= weights.sum()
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
