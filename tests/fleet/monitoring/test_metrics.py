import json
import subprocess

import pytest

from fleet import toolchain
from fleet.integrity.verify import verify
from fleet.monitoring.tally import Tally
from fleet.page import Item, ItemList, Outcome, Page
from fleet.store.journal import Event


def total(metrics, name, *values):
    return sum(value for key, value in metrics.items() if key[0] == name and set(values) <= set(key))


async def test_metrics_follow_the_run_and_agree_with_verify(make_world, watch):
    world = make_world()
    watched = await watch(world)
    before = await watched.metrics()
    assert before["fleet_state", "starting"] == 1 and total(before, "fleet_pages_total") == 0
    await world.go(until="d01-q02-newest")
    waiting = await watched.metrics()
    assert waiting["fleet_state", "waiting"] == 1
    assert waiting["fleet_step_deadline_timestamp_seconds",] == world.run.journal.note("doing")["until"]
    targets = json.loads((await watched.get("/targets"))[1])
    assert sorted(target["labels"]["puppet"] for target in targets) == ["p01", "p02", "p03"]

    world.order("blocked", "p02", "search")
    await world.go()
    after, found = await watched.metrics(), verify(world.run)
    assert total(after, "fleet_pages_planned") == total(after, "fleet_pages_total") == found["planned"] == 42
    assert total(after, "fleet_pages_total", "ok") == found["captured"] == 32
    arm = world.run.manifest.puppets[1].arm
    assert after["fleet_pages_total", arm, "search", "blocked"] == after["fleet_puppet_absent", "p02", "blocked"] == 1
    assert after["fleet_steps_total",] == after["fleet_steps_planned",] == len(world.run.plan.steps)
    assert after["fleet_gap_shortest_seconds",] == pytest.approx(found["min_gap_s"], abs=0.001)
    assert after["fleet_events_total", "lost_puppet"] == 1
    assert after["fleet_disk_needed_bytes",] == 0
    counters = {key for key in after if key[0].endswith("_total")}
    assert counters <= set(before), "a counter that appears late is invisible to increase()"
    assert not {value for key in after for value in key[1:]} & {"a", "b", *(step.id for step in world.run.plan.steps)}


async def test_a_new_supervisor_gives_the_same_figures(make_world, watch):
    world = make_world("tree")
    first = await watch(world)
    world.order("crash_before", "p01", "node")
    await world.go()
    before = await first.metrics()
    world.restart_supervisor()
    after = await (await watch(world)).metrics()
    journalled = {key for key in before if not key[0].startswith(("fleet_disk", "fleet_heartbeat", "fleet_memory"))}
    assert {key: after[key] for key in journalled} == {key: before[key] for key in journalled}
    assert after["fleet_events_total", "retry"] == 1


async def test_promtool_finds_no_fault_in_the_names(make_world, watch):
    world = make_world("tree")
    await world.go()
    _, text = await (await watch(world)).get("/metrics")
    done = subprocess.run([toolchain.program("promtool"), "check", "metrics"], input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr


def store(world, count_of):
    """Give every task a page with as many items as `count_of(step, task)` says, until it says None."""
    with world.run.journal.transaction():
        for step in world.run.plan.steps:
            for task in step.tasks:
                if (count := count_of(step, task)) is None:
                    return
                items = ItemList(None, tuple(Item(str(number)) for number in range(count)))
                world.run.journal.set_result(step.id, task.puppet, Page(Outcome.OK, lists=(items,)), (), None, 1)


SEARCH = {"days": 3, "top": 20, "sorts": ["featured", "review", "price_up", "price_down", "newest"]}


@pytest.mark.parametrize(
    ("count_of", "short"),
    [
        pytest.param(lambda s, t: 2 if s.facts.get("query") == "b" else 48, set(), id="a rare query"),
        pytest.param(
            lambda s, t: None if s.day > 1 else 0 if s.facts.get("query") == "b" else 48, set(), id="it, on day 1"
        ),
        pytest.param(lambda s, t: 48 if s.day < 2 else 22, {"home"}, id="fewer, but all that are scored"),
        pytest.param(lambda s, t: 8 if t.puppet == "p01" and t.action == "home" else 48, set(), id="a plain home"),
        pytest.param(lambda s, t: 48 if s.day < 3 else 10, {"home", "search"}, id="the parser loses cards"),
    ],
)
def test_what_counts_as_fewer_items_than_usual(make_world, count_of, short):
    world = make_world(search=SEARCH | {"days": 3 if short != {"home"} else 2})
    store(world, count_of)
    tally = Tally(world.run)
    tally.update()
    assert {kind for (_, kind), ratio in tally.item_ratios().items() if ratio < 0.75} == short


async def test_keeping_up_reads_no_step_twice_but_a_reparse_is_seen(make_world):
    world = make_world("tree")
    await world.go()
    journal, tally, statements = world.run.journal, Tally(world.run), []
    tally.update()
    journal._db.set_trace_callback(statements.append)
    tally.update()
    assert statements and not any("results" in statement for statement in statements)
    with journal.transaction():
        journal.set_result("node01", "p01", Page(Outcome.UNKNOWN_LAYOUT), (), None, 1)
        journal.add_events(2, [Event("reparsed")])
    tally.update()
    assert tally.tasks["p01", Outcome.UNKNOWN_LAYOUT] == 1 and tally.tasks["p01", Outcome.OK] == 2
