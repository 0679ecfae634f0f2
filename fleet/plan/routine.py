"""The steps that every design gets without asking: confirming its actions, and noting each puppet's address."""

import itertools
from collections.abc import Sequence

from fleet.experiment.model import Experiment
from fleet.experiment.phases import Phase, acts, walk
from fleet.plan.steps import Puppet
from fleet.plan.unroll import Named
from fleet.plan.variables import Unbound, filled, own_variables
from fleet.sites import Site


def with_routine(phase: Phase, experiment: Experiment, site: Site, puppets: Sequence[Puppet]) -> Phase:
    """All puppets take the added steps, so that those are no difference between arms."""
    if any(isinstance(part, Phase) and part.at for _, part, _ in walk(phase.steps)):
        steps = [with_routine(p, experiment, site, puppets) if isinstance(p, Phase) else p for p in phase.steps]
        return phase.model_copy(update={"steps": tuple(steps)})
    checks, url = _checks(phase, site, puppets), experiment.address_service
    if not (checks or url):
        return phase
    before, after = ([Named(do=check, facts={"check": moment}) for check in checks] for moment in ("before", "after"))
    address = [Named.model_validate({"do": "public_address", "url": url})] * bool(url)
    timing = {key: getattr(phase, key) for key in ("name", "days", "at", "wait", "every")}
    rounds = phase.model_copy(update={"name": "round", "days": None, "at": None, "wait": 0, "every": 1})
    return Phase(steps=(*address, *before, rounds, *after)).model_copy(update=timing)


def _checks(phase: Phase, site: Site, puppets: Sequence[Puppet]) -> list[str]:
    checks, actions = set(), site.actions
    for act, variables in itertools.product(acts(phase.steps), map(own_variables, puppets)):
        try:
            action = actions.get(filled(act.do, variables))
        except Unbound:
            continue
        checks |= {action.confirmed_by} if action and action.confirmed_by else set()
    return sorted(checks)
