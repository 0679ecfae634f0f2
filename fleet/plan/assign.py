"""The seeded draw of puppets into arms."""

import itertools
import random

from fleet.experiment.arms import arm_count, arms_of, name_digits
from fleet.experiment.model import Experiment
from fleet.plan.paths import path_ranks
from fleet.plan.steps import Puppet


def assign(experiment: Experiment, waves: int = 1) -> tuple[Puppet, ...]:
    """Every block holds each arm equally often, in random order. A wave is made of whole blocks."""
    arms, blocks = arms_of(experiment), _blocks(experiment)
    waves = len(blocks) if experiment.at_once else min(waves, len(blocks))
    digits = name_digits(experiment)
    draw = random.Random(f"{experiment.seed}:arms")
    puppets: list[Puppet] = []
    for index, (block, replicates) in enumerate(blocks.items()):
        wave = index * waves // len(blocks) + 1
        for arm, replicate in sorted(itertools.product(arms, replicates), key=lambda _: draw.random()):
            name = f"p{len(puppets) + 1:0{digits}}"
            puppets.append(Puppet(name, arm.name, arm.levels, arm.settings, block, replicate, wave))
    return tuple(puppets)


def _blocks(experiment: Experiment) -> dict[str, range]:
    replicates = range(1, experiment.replicates + 1)
    if experiment.tree:
        return dict.fromkeys(path_ranks(experiment), replicates)
    size = experiment.at_once // arm_count(experiment) if experiment.at_once else len(replicates)
    if size >= len(replicates):
        return {"all": replicates}
    return {f"wave{start // size + 1}": replicates[start : start + size] for start in range(0, len(replicates), size)}
