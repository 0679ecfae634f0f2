"""The design at a glance, as plain data: what each arm does in each phase."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fleet.experiment.model import Experiment
from fleet.plan.estimate import duration_s
from fleet.plan.steps import Puppet, Step

SETUP, PAUSE = "set-up", "pause"


@dataclass(frozen=True, slots=True)
class Doing:
    """`times` is the most that one puppet of the arm does it. Its days may be fewer than those of the phase."""

    action: str
    times: int
    record: str | None
    first_day: int
    last_day: int

    def __str__(self) -> str:
        return f"{self.times:,} x " * (self.times > 1) + self.action + (f" -> {self.record}" if self.record else "")


@dataclass(frozen=True, slots=True)
class Span:
    """A phase. `seconds` is the most that one of its days takes, and an arm that does nothing waits."""

    phase: str
    first_day: int
    last_day: int
    at: str | None
    steps: int
    seconds: float
    arms: Mapping[str, tuple[Doing, ...]]


def timeline(experiment: Experiment, puppets: Sequence[Puppet], steps: Sequence[Step]) -> list[Span]:
    """Of the first wave. The checks that the planner adds for all puppets alike take time, but are not listed."""
    phases: dict[str, list[Step]] = defaultdict(list)
    for step in (step for step in steps if step.wave == steps[0].wave):
        phases[_phase_of(experiment, step)].append(step)
    arm_of = {puppet.name: puppet.arm for puppet in puppets}
    arms, gap_s = sorted(set(arm_of.values())), experiment.search.gap_s if experiment.search else 0
    spans: list[Span] = []
    for name, own in phases.items():
        first, days = own[0], defaultdict(list)
        if first.wait_s:
            since = spans[-1].last_day if spans else 1
            spans.append(Span(PAUSE, max(since, 1), first.day, None, 0, first.wait_s, dict.fromkeys(arms, ())))
        for step in own:
            days[step.day].append(step)
        at = next((f"{step.at:%H:%M}" for step in own if step.at), None)
        seconds = max(duration_s(day, gap_s) for day in days.values())
        doings = dict.fromkeys(arms, ()) | dict(_doings(own, arm_of))
        spans.append(Span(name, first.day, own[-1].day, at, len(own), seconds, doings))
    return spans


def _phase_of(experiment: Experiment, step: Step) -> str:
    """The phases that `[search]` and `[tree]` stand for have no names of their own."""
    if not step.day or "phase" in step.facts:
        return str(step.facts["phase"]) if step.day else SETUP
    if not experiment.search:
        return "walk" if "depth" in step.facts else "training"
    if step.day <= experiment.search.baseline_days:
        return "baseline"
    return "activity" if step.slot.endswith("-activity") else "searches"


def _doings(steps: Sequence[Step], arm_of: Mapping[str, str]) -> Iterator[tuple[str, tuple[Doing, ...]]]:
    days: dict[str, dict[tuple[str, str | None], list[int]]] = defaultdict(lambda: defaultdict(list))
    times: dict[tuple[str, str, str | None], Counter[str]] = defaultdict(Counter)
    for step in (step for step in steps if "check" not in step.facts):
        for task in (task for task in step.tasks if task.action != "public_address"):
            arm = arm_of[task.puppet]
            days[arm][task.action, task.observation].append(step.day)
            times[arm, task.action, task.observation][task.puppet] += 1
    for arm, done in days.items():
        most = {key: max(times[arm, *key].values()) for key in done}
        yield arm, tuple(Doing(key[0], most[key], key[1], on[0], on[-1]) for key, on in done.items())
