"""`[search]` and `[tree]` give the steps that they gave before there were phases."""

import hashlib
import json
from pathlib import Path

import pytest

from fleet.experiment.load import load_experiment
from fleet.plan.build import compile_plan
from fleet.sites import find_site

HASHES = json.loads(Path(__file__).with_name("first_release.json").read_text())


@pytest.mark.parametrize("key", HASHES)
@pytest.mark.slow
def test_a_shipped_experiment_has_the_steps_of_the_first_release(key):
    """But for the browsing history, which that release did not look at."""
    name, waves = key.split()
    experiment = load_experiment(name).model_copy(update={"seed": 7})
    plan = compile_plan(experiment, find_site(experiment.site), 3, int(waves))
    steps = [
        [s.id, s.slot, s.day, str(s.at), s.query, s.after_gap, s.wave, s.facts, [row(task) for task in s.tasks]]
        for s in plan.steps
        if not (s.day and "view_history" in s.id)
    ]
    puppets = [[p.name, p.arm, p.block, p.replicate, p.wave] for p in plan.puppets]
    written = json.dumps([puppets, plan.days, float(plan.gap_s), steps], sort_keys=True)
    assert hashlib.sha256(written.encode()).hexdigest()[:16] == HASHES[key]


def row(task):
    args = {key: value for key, value in task.args.items() if key != "viewed"}
    return [task.puppet, task.action, args, task.observation, task.follows, task.extra_s]
