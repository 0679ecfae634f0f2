"""What the two papers' own tests find."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class GroupTest:
    """A test of the marketplace paper, which takes every page or item as independent.

    groups: group, n, mean, median, sd, normality_p.
    pairs: first, second, difference, tukey_p, u, mann_whitney_p.
    """

    question: str
    subject: str
    by: str
    test: Literal["Mann-Whitney", "Kruskal-Wallis"]
    statistic: float | None
    df: int | None
    p: float | None
    groups: pd.DataFrame
    pairs: pd.DataFrame


@dataclass(frozen=True)
class Bootstrap:
    """The tree paper's effect: the mean over pairs of trees across arms, less that within arms."""

    effect: float
    ci95: tuple[float, float]
    ci99: tuple[float, float]

    @property
    def significant(self) -> bool:
        return self.ci95[0] > 0 or self.ci95[1] < 0


@dataclass(frozen=True)
class TreeTest:
    """A row of the tree paper's tables. Semantics has no means and no absolute reading."""

    measure: str
    first: str
    second: str
    first_mean: float | None
    second_mean: float | None
    signed: Bootstrap
    absolute: Bootstrap | None
    resamples: int
