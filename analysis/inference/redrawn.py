"""The randomisation test of means, and the shifts that it does not reject.

The statistic is the sum of squares between levels over an estimate of it that lets each unit have its own
variance: Welch's t for two levels, and Brown and Forsythe's F for more. In a balanced design the divisor
changes nothing in the order of the assignments, so it is not computed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.frames import Floats
from analysis.inference.design import ALPHA, TIE
from analysis.inference.model import Model

Sums = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class Redrawn:
    model: Model

    @cached_property
    def balanced(self) -> bool:
        model = self.model
        return not model.df or bool(max(np.ptp(np.square(model.basis).sum(axis=1)), np.ptp(model.free)) < TIE)

    @cached_property
    def _weights(self) -> Floats:
        """Of each squared residual in the divisor."""
        own, free = np.square(self.model.basis).sum(axis=1), self.model.free
        return np.asarray(np.divide(own, free, out=np.zeros(len(free)), where=free > 0))

    def _sums(self, values: Floats, squares: Floats) -> Iterator[Sums]:
        """For the real assignment, then for chunks of all: the sums that the statistic is made of."""
        design, basis = self.model.design, self.model.basis
        # Whichever unit is given a level in a stratum takes over the coefficients of that place.
        first = design.strata * design.counts.shape[1]
        places = np.zeros((basis.shape[1] + 1, design.counts.size))
        places[:, first + design.levels] = np.vstack([basis.T, self._weights])
        for chunks in ([design.levels[None, :]], design.redraw(values.shape[1] * len(places))):
            for rows in chunks:
                if self.balanced:
                    sums = places[:-1, first + rows] @ values
                    yield sums, sums, sums
                else:
                    taken = places[:, first + rows]
                    yield taken[:-1] @ values, (taken[:-1] * taken[-1]) @ values, taken[-1] @ squares

    def _statistic(self, sums: Floats, weighted: Floats, squares: Floats) -> Floats:
        between = np.square(sums).sum(axis=0)
        if self.balanced:
            return np.asarray(np.sqrt(between))
        basis = self.model.basis
        fitted = np.tensordot(basis.T * self._weights @ basis, sums, 1)
        divisor = np.maximum(squares + (sums * (fitted - 2 * weighted)).sum(axis=0), 0)
        return np.asarray(np.sqrt(between / (between + divisor + 1e-12)))

    def p(self, values: Floats) -> Floats:
        """For each column, the share of assignments whose statistic is at least the real one."""
        centred = self.model.centred(values)
        centred /= np.where(centred.any(axis=0), np.linalg.norm(centred, axis=0), 1)
        statistics = (self._statistic(*sums) for sums in self._sums(centred, np.square(centred)))
        real = next(statistics) - TIE
        return np.asarray(sum((chunk >= real).sum(axis=0) for chunk in statistics) / self.model.design.size)

    def invert(self, values: Floats, first: Floats, least: tuple[float, float]) -> tuple[float, tuple[float, float]]:
        """For two levels: p, and the shifts of the first that are not rejected, which may be all.

        `first` marks its units. An unbalanced design's interval is searched outwards from `least`.
        """
        centred = self.model.centred(np.column_stack([values, first]))
        scale = float(np.linalg.norm(centred[:, 0])) or 1
        y, x = centred[:, 0] / scale, centred[:, 1]
        chunks = list(self._sums(np.column_stack([y, x]), np.column_stack([y * y, x * y, x * x])))
        sums, weighted, squares = (np.concatenate(part, axis=-2) for part in zip(*chunks, strict=True))

        def p(shift: float) -> float:
            mix = np.array([1, -shift])
            square = squares if self.balanced else squares @ [1, -2 * shift, shift**2]
            statistics = self._statistic(sums @ mix, weighted @ mix, square)
            return float(np.mean(statistics[1:] >= statistics[0] - TIE))

        def end(inside: float, step: float) -> float:
            if p(inside) <= ALPHA:
                return inside
            while p(inside + step) > ALPHA:
                if abs(step := step * 4) > 1e3:
                    return step * np.inf
            for _ in range(24):
                inside += (step := step / 2) * (p(inside + step) > ALPHA)
            return round(inside + step, 7)

        if self.balanced:
            low, high = _crossings(sums[0, 1:], sums[0, 0])
        else:
            low, high = end(least[0] / scale, -0.1), end(least[1] / scale, 0.1)
        return p(0), (low * scale, high * scale)


def _crossings(sums: Floats, real: Floats) -> tuple[float, float]:
    """With a shift d taken off the first level, an assignment's statistic is |a - d b|.

    It exceeds the real assignment's between the two values of d at which they meet.
    """
    (a, b), (real_a, real_b) = sums.T, real
    always = np.abs(b) >= abs(real_b) * (1 - TIE)  # the real assignment and its mirror image
    b = np.where(always, 0, b)
    meet = np.array([(real_a - a) / (real_b - b), (real_a + a) / (real_b + b)])
    lows, highs = np.where(always, -np.inf, meet.min(axis=0)), np.where(always, np.inf, meet.max(axis=0))
    rejected = int(ALPHA * len(sums) + TIE)
    return float(np.partition(lows, rejected)[rejected]), float(-np.partition(-highs, rejected)[rejected])
