"""One declared test, made on any measure and redrawn as the units were assigned."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.frames import codes
from analysis.inference.assignment import Assignment
from analysis.inference.declared import Declared
from analysis.inference.means import compare_means, compare_with_number
from analysis.inference.similarity import compare_similarity
from analysis.measures.label_error import point
from analysis.measures.measured import Means, Measured, averaging
from analysis.results import Comparison


def means_for(assignment: Assignment, test: Declared, measured: Measured, baseline_days: int = 0) -> Means:
    """What the test compares: each unit's mean after the baseline or, for a change, that less its mean during it."""
    side = assignment.groups(test).side[assignment.unit_of[measured.puppet]]
    keep = measured.known & (side >= 0)
    if isinstance(test.against, str):
        # A control skips the treatment's steps, and pages that only one side has would pass for an effect.
        shared = np.isin(measured.cell, np.intersect1d(*(measured.cell[keep & (side == n)] for n in (0, 1))))
        keep &= shared
    after, puppets = measured.after(baseline_days), len(assignment.puppets)
    means = measured.means(keep & after, measured.puppet, puppets)
    if test.kind == "change":
        means = means.less(measured.means(keep & ~after, measured.puppet, puppets))
    return means if assignment.unit == "puppet" else means.pooled(assignment.unit_of, len(assignment.units))


def of_means(assignment: Assignment, test: Declared, measured: Measured, baseline_days: int = 0) -> Comparison:
    means, names = means_for(assignment, test, measured, baseline_days), assignment.groups(test).names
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
    names = assignment.puppets["puppet"]
    pairs = similarity.reindex(index=names, columns=names).to_numpy(dtype=float, copy=True)
    with_data = np.bincount(assignment.unit_of, names.isin(similarity.index)) > 0
    if assignment.unit != "puppet":
        weights = averaging(assignment.unit_of, len(assignment.units))
        total, known = (weights @ part @ weights.T for part in (np.nan_to_num(pairs), 1.0 - np.isnan(pairs)))
        pairs = total / np.where(known > 0, known, np.nan)
        np.fill_diagonal(pairs, np.nan)
    keep, design = assignment.design(test, with_data)
    blocks = codes(assignment.units[keep], ["block"])
    return compare_similarity(_blank(assignment, test), design, pairs[np.ix_(keep, keep)], blocks)


def _blank(assignment: Assignment, test: Declared) -> Comparison:
    return Comparison(
        test.measure,
        test.subject,
        assignment.unit,
        assignment.drawn,
        kind=test.kind,
        against=test.against,
        label=test.label,
        margin=test.margin,
        sides=tuple(assignment.groups(test).names),
    )
