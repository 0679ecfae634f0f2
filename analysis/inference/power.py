"""The power of the headline test of means, by simulation with normal noise."""

import bisect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from analysis.frames import Floats, numbers
from analysis.inference.design import ALPHA, Design
from analysis.inference.headline import Assignment
from analysis.inference.means import fit, p_values
from analysis.measures.puppets import measure_puppets
from analysis.simulate import crossed
from analysis.study import Study

WANTED = 0.8
EXPERIMENTS = 2000


@dataclass(frozen=True)
class Power:
    """`replicates_needed` is the fewest that reach the wanted power; None if more than are allowed."""

    power: float
    smallest_p: float
    replicates_needed: int | None


@dataclass(frozen=True)
class Planned:
    """A design in which each block holds each combination of levels `replicates` times."""

    factors: Mapping[str, Sequence[str]]
    blocks: int
    replicates: int
    most_replicates: int

    def power(self, factor: str, shifts: Floats, alpha: float = ALPHA, seed: int = 0) -> Power:
        """`shifts` are the levels' true means, in standard deviations between puppets."""

        @cache
        def simulated(replicates: int) -> float:
            design = self._design(factor, replicates, max(999, math.ceil(20 / alpha) - 1), seed)
            noise = np.random.default_rng([seed, replicates]).standard_normal((len(design.levels), EXPERIMENTS))
            return float(np.mean(p_values(design, noise + shifts[design.levels, None]) <= alpha))

        # Doubling first keeps the search away from large designs, which are slow to simulate.
        upper = 1
        while upper < self.most_replicates and simulated(upper) < WANTED:
            upper *= 2
        candidates = range(upper // 2 + 1, min(upper, self.most_replicates) + 1)
        index = bisect.bisect_left(candidates, WANTED, key=simulated)
        smallest = self._design(factor, self.replicates, 10**9, seed).smallest_p()
        return Power(simulated(self.replicates), smallest, candidates[index] if index < len(candidates) else None)

    def _design(self, factor: str, replicates: int, draws: int, seed: int) -> Design:
        puppets = crossed(self.factors, self.blocks, replicates)
        return Assignment(puppets, self.factors, draws, seed).design(factor, pd.Index(puppets["puppet"]))[1]


def stated_shifts(effect: float, levels: int) -> Floats:
    """Two levels `effect` apart and the rest midway: the hardest such case to detect."""
    return np.array([effect / 2, -effect / 2] + [0] * (levels - 2))


def pilot_shifts(pilot: Study, factor: str, levels: Sequence[str]) -> dict[str, Floats]:
    """By measure, the levels' means in the pilot's standard deviations, where it has all levels and some noise."""
    if not set(levels) <= set(pilot.factors.get(factor, ())):
        return {}
    shifts = {}
    for measure, rows in measure_puppets(pilot).groupby("measure", sort=False):
        means = rows.set_index("puppet")["value"]
        puppets, design = Assignment(pilot.puppets, pilot.factors).design(factor, means.index)
        if set(levels) <= set(puppets[factor]):
            model = fit(design, numbers(means.reindex(puppets["puppet"])))
            if model.sd:
                shifts[str(measure)] = model.means[[pilot.factors[factor].index(level) for level in levels]] / model.sd
    return shifts
