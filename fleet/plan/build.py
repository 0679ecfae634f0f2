"""From an experiment to its plan."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.plan.assign import assign
from fleet.plan.routine import with_routine
from fleet.plan.setup import setup_steps
from fleet.plan.shorthands import search_protocol, tree_protocol
from fleet.plan.steps import Plan, Puppet, Step
from fleet.plan.unroll import Protocol, Unroller
from fleet.sites import Site

MAX_TASKS = 2_500_000


def compile_plan(experiment: Experiment, site: Site, speedup: float = 1, waves: int = 1) -> Plan:
    puppets = assign(experiment, waves)
    steps, tasks = [], 0
    for wave, members in itertools.groupby(puppets, key=lambda puppet: puppet.wave):
        present = list(members)
        for step in wave_steps(experiment, site, present, f"w{wave}-" * (puppets[-1].wave > 1), speedup):
            steps.append(step)
            if (tasks := tasks + len(step.tasks)) > MAX_TASKS:
                raise UserError(f"{experiment.name}: the puppets' steps pass the limit of {MAX_TASKS:,} for one run")
    search = experiment.search
    gap_s = search.gap_s / speedup if search else min((step.gap_s for step in steps if step.gap_s), default=0)
    return Plan(puppets, tuple(steps), max(step.day for step in steps), gap_s)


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
