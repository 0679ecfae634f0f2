"""From an experiment to its plan."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.experiment.phases import Part, Phase
from fleet.plan.assign import assign
from fleet.plan.routine import with_routine
from fleet.plan.setup import setup_steps
from fleet.plan.shorthands import search_protocol, tree_protocol
from fleet.plan.steps import Plan, Puppet, Step
from fleet.plan.unroll import Protocol, Unroller
from fleet.sites import Site

# A run's puppets and tasks are all held in memory, by `fleet up`, the supervisor and the final checks.
MAX_IN_A_RUN = 20_000
MAX_TASKS = 1_000_000
MAX_STEPS = 200_000
"""Of one wave."""


def compile_plan(experiment: Experiment, site: Site, speedup: float = 1, waves: int = 1) -> Plan:
    return plan_of(experiment, site, assign(experiment, waves), speedup)


def plan_of(experiment: Experiment, site: Site, puppets: Sequence[Puppet], speedup: float = 1) -> Plan:
    if sum(_fewest_steps(experiment, phase) for phase in experiment.phases) > MAX_STEPS:
        raise _too_long(experiment)
    steps, tasks = [], 0
    for wave, members in itertools.groupby(puppets, key=lambda puppet: puppet.wave):
        prefix = f"w{wave}-" * (puppets[-1].wave > 1)
        for count, step in enumerate(wave_steps(experiment, site, list(members), prefix, speedup), 1):
            steps.append(step)
            if (tasks := tasks + len(step.tasks)) > MAX_TASKS or count > MAX_STEPS:
                raise _too_long(experiment)
    search = experiment.search
    gap_s = search.gap_s / speedup if search else min((step.gap_s for step in steps if step.gap_s), default=0)
    return Plan(tuple(puppets), tuple(steps), max(step.day for step in steps), gap_s)


def _too_long(experiment: Experiment) -> UserError:
    limit = f"{MAX_STEPS:,} steps in a wave, or {MAX_TASKS:,} tasks in a run"
    return UserError(f"{experiment.name}: the design passes the limit of {limit}; use fewer days or rounds")


def _fewest_steps(experiment: Experiment, part: Part) -> float:
    """Without unrolling, so that an absurd design is refused at once. What differs by puppet counts once."""
    if not isinstance(part, Phase):
        return bool(part.do and not (part.from_day or part.to_day)) / part.every
    lists = [experiment.lists.get(each, ("",)) if isinstance(each, str) else each for each in part.for_each.values()]
    owners = {"puppet", "arm", "replicate", *experiment.factors}
    count = math.prod(1 if rows and isinstance(rows[0], dict) and owners & {*rows[0]} else len(rows) for rows in lists)
    days = 1 if part.from_day or part.to_day else part.days or 1
    rounds = days * part.repeat * min(count, part.take or count) / part.every
    return rounds * sum(_fewest_steps(experiment, each) for each in part.steps)


def protocol_of(experiment: Experiment, site: Site, puppets: Sequence[Puppet]) -> Protocol:
    if experiment.search:
        return search_protocol(experiment, experiment.search, site, puppets)
    if experiment.tree:
        return tree_protocol(experiment, experiment.tree, puppets)
    return Protocol([with_routine(phase, experiment, site, puppets) for phase in experiment.phases])


def wave_steps(
    experiment: Experiment, site: Site, puppets: Sequence[Puppet], prefix: str = "", speedup: float = 1
) -> Iterator[Step]:
    yield from setup_steps(site, puppets, prefix)
    for step in Unroller(experiment, site, puppets, prefix, speedup).steps(protocol_of(experiment, site, puppets)):
        if step.after_gap and step.slot == experiment.rehearsal.real_gap:
            step = replace(step, gap_s=experiment.search.gap_s if experiment.search else (step.gap_s or 0) * speedup)
        yield step
