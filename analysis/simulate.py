"""Invented experiments with a known effect, as the tables that the tests take."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.frames import Floats


def crossed(
    factors: Mapping[str, Sequence[str]], blocks: int, replicates: int, controls: Sequence[str] = ()
) -> pd.DataFrame:
    """Puppets such that each block holds each combination of levels, and each control, `replicates` times."""
    arms: list[tuple[str, Sequence[str | None]]] = [
        ("-".join(levels) or "all", levels) for levels in itertools.product(*factors.values())
    ]
    arms += [(name, [None] * len(factors)) for name in controls]
    cells = itertools.product(range(blocks), range(1, replicates + 1), arms)
    rows = [(f"p{n}", arm, str(block), tree, *levels) for n, (block, tree, (arm, levels)) in enumerate(cells)]
    return pd.DataFrame(rows, columns=["puppet", "arm", "block", "replicate", *factors])


@dataclass(frozen=True)
class Noise:
    """A puppet's mean has a standard deviation of 1, of whose variance `of_puppet` is its own and not its pages'.

    With `gaps`, 5% of pages are missing and one puppet in ten stops at a random step.
    """

    of_puppet: float
    heavy_tails: bool = False
    gaps: bool = False

    def values(self, rng: np.random.Generator, puppets: int, steps: int, *more: int) -> Floats:
        """By puppet, step and any further axes. Single numbers get a trend over the steps that dwarfs the noise."""
        own = self._draw(rng, (puppets, 1, *more)) * np.sqrt(self.of_puppet)
        of_pages = self._draw(rng, (puppets, steps, *more)) * np.sqrt(steps * (1 - self.of_puppet))
        return np.asarray(own + of_pages + (0 if more else np.linspace(20, 0, steps)))

    def kept(self, rng: np.random.Generator, puppets: int, steps: int) -> np.ndarray:
        if not self.gaps:
            return np.ones((puppets, steps), dtype=bool)
        stops = np.where(rng.random(puppets) < 0.1, rng.integers(steps, size=puppets), steps)
        return np.asarray((rng.random((puppets, steps)) > 0.05) & (np.arange(steps) < stops[:, None]))

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.standard_t(3, shape) / np.sqrt(3) if self.heavy_tails else rng.standard_normal(shape)


def pages_of(puppets: pd.DataFrame, steps: int) -> pd.DataFrame:
    """One page for each puppet and step, puppet by puppet."""
    pages = puppets.merge(pd.DataFrame({"step": range(steps)}), how="cross")
    return pages.assign(page=[f"{step}/{puppet}" for step, puppet in zip(pages["step"], pages["puppet"], strict=True)])
