"""A number for each page, and its means over puppets or other units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.frames import Floats, Ints, numbers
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
    `size` is what a page counts for in a mean over pages: 1, or for a share its number of items.
    """

    values: Floats
    puppet: Ints
    cell: Ints
    day: Floats
    size: Floats | None = None
    error: LabelError | None = None

    @property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    def after(self, days: int) -> NDArray[np.bool_]:
        return self.known & (self.day > days) if days else self.known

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
