"""The ways in which units could have been assigned to levels: any order within each stratum."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.frames import Floats, Ints

ALPHA = 0.05
ENUMERATE_UP_TO = 20_000
MAX_DRAWS, FEWEST_DRAWS = 99_999, 1999
_MOST_LEVELS_DRAWN = 10**8
"""Thousands of units get fewer draws, so that a test still takes seconds."""
TIE = 1e-9
"""Statistics of data scaled to length 1 that differ by less are equal."""
_CHUNK = 1_000_000


@dataclass(frozen=True)
class Design:
    """Each unit's level and stratum as numbers, and how assignments are sampled where there are too many."""

    levels: Ints
    strata: Ints
    draws: int = MAX_DRAWS
    seed: int = 0

    def only(self, keep: NDArray[np.bool_]) -> "Design":
        return Design(self.levels[keep], pd.factorize(self.strata[keep])[0], self.draws, self.seed)

    @cached_property
    def counts(self) -> Ints:
        """Units by stratum and level."""
        counts = np.zeros((self.strata.max(initial=-1) + 1, self.levels.max(initial=-1) + 1), dtype=np.intp)
        np.add.at(counts, (self.strata, self.levels), 1)
        return counts

    @cached_property
    def even(self) -> bool:
        """Whether the levels that a stratum has are equally common in it."""
        return bool(((self.counts == 0) | (self.counts == self.counts.max(axis=1, keepdims=True))).all())

    @cached_property
    def assignments(self) -> int:
        return math.prod(_ways(tuple(row)) for row in self.counts.tolist())

    @property
    def exact(self) -> bool:
        return self.assignments <= max(ENUMERATE_UP_TO, self.size_if_sampled)

    @property
    def size_if_sampled(self) -> int:
        return min(self.draws, MAX_DRAWS, max(FEWEST_DRAWS, _MOST_LEVELS_DRAWN // max(len(self.levels), 1))) + 1

    @property
    def size(self) -> int:
        return self.assignments if self.exact else self.size_if_sampled

    def smallest_p(self, blocks: Ints | None = None) -> float:
        """Levels with equal counts can swap names and leave the statistic as it is: in each block, if given."""
        ties = 1
        for block in [None] if blocks is None else np.unique(blocks):
            counts = self.counts if blocks is None else self.counts[np.unique(self.strata[blocks == block])]
            mixed = counts[(counts > 0).sum(axis=1) > 1]
            alike = Counter(tuple(column) for column in mixed.T.tolist() if any(column))
            ties *= math.prod(map(math.factorial, alike.values()))
        return max(ties / self.assignments, 1 / self.size)

    def centre(self, values: Floats) -> Floats:
        """Columns of values, less the mean of each unit's stratum."""
        sums = np.zeros((len(self.counts), values.shape[1]))
        np.add.at(sums, self.strata, values)
        return np.asarray(values - (sums / self.counts.sum(axis=1, keepdims=True))[self.strata])

    def redraw(self, width: int = 1) -> Iterator[NDArray[np.int16]]:
        """`size` assignments as rows, in chunks that leave room for `width` statistics of each.

        The real assignment is always among them, which is the add-one correction.
        """
        rng = np.random.default_rng(self.seed)
        members = [np.flatnonzero(self.strata == stratum) for stratum in range(len(self.counts))]
        step = max(1, _CHUNK // max(len(self.levels), width))
        for start in range(0, self.size, step):
            number = np.arange(start, min(start + step, self.size))
            rows = np.empty((len(number), len(self.levels)), dtype=np.int16, order="F")
            for units, counts in zip(members, map(tuple, self.counts.tolist()), strict=True):
                if self.exact:
                    number, which = np.divmod(number, _ways(counts))
                    rows[:, units] = _orders(counts)[which]
                elif _ways(counts) <= 1000:
                    rows[:, units] = _orders(counts)[rng.integers(_ways(counts), size=len(rows))]
                else:
                    rows[:, units] = rng.permuted(np.tile(self.levels[units], (len(rows), 1)), axis=1)
            if start == 0 and not self.exact:
                rows[0] = self.levels
            yield rows


def _ways(counts: tuple[int, ...]) -> int:
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))


@cache
def _orders(counts: tuple[int, ...]) -> NDArray[np.int16]:
    """Every distinct row that holds each level as often as `counts` says."""
    size, last = sum(counts), len(counts) - 1
    if size == counts[last]:
        return np.full((1, size), last, dtype=np.int16)
    rest = _orders(counts[:last])
    rows = np.full((math.comb(size, counts[last]), len(rest), size), last, dtype=np.int16)
    for block, places in zip(rows, itertools.combinations(range(size), size - counts[last]), strict=True):
        block[:, places] = rest
    return rows.reshape(-1, size)
