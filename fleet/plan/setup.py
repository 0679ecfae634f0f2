"""The steps that ready new profiles."""

import graphlib
from collections.abc import Iterator, Sequence

from fleet.base.task import Task
from fleet.plan.steps import Puppet, Step
from fleet.sites import Site


def setup_steps(site: Site, puppets: Sequence[Puppet], prefix: str = "") -> Iterator[Step]:
    wave = puppets[0].wave
    wanted = {puppet.name: site.setup(puppet.settings) for puppet in puppets}
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for actions in wanted.values():
        for index, action in enumerate(actions):
            order.add(action, *actions[:index])
    for action in order.static_order():
        tasks = tuple(Task(name, action) for name, actions in wanted.items() if action in actions)
        yield Step(f"{prefix}setup-{action}", f"{prefix}setup", 0, tasks, wave=wave, facts={"setup": True})
    for action in site.baseline if any(puppet.settings.signed_in for puppet in puppets) else ():
        tasks = tuple(Task(puppet.name, action) for puppet in puppets if puppet.settings.signed_in)
        yield Step(f"{prefix}baseline-{action}", f"{prefix}setup", 0, tasks, wave=wave, facts={"baseline": True})
