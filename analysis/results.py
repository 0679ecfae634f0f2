"""What the analysis finds. A figure that cannot be had is None, or NaN in a table; it is never 0."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from analysis.inference.declared import Declared, Kind

Interval = Literal["randomisation", "model", "simultaneous", "jackknife", "labelling", "bounds"]


@dataclass(frozen=True)
class Effect:
    """`first` minus `second`, with a 95% interval.

    The interval inverts the randomisation test, or is model-based: Student's t ("model"), Tukey's over all
    pairs of levels ("simultaneous") or the jackknife. It is "labelling" where it also allows for labels that are
    not all known, and "bounds" where those leave no estimate, so that `difference` is NaN.
    `standardised` is in standard deviations between units.
    """

    first: str
    second: str
    difference: float
    low: float | None = None
    high: float | None = None
    interval: Interval | None = None
    standardised: float | None = None
    p: float | None = None
    p_adjusted: float | None = None


@dataclass(frozen=True)
class Comparison:
    """One test of one factor on one measure. Where none is possible, `p` is None and `note` says why.

    `effect` is the difference between two levels or, among more, the widest one; `contrasts` has every pair,
    with Holm's correction among them. For a similarity, `means` and `effect` are of "across" and "within".
    A test is `exploratory` unless it was fixed when the run began. Where `against` is set, `factor` says who is
    compared with it. `sides` are the groups compared, and `arms` their arms. `applied` is each side's share of
    treatment actions that took effect, and `flagged` of flagged pages. With a `margin`, a small p says they are alike.
    A `pairwise` test is of "across" and "within". Cohorts that begin at different times are compared on `days` only.
    """

    measure: str
    factor: str
    unit: str = "puppet"
    randomised: bool = True
    units: int = 0
    means: Mapping[str, float] = field(default_factory=dict)
    effect: Effect | None = None
    contrasts: tuple[Effect, ...] = ()
    p: float | None = None
    p_adjusted: float | None = None
    smallest_p: float | None = None
    exploratory: bool = False
    exact: bool = False
    draws: int = 0
    note: str = ""
    kind: Kind = "difference"
    against: str | float | None = None
    label: str | None = None
    margin: float | None = None
    sides: tuple[str, ...] = ()
    arms: tuple[str, ...] = ()
    applied: Mapping[str, float] = field(default_factory=dict)
    flagged: Mapping[str, float] = field(default_factory=dict)
    pairwise: bool = False
    days: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return Declared(self.measure, self.kind, self.factor, label=self.label, margin=self.margin).name


@dataclass(frozen=True)
class Estimate:
    """A measure's mean over pages or, with `label`, that class's share of the items shown, with a 95% interval.

    `value` is None where labels give only bounds. `group` is None for the whole run.
    """

    measure: str
    label: str | None
    group: Mapping[str, str] | None
    value: float | None
    low: float | None
    high: float | None
