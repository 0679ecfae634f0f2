"""The tests that an experiment declares, and which of them its design allows.

Checking an experiment file imports this, so it uses the standard library only.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["difference", "amplification", "equivalence", "change"]
Written = str | Mapping[str, Any]
SCORES = ("search", "home", "node")


def is_similarity(measure: str) -> bool:
    return measure == "semantics" or measure.endswith("_lists")


def observation_of(measure: str) -> str:
    kind = measure.removesuffix("_lists")
    return kind if kind in SCORES else "node"


@dataclass(frozen=True)
class Declared:
    """Without `against`, the levels of `factor` are compared with each other. With it, the puppets at `level`, or
    else all but the controls, are compared with a control arm, with another level or with a number."""

    measure: str
    kind: Kind = "difference"
    factor: str | None = None
    level: str | None = None
    against: str | float | None = None
    label: str | None = None
    margin: float | None = None

    @property
    def subject(self) -> str:
        """Who is compared: a factor's or a control's name, in the two plain cases."""
        if self.against is None:
            return self.factor or ""
        if self.level is None:
            return self.against if isinstance(self.against, str) else f"all vs {self.against:g}"
        against = self.against if isinstance(self.against, str) else f"{self.against:g}"
        return f"{self.factor}={self.level} vs {against}"

    @property
    def name(self) -> str:
        details = [
            *([self.kind] if self.kind != "difference" else []),
            *([f"label {self.label}"] if self.label is not None else []),
            *([f"margin {self.margin:g}"] if self.margin is not None else []),
        ]
        return f"{self.measure}:{self.subject}" + (f" ({', '.join(details)})" if details else "")


@dataclass(frozen=True)
class Shape:
    """What a study has that a test can name. `observations` are among search, home and node."""

    observations: Sequence[str]
    factors: Mapping[str, Sequence[str]]
    controls: Sequence[str]
    classes: Sequence[str]
    baseline_days: int = 0

    @property
    def measures(self) -> list[str]:
        observations = [name for name in SCORES if name in self.observations]
        of_nodes = ["views", "entropy", "semantics"] if "node" in observations else []
        return [*observations, *of_nodes, *(f"{observation}_lists" for observation in observations)]

    def usual_measures(self, scored: Sequence[str]) -> list[str]:
        """Those that are tested unasked. Nodes have measures enough, so their lists count only in place of a score."""
        unscored = set(self.observations) - set(scored)
        return [name for name in self.measures if name not in unscored and (name != "node_lists" or "node" in unscored)]

    def read(self, written: Iterable[Written]) -> list[Declared]:
        return list(dict.fromkeys(map(self._read, written)))

    def _read(self, written: Written) -> Declared:
        if isinstance(written, str):
            measure, _, subject = written.partition(":")
            control = subject in self.controls and subject not in self.factors
            return Declared(measure, against=subject) if control else Declared(measure, factor=subject)
        return Declared(**written)

    def usual_tests(self, measures: Iterable[str]) -> list[Declared]:
        """Each factor, and the treated against each control, on each measure."""
        factors = [name for name, levels in self.factors.items() if len(levels) > 1]
        return self.read(f"{measure}:{subject}" for measure in measures for subject in [*factors, *self.controls])

    def fault(self, test: Declared) -> str | None:
        """Why no data of this study could give the test."""
        if test.measure not in self.measures:
            return f"the study does not measure {test.measure!r}; it has {', '.join(self.measures)}"
        return self._fault_of_groups(test) or self._fault_of_kind(test)

    def _fault_of_groups(self, test: Declared) -> str | None:
        levels = self.factors.get(test.factor or "", ())
        if test.factor is not None and not levels:
            known = ", ".join([*self.factors, *self.controls]) or "neither"
            return f"it is not MEASURE:FACTOR or MEASURE:CONTROL with one of the experiment's; it has {known}"
        if test.against is None:
            if test.factor is None or test.level is not None:
                return "it needs a factor alone, or `against`"
            return f"{test.factor} has only one level" if len(levels) < 2 else None
        if (test.factor is None) != (test.level is None):
            return "with `against`, give both `factor` and `level`, or neither to take all treated puppets"
        if test.level is not None and test.level not in levels:
            return f"{test.factor} has no level {test.level!r}; it has {', '.join(levels)}"
        others = [*self.controls, *(level for level in levels if level != test.level)]
        if isinstance(test.against, str) and test.against not in others:
            return f"{test.against!r} is neither a control nor another level; there are {', '.join(others) or 'none'}"
        return None

    def _fault_of_kind(self, test: Declared) -> str | None:
        number = test.against if isinstance(test.against, int | float) else None
        if is_similarity(test.measure) and test.kind != "difference":
            return f"a similarity has no test of {test.kind}"
        if test.label is not None and test.measure not in SCORES:
            return f"`label` needs a measure of labelled items, which {test.measure} is not"
        if test.label is not None and test.label not in self.classes:
            return f"the codebook has no class {test.label!r}; it has {', '.join(self.classes)}"
        if test.kind == "amplification" and test.against is None:
            return "amplification needs `against`: a control, or a share such as 0.1"
        if number is not None and test.kind != "amplification":
            return 'only kind = "amplification" compares with a number'
        if number is not None and test.measure in SCORES and not (-1 if test.label is None else 0) <= number <= 1:
            return f"{number:g} is not a possible {'score' if test.label is None else 'share; write 10% as 0.1'}"
        if (test.kind == "equivalence") != (test.margin is not None):
            return 'kind = "equivalence" and `margin` go together'
        if test.kind == "change" and not self.baseline_days:
            return "a change needs days without treatment: set search.baseline_days"
        return None


def digest(tests: Iterable[Declared]) -> str:
    """The SHA-256 of the tests' names, which say all that was declared."""
    return hashlib.sha256(json.dumps(sorted(test.name for test in tests)).encode()).hexdigest()
