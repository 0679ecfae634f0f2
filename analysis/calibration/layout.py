"""What the simulated experiments share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.frames import Floats, Ints, codes
from analysis.inference.assignment import Assignment
from analysis.inference.design import ALPHA
from analysis.measures.measured import Measured
from analysis.results import Comparison, Effect
from analysis.simulate import Noise, crossed, pages_of

DRAWS = 1999
ROUGH = Noise(of_puppet=0.5, heavy_tails=True, gaps=True)
NORMAL = Noise(of_puppet=0.5)

Outcomes = Iterator[tuple[str, str, float]]
"""Of one experiment: a test, an event such as "false alarm", "finds" or "covers", and whether it happened."""
Scenario = Callable[[np.random.Generator], Outcomes]


@dataclass(frozen=True)
class Layout:
    """Puppets that each see one page a step. A step is also a day."""

    factors: Mapping[str, Sequence[str]]
    puppets: pd.DataFrame
    steps: int
    unit: str = "puppet"

    @classmethod
    def of(
        cls, factors: Mapping[str, Sequence[str]], blocks: int, replicates: int, steps: int, *controls: str
    ) -> "Layout":
        return cls(factors, crossed(factors, blocks, replicates, controls), steps)

    @cached_property
    def pages(self) -> pd.DataFrame:
        return pages_of(self.puppets, self.steps)

    @cached_property
    def assignment(self) -> Assignment:
        return Assignment(self.puppets, self.factors, DRAWS, unit=self.unit)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.puppets), self.steps

    def at(self, column: str, level: str) -> Floats:
        """A column with 1 for each puppet at the level."""
        return np.asarray(self.puppets[column].to_numpy() == level, dtype=float)[:, None]

    @cached_property
    def _cells(self) -> Ints:
        return codes(self.pages, ["block", "step"])

    def measured(self, values: Floats, kept: np.ndarray | bool = True, baseline: int = 0) -> Measured:
        """From values by puppet and step. The first `baseline` steps are before the treatment."""
        puppet, step = np.indices(self.shape).reshape(2, -1)
        return Measured(
            np.where(kept, values, np.nan).ravel(), puppet, self._cells, step.astype(float) + 1, before=step < baseline
        )


def rejects(p: float | None) -> bool:
    return p is not None and p <= ALPHA


def judge(test: Comparison, truth: Callable[[Effect], float | None], null: bool, name: str = "") -> Outcomes:
    name = name or test.name
    yield name, "false alarm" if null else "finds", rejects(test.p)
    effects = [(name, test.effect)] + [(f"{name}, each pair", pair) for pair in test.contrasts if len(test.means) > 2]
    for label, effect in effects:
        if effect and effect.low is not None and effect.high is not None and (true := truth(effect)) is not None:
            yield label, "covers", effect.low <= true <= effect.high
