"""An experiment's arms: every combination of its factors' levels, and its controls."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fleet.base.settings import Settings
from fleet.experiment.model import Experiment


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    levels: Mapping[str, str]
    settings: Settings


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key; any other value replaces the earlier one."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def arm_count(experiment: Experiment) -> int:
    return math.prod(len(levels) for levels in experiment.factors.values()) + len(experiment.controls)


def puppet_count(experiment: Experiment) -> int:
    """Counted without building the arms, so that an absurd design is refused at once."""
    paths = experiment.tree.middle_paths + 2 if experiment.tree else 1
    return arm_count(experiment) * experiment.replicates * paths


def name_digits(experiment: Experiment) -> int:
    """How many digits follow the "p" of a puppet's name."""
    return max(2, len(str(puppet_count(experiment))))


def arms_of(experiment: Experiment) -> list[Arm]:
    base = experiment.puppets.model_dump()
    base["timezone"] = base["timezone"] or experiment.timezone
    arms = []
    for names in itertools.product(*experiment.factors.values()):
        levels = dict(zip(experiment.factors, names, strict=True))
        settings = base
        for factor, level in levels.items():
            settings = merged(settings, experiment.factors[factor][level])
        arms.append(Arm("-".join(names) or "all", levels, Settings.model_validate(settings)))
    for name, changes in experiment.controls.items():
        arms.append(Arm(name, {}, Settings.model_validate(merged(base, changes))))
    return arms
