import json
from collections import Counter

import pytest

from fleet.experiment.load import load_experiment
from fleet.plan.assign import assign
from fleet.plan.build import compile_plan
from fleet.plan.estimate import waves_for
from fleet.plan.paths import path_ranks
from fleet.sites import find_site


def plan_of(name, **options):
    experiment = load_experiment(name)
    return compile_plan(experiment, find_site(experiment.site), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("amazon", {"puppets": 13, "days": 14, "query_gap_s": 1200, "observations": {"search": 26390, "home": 532}}),
        ("youtube", {"puppets": 40, "days": 1, "observations": {"node": 400}}),
    ],
)
def test_plan_counts_the_study_as_written(fleet, name, expected):
    assert json.loads(fleet("plan", name, "--json").stdout).items() >= expected.items()


@pytest.mark.long
def test_plan_gives_the_room_for_the_rehearsal_the_study_and_a_live_site(fleet, tmp_path):
    (tmp_path / "heavy.toml").write_text('extends = "amazon"\nrehearsal.planted.page_kb = 800')
    light, heavy = (json.loads(fleet("plan", name, "--json").stdout) for name in ("amazon", tmp_path / "heavy.toml"))
    assert light["short_rehearsal"]["disk_bytes"] < heavy["short_rehearsal"]["disk_bytes"] < light["disk_bytes"]
    assert light["disk_bytes"] == heavy["disk_bytes"] < light["keep_free"]["disk_bytes"]
    assert light["memory_bytes"] < light["keep_free"]["memory_bytes"]


@pytest.mark.parametrize(
    ("change", "key"), [("search.gap_s = 3600", "search.queries"), ("search.search_at = 09:02:00", "search.search_at")]
)
def test_plan_refuses_a_day_that_does_not_fit(fleet, tmp_path, change, key):
    (tmp_path / "long.toml").write_text(f'extends = "amazon"\n{change}')
    done = fleet("plan", tmp_path / "long.toml", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{key}: a day does not fit" in done.stderr


def test_the_draw_follows_the_seed_and_favours_no_puppet():
    experiment = load_experiment("amazon")
    assert assign(experiment) == assign(experiment)
    draws = [assign(experiment.model_copy(update={"seed": seed})) for seed in range(390)]
    assert {len({puppet.arm for puppet in draw}) for draw in draws} == {13}
    first = Counter(draw[0].arm for draw in draws)
    assert len(first) == 13
    assert 12 < min(first.values()) <= max(first.values()) < 50


def test_each_sort_order_comes_first_about_equally_often():
    first = {step.slot: step.facts["sort"] for step in reversed(plan_of("amazon").steps) if step.query}
    counts = Counter(first.values())
    assert len(counts) == 5
    assert max(counts.values()) - min(counts.values()) <= 2


def test_every_path_holds_every_tree_and_all_trees_share_its_ranks():
    plan, ranks = plan_of("youtube"), path_ranks(load_experiment("youtube"))
    assert set(Counter((p.block, p.arm, p.replicate) for p in plan.puppets).values()) == {1}
    assert (ranks["left"], ranks["right"]) == ((1,) * 9, (40,) * 9)
    assert all(2 <= rank <= 39 for name in ("middle1", "middle2", "middle3") for rank in ranks[name])
    for puppet in plan.puppets:
        walked = [task.args["rank"] for _, task in plan.tasks() if task.puppet == puppet.name and task.follows]
        assert tuple(walked) == ranks[puppet.block]


@pytest.mark.parametrize(("gib", "waves"), [(24, 1), (16, 2), (8, 5), (2, 5)])
def test_waves_are_the_fewest_that_fit_and_never_part_a_path(gib, waves):
    experiment = load_experiment("youtube")
    assert waves_for(experiment, gib * 2**30) == waves
    puppets = assign(experiment, waves)
    assert len({puppet.wave for puppet in puppets}) == waves
    assert len({(puppet.block, puppet.wave) for puppet in puppets}) == 5
    assert [puppet.arm for puppet in puppets] == [puppet.arm for puppet in assign(experiment)]


def test_a_baseline_day_lacks_the_activity_and_nothing_else(tmp_path):
    (tmp_path / "study.toml").write_text('extends = "amazon"\n[search]\ndays = 3\nbaseline_days = 2')
    steps = compile_plan(load_experiment(tmp_path / "study.toml"), find_site("amazon")).steps
    first, second, third = (
        Counter(task.action for step in steps if step.day == day for task in step.tasks) for day in (1, 2, 3)
    )
    assert first == second
    assert (first - third, third - first) == ({}, {"open_item": 144, "add_to_cart": 48, "add_to_list": 48})
