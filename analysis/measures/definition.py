"""What a measure is, and how its values are written.

Checking an experiment file imports this, so it uses the standard library only.
"""

from dataclasses import dataclass
from typing import Literal

Reducer = Literal["share", "mean", "rank_weighted", "entropy", "rank_of", "overlap", "similarity"]
SHARE = "share"
"""The unit of values from 0 to 1 that are written as percentages."""
BASELINE = "baseline"
"""Stands for the pages from before the treatment, where no phase has this name."""


@dataclass(frozen=True)
class Measure:
    """A number for each page of the observation `of` or, for a similarity, for each two puppets."""

    name: str
    of: str
    reducer: Reducer
    title: str
    """A noun phrase."""
    field: str = ""
    """The column of the items that is reduced; for a similarity, "items" or "text"."""
    labelled: bool = False
    """It reduces the items' labels, or their scores, and no field."""
    classes: tuple[str, ...] = ()
    rule: str = ""
    """The column of the items that marks those which a share counts or a rank looks for, unless `classes` says."""
    reference: str = ""
    """Of an overlap: the control or level whose pages it is with."""
    earlier: str = ""
    """Of an overlap: the phase of the puppet's own pages that it is with."""
    change: tuple[str | int, str | int] | Literal["per_day"] | None = None
    """From one phase or day to another."""
    unit: str = ""
    method: str = ""
    """How it is worked out, in sentences."""

    top: int | None = None
    """The study's unless set."""
    cards: Literal["organic", "as_shown", "all"] | None = None
    """Which cards of a list take a place in it; as the study's `adverts` says unless set."""
    under: str | None = None
    where: str = ""
    """A column that marks the items which count."""
    same_items: bool = False
    equal_length: bool = False

    phases: tuple[str, ...] = ()
    days: tuple[int, int] | None = None
    when: str = ""
    """A column that marks the pages which count."""
    with_baseline: bool = False
    """Pages from before the treatment count like any other."""

    stands_in_for: str = ""
    """It is tested unasked only where no page has that measure."""
    origin: str = ""
    """The paper that defines it."""

    @property
    def pairwise(self) -> bool:
        return self.reducer == "similarity"

    @property
    def scored(self) -> bool:
        """Whether it is a mean of the codebook's scores."""
        return self.labelled and self.reducer in ("mean", "rank_weighted")

    @property
    def of_money(self) -> bool:
        return self.reducer in ("mean", "rank_weighted") and "price" in self.field.split("_")

    @property
    def currency(self) -> str:
        return self.unit if self.of_money else ""

    def amount(self, value: float) -> str:
        """Such as "12%", "$12.30" or "1.2 bits"."""
        if self.unit == SHARE and not self.change:
            return f"{_figure(100 * value)}%"
        return self.gap(value)

    def gap(self, difference: float) -> str:
        """A difference between two values, such as "4 percentage points"."""
        daily = " a day" * (self.change == "per_day")
        if self.unit == SHARE:
            return f"{_figure(100 * difference)} percentage points{daily}"
        size = f"{abs(difference):,.2f}" if self.of_money and abs(difference) >= 0.005 else _figure(abs(difference))
        symbol = self.of_money and not self.unit[-1:].isalpha()
        return "-" * (difference < 0) + (self.unit + size if symbol else f"{size} {self.unit}".strip()) + daily

    def sentence(self, value: float) -> str:
        """Without its capital and full stop, so that it can follow "For trained puppets, "."""
        return f"the {self.title} was {self.amount(value)}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9) + 0.0:.3g}"
