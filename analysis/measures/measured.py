"""A number for each page, and its means over puppets or other units."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.frames import Flags, Floats, Ints, numbers
from analysis.measures.adjust import unit_means
from analysis.measures.label_error import LabelError


@dataclass(frozen=True)
class Means:
    """By unit, NaN for one with no page. `plain` is the mean of what it saw; `values` allows for what it lacks."""

    values: Floats
    plain: Floats
    error: LabelError | None = None

    @property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    def only(self, keep: NDArray[np.bool_]) -> "Means":
        return Means(self.values[keep], self.plain[keep], self.error and self.error.only(keep))

    def less(self, other: "Means") -> "Means":
        error = self.error and other.error and self.error.less(other.error)
        return Means(self.values - other.values, self.plain - other.plain, error)

    def pooled(self, group: Ints, groups: int) -> "Means":
        """The means of groups of units, in which each unit counts once."""
        weights = averaging(np.where(self.known, group, -1), groups)
        empty = np.where(np.diff(weights.indptr), 0, np.nan)
        error = self.error and self.error.combined(weights)
        return Means(weights @ self.values + empty, weights @ self.plain + empty, error)

    def bias(self, members: NDArray[np.bool_]) -> float:
        """Of the members' mean."""
        return self.error.bias(members / members.sum()) if self.error else 0


@dataclass(frozen=True)
class Measured:
    """Arrays over pages. A value is NaN where its page has none.

    `puppet` is a row of the study's puppets, and `cell` is equal for pages that puppets were shown together.
    `size` is what a page counts for in a mean over pages: 1, or for a share its number of items. The pages `before`
    count only as the start of a `change`. Where cohorts start apart, `begun` says whether the puppet's treatment has.
    """

    values: Floats
    puppet: Ints
    cell: Ints
    day: Floats
    size: Floats | None = None
    error: LabelError | None = None
    planned: Flags | None = None
    """The pages that the measure is of, whether or not they have a value."""
    before: Flags | None = None
    begun: Flags | None = None
    change: Literal["difference", "trend"] | None = None

    @property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    @property
    def after(self) -> Flags:
        return self.known if self.before is None else self.known & ~self.before

    def of_puppets(self, keep: Flags, puppets: int) -> Means:
        """Over the kept pages, each puppet's mean or its change."""
        if self.change == "trend":
            return self._trend(keep & self.after, puppets)
        means = self.means(keep & self.after, self.puppet, puppets)
        return means.less(self.means(keep & ~self.after, self.puppet, puppets)) if self.change else means

    def _trend(self, keep: Flags, puppets: int) -> Means:
        """The least-squares slope of each puppet's daily means, over the days that it has."""
        days = np.unique(self.day[keep & ~np.isnan(self.day)])
        if len(days) < 2:
            return self.means(np.zeros_like(keep), self.puppet, puppets)
        daily = [self.means(keep & (self.day == day), self.puppet, puppets) for day in days]
        has = np.array([means.known for means in daily])
        centred = has * (days[:, None] - days @ has / np.maximum(has.sum(axis=0), 1))
        spread = np.square(centred).sum(axis=0)
        weights, lacking = centred / np.where(spread > 0, spread, 1), np.where(spread > 0, 0, np.nan)
        values = lacking + np.nansum(weights * [means.values for means in daily], axis=0)
        plain = lacking + np.nansum(weights * [means.plain for means in daily], axis=0)
        errors = [
            means.error.combined(sparse.csr_array(sparse.diags_array(weight)))
            for means, weight in zip(daily, weights, strict=True)
            if means.error
        ]
        return Means(values, plain, reduce(LabelError.plus, errors) if errors else None)

    def means(self, keep: NDArray[np.bool_], unit: Ints, units: int, cell: Ints | None = None) -> Means:
        """Over the kept pages, adjusted for the cells that a unit lacks."""
        keep, cell = keep & self.known, self.cell if cell is None else cell
        found = unit_means(unit[keep], cell[keep], self.values[keep])
        values, plain = np.full((2, units), np.nan)
        values[found.index] = numbers(found)
        counts = np.bincount(unit[keep], minlength=units)
        np.divide(np.bincount(unit[keep], self.values[keep], units), counts, out=plain, where=counts > 0)
        return Means(values, plain, self.error and self.error.combined(averaging(np.where(keep, unit, -1), units)))


def averaging(group: Ints, groups: int, size: Floats | None = None) -> sparse.csr_array:
    """Weights with a row for each group that give its mean. A member of group -1 is left out."""
    members = np.flatnonzero(group >= 0)
    row, weight = group[members], np.ones(len(members)) if size is None else size[members]
    return sparse.csr_array((weight / np.bincount(row, weight)[row], (row, members)), (groups, len(group)))
