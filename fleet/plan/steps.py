"""The parts of a plan."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import time
from typing import Any

from fleet.base.settings import Settings
from fleet.base.task import Task


@dataclass(frozen=True, slots=True)
class Puppet:
    """`levels` gives each factor's level, and is empty in a control arm.

    Arms are drawn within a `block`: a path of a tree audit, a wave, or "all".
    """

    name: str
    arm: str
    levels: Mapping[str, str]
    settings: Settings
    block: str = "all"
    replicate: int = 1
    wave: int = 1


@dataclass(frozen=True, slots=True)
class Step:
    """Tasks whose key requests leave together.

    Steps of one `slot` run back to back. `at` is the time of day before which the step does not start. A
    `query` step's requests start a gap, which every `after_gap` step of a later slot waits for; it lasts
    `gap_s`, or else the plan's. `wait_s` is a pause after the step before. `facts` become columns of the run's tables.
    """

    id: str
    slot: str
    day: int
    tasks: tuple[Task, ...]
    at: time | None = None
    query: bool = False
    after_gap: bool = False
    wave: int = 1
    facts: Mapping[str, Any] = field(default_factory=dict)
    gap_s: float | None = None
    wait_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Plan:
    puppets: tuple[Puppet, ...]
    steps: tuple[Step, ...]
    days: int
    gap_s: float

    @property
    def everyone(self) -> tuple[Puppet, ...]:
        """With `weight`, for counts that also hold of an outline, in which one puppet stands for many."""
        return self.puppets

    def weight(self, puppet: str) -> int:
        return 1

    @property
    def waves(self) -> int:
        return self.everyone[-1].wave

    def tasks(self) -> Iterator[tuple[Step, Task]]:
        return ((step, task) for step in self.steps for task in step.tasks)
