"""The power of the report's tests of means, by simulation with normal noise."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from analysis.frames import Floats
from analysis.inference.assignment import Assignment
from analysis.inference.declared import Declared, Shape
from analysis.inference.design import ALPHA, MAX_DRAWS, Design
from analysis.inference.family import Declaration
from analysis.inference.headline import means_for
from analysis.inference.means import equivalence_ps, p_values, spread_of_mean
from analysis.inference.model import Model
from analysis.measures.puppets import Measures
from analysis.simulate import crossed

WANTED = 0.8
EXPERIMENTS = 2000
MOST_SIMULATED = 160
"""A design of more puppets is simulated with so many, and with an effect that is larger to make up for it."""


@dataclass(frozen=True)
class Truth:
    """The true mean of each side of a test, and any margin of equivalence, in standard deviations between puppets."""

    shifts: Floats
    margin: float | None = None

    @property
    def size(self) -> float:
        if self.margin is not None:
            return self.margin
        return float(np.ptp(self.shifts) if len(self.shifts) > 1 else abs(self.shifts[0]))


@dataclass(frozen=True)
class Planned:
    """A design in which each block holds each arm `replicates` times, and the tests that it declares.

    With `in_a_wave`, the replicates come in waves of so many, and each wave is a block.
    """

    shape: Shape
    declared: Sequence[Declared]
    blocks: int
    replicates: int
    most_replicates: int
    in_a_wave: int | None = None

    def assignment(self, replicates: int | None = None, draws: int = MAX_DRAWS, seed: int = 0) -> Assignment:
        puppets = crossed(self.shape.factors, self.blocks, self._simulated(replicates), self.shape.controls)
        if self.in_a_wave:
            puppets["block"] = ((puppets["replicate"] - 1) // self.in_a_wave).astype(str)
        return Assignment(puppets, self.shape.factors, draws, seed)

    def _simulated(self, replicates: int | None) -> int:
        arms = math.prod(map(len, self.shape.factors.values())) + len(self.shape.controls)
        return min(replicates or self.replicates, max(MOST_SIMULATED // (arms * self.blocks), 4))

    @property
    def usual(self) -> list[Declared]:
        """The tests that the report makes unasked, once every item is labelled."""
        return self.shape.usual_tests(self.shape.usual_measures(self.shape.measures))

    @property
    def tests(self) -> Sequence[Declared]:
        """Those that are not exploratory."""
        return self.declared or self.usual

    def smallest_p(self, test: Declared, replicates: int | None = None) -> float:
        """0 for a test that redraws nothing."""
        return _smallest_p(self.assignment(replicates), test)

    def family_size(self, test: Declared, replicates: int | None = None) -> int:
        """How many tests the report's correction of this one covers."""
        if test in self.declared:
            return len(self.declared)
        assignment = self.assignment(replicates)
        made = by_design(list(dict.fromkeys([*self.usual, *self.declared]))).values()
        return sum(len(alike) if _smallest_p(assignment, alike[0]) <= ALPHA else test in alike for alike in made)

    def power(
        self,
        test: Declared,
        truth: Truth,
        alpha: float = ALPHA,
        seed: int = 0,
        replicates: int | None = None,
        experiments: int = EXPERIMENTS,
    ) -> tuple[float, float]:
        """Alone, and after Holm's correction where no other test finds anything."""
        level = alpha / self.family_size(test, replicates)
        _, design = self.assignment(replicates, max(999, math.ceil(20 / level) - 1), seed).design(test)
        larger = math.sqrt((replicates or self.replicates) / self._simulated(replicates))
        truth = replace(truth, shifts=truth.shifts * larger, margin=truth.margin and truth.margin * larger)
        noise = np.random.default_rng([seed, len(design.levels)]).standard_normal((len(design.levels), experiments))
        ps = _ps(design, noise + truth.shifts[design.levels, None], truth)
        return (0, 0) if ps is None else (float(np.mean(ps <= alpha)), float(np.mean(ps <= level)))

    def replicates_needed(self, power: Callable[[int], float]) -> int | None:
        """The fewest that reach the wanted power; None if more than are allowed."""
        power = cache(power)
        # Doubling first keeps the search away from large designs, which are slow to simulate.
        upper = 1
        while upper < self.most_replicates and power(upper) < WANTED:
            upper *= 2
        candidates = range(upper // 2 + 1, min(upper, self.most_replicates) + 1)
        index = bisect.bisect_left(candidates, WANTED, key=power)
        return candidates[index] if index < len(candidates) else None

    def stated(self, test: Declared, effect: float) -> list[Truth]:
        """Two sides `effect` apart and any others midway; among three or more, also one apart from all the rest.

        Of an equivalence, `effect` is the margin, and the sides do not differ.
        """
        sides = len(self.assignment().groups(test).names)
        if test.kind == "equivalence":
            return [Truth(np.zeros(sides), abs(effect))]
        one = Truth(np.array([effect] + [0.0] * (sides - 1)))
        return [Truth(np.array([effect / 2, -effect / 2] + [0] * (sides - 2))), one] if sides > 2 else [one]

    def from_pilot(self, test: Declared, pilot: Measures) -> Truth | None:
        """If the pilot has all sides of the test, and some noise."""
        study, names = pilot.study, self.assignment().groups(test).names
        assignment = Assignment.of(study)
        if test.measure not in pilot.names or Declaration.of(study, assignment).shape.fault(test):
            return None
        if self.shape.pairwise(test):
            return None
        means = means_for(assignment, test, pilot.of(test.measure, test.label))
        keep, design = assignment.design(test, means.known)
        sides = {assignment.groups(test).names[side]: side for side in np.unique(design.levels)}
        if not set(names) <= set(sides):
            return None
        values = means.values[keep]
        if isinstance(test.against, int | float):
            sd = float(values.std(ddof=1)) if len(values) > 1 else 0
            return Truth(np.array([(values.mean() - test.against) / sd])) if sd > 0 else None
        model = Model.of_levels(design)
        if not (within := model.sd(values)):
            return None
        terms = np.linalg.lstsq(design.centre(model.terms), model.centred(values[:, None])[:, 0], rcond=1e-9)[0]
        return Truth(terms[[sides[name] for name in names]] / within, test.margin and test.margin / within)


def _smallest_p(assignment: Assignment, test: Declared) -> float:
    redrawn = test.kind != "equivalence" and not isinstance(test.against, int | float)
    return assignment.design(test)[1].smallest_p() if redrawn else 0


def _ps(design: Design, values: Floats, truth: Truth) -> Floats | None:
    if truth.margin is not None:
        return equivalence_ps(design, values, truth.margin)
    if len(truth.shifts) > 1:
        return p_values(design, values)
    spread = spread_of_mean(design, np.full(len(values), 1 / len(values)), values)
    return spread.p(values.mean(axis=0)) if spread else None


def by_design(tests: Sequence[Declared]) -> Mapping[tuple[object, ...], list[Declared]]:
    """Tests that differ only in what they measure have the same power, in standard deviations."""
    alike: dict[tuple[object, ...], list[Declared]] = {}
    for test in tests:
        alike.setdefault((test.subject, test.kind), []).append(test)
    return alike
