"""One declared test, made on any measure and redrawn as the units were assigned."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.frames import Flags, codes
from analysis.inference.assignment import Assignment
from analysis.inference.declared import Declared
from analysis.inference.means import compare_means, compare_with_number
from analysis.inference.similarity import NO_PAIRS, compare_similarity
from analysis.measures.label_error import point
from analysis.measures.measured import Means, Measured, averaging
from analysis.results import Comparison


def telling_pages(assignment: Assignment, test: Declared, measured: Measured) -> Flags:
    """Where cohorts begin at different times, the steps at which the sides differ most in how many have begun.

    Once all have begun there is nothing left to compare. The plan alone says which steps those are, so the test stays
    exact.
    """
    if measured.begun is None or measured.change == "trend":
        return np.ones(len(measured.values), dtype=bool)
    before = np.zeros(len(measured.values), dtype=bool) if measured.before is None else measured.before
    side = assignment.groups(test).side[assignment.unit_of[measured.puppet]]
    rows = (side >= 0) & ~before & (True if measured.planned is None else measured.planned)
    shares = pd.Series(measured.begun[rows]).groupby([measured.cell[rows], side[rows]]).mean().groupby(level=0)
    gap = (shares.max() - shares.min()).round(9)
    return before | np.isin(measured.cell, gap.index[gap == gap.max()])


def days_compared(measured: Measured, telling: Flags) -> tuple[int, int] | None:
    """The first and last day of the telling pages, if there are others."""
    own = measured.after if measured.planned is None else measured.planned
    days = measured.day[own & telling]
    return (int(days.min()), int(days.max())) if len(days) and (own & ~telling).any() else None


def means_for(assignment: Assignment, test: Declared, measured: Measured) -> Means:
    """What the test compares: each unit's mean after the baseline or, for a change, that less its mean during it."""
    side = assignment.groups(test).side[assignment.unit_of[measured.puppet]]
    keep = measured.known & (side >= 0) & telling_pages(assignment, test, measured)
    if isinstance(test.against, str):
        # A control skips the treatment's steps, and pages that only one side has would pass for an effect.
        shared = np.isin(measured.cell, np.intersect1d(*(measured.cell[keep & (side == n)] for n in (0, 1))))
        keep &= shared
    if test.kind == "change":
        measured = replace(measured, change="difference")
    means = measured.of_puppets(keep, len(assignment.puppets))
    return means if assignment.unit == "puppet" else means.pooled(assignment.unit_of, len(assignment.units))


def of_means(assignment: Assignment, test: Declared, measured: Measured) -> Comparison:
    means, names = means_for(assignment, test, measured), assignment.groups(test).names
    keep, design = assignment.design(test, means.known)
    means, blank = means.only(keep), _blank(assignment, test)
    if isinstance(test.against, int | float):
        found = compare_with_number(replace(blank, randomised=False), design, means, names[0], test.against)
    else:
        found = compare_means(blank, design, means.values, names, means.error)
    sides = {name: design.levels == names.index(name) for name in found.means}
    shown = {name: point(float(means.plain[side].mean()), means.bias(side)) for name, side in sides.items()}
    return replace(found, means=shown)


def of_similarity(assignment: Assignment, test: Declared, similarity: pd.DataFrame) -> Comparison:
    """`similarity` is between puppets, by name."""
    names, blank = assignment.puppets["puppet"], replace(_blank(assignment, test), pairwise=True)
    if similarity.empty:
        return replace(blank, note=NO_PAIRS)
    pairs = similarity.reindex(index=names, columns=names).to_numpy(dtype=float, copy=True)
    with_data = np.bincount(assignment.unit_of, names.isin(similarity.index)) > 0
    if assignment.unit != "puppet":
        weights = averaging(assignment.unit_of, len(assignment.units))
        total, known = (weights @ part @ weights.T for part in (np.nan_to_num(pairs), 1.0 - np.isnan(pairs)))
        pairs = total / np.where(known > 0, known, np.nan)
        np.fill_diagonal(pairs, np.nan)
    keep, design = assignment.design(test, with_data)
    blocks = codes(assignment.units[keep], ["block"])
    return compare_similarity(blank, design, pairs[np.ix_(keep, keep)], blocks)


def _blank(assignment: Assignment, test: Declared) -> Comparison:
    return Comparison(
        test.measure,
        test.subject,
        assignment.unit,
        assignment.randomised(test),
        kind=test.kind,
        against=test.against,
        label=test.label,
        margin=test.margin,
        sides=tuple(assignment.groups(test).names),
    )
