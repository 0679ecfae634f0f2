"""Short-lived puppets, on paper: what a finished wave leaves, wherever the supervisor is killed."""

import itertools
from collections import Counter

import pytest

from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.integrity.verify import verify
from fleet.store.notes import Note
from fleet.supervisor.specs import places, spare_place
from fleet.wire.link import LinkDown


class Killed(Exception):
    pass


@pytest.fixture
def in_waves(make_world):
    def make(waves=3):
        phase = {"name": "probe", "steps": [{"do": "search", "query": "a", "top": 1, "record": "results"}]}
        factors = {"language": {name: {"language": name} for name in ("en", "de")}}
        raw = {"name": "w", "site": "paper", "replicates": waves, "at_once": 2, "factors": factors, "phases": [phase]}
        world = make_world(Experiment.model_validate(raw))
        world.removed, start = set(), world.start

        def start_unless_removed(spec):
            assert spec.name not in world.removed
            return start(spec)

        def remove(name):
            world.running.discard(name)
            world.removed.add(name)

        world.start, world.remove = start_unless_removed, remove
        return world

    return make


async def test_a_kill_at_any_note_between_waves_loses_nothing_and_leaves_nothing(in_waves, monkeypatch):
    write, fatal, writes = Note.__set__, 0, itertools.count(1)

    def deadly(note, notes, value):
        if note._key in ("retired", "to_remove", "doing") and next(writes) == fatal:
            raise Killed
        write(note, notes, value)

    monkeypatch.setattr(Note, "__set__", deadly)
    for fatal in itertools.count(1):  # noqa: B007
        world, writes = in_waves(2), itertools.count(1)
        try:
            await world.go()
            break
        except Killed:
            world.restart_supervisor()
            await world.go()
        assert (world.removed, world.running, world.most_running) == (set(world.links), set(), 2)
        assert {outcome for outcome, _ in world.results().values()} == {"ok"}
        assert set(Counter((entry["step"], entry["puppet"]) for entry in world.log).values()) == {1}
        assert not verify(world.run)["problems"]
    assert fatal > 8


async def test_the_notes_and_the_pool_hold_one_wave_and_the_report_gets_all(in_waves):
    world = in_waves()
    world.nodes = dict.fromkeys(world.links, "north")
    await world.go()
    notes, pool = world.run.journal.notes, world.supervisor.pool
    assert not any((notes.marks, notes.cursors, notes.requests, notes.sources, notes.nodes, notes.clocks))
    assert not any((pool.links, pool.pairs, pool.versions))
    assert notes.of_all_waves("nodes") == {name: ["north"] for name in world.links}
    assert (list(places(world.run).values()), spare_place(world.run)) == ([0, 1] * 3, 2)


async def test_a_profile_stays_if_its_traffic_could_not_be_fetched(in_waves):
    world = in_waves()
    link, spooled = world.links["p02"], world.links["p02"].spooled

    async def silent_at_the_end(cursor):
        if ("w1-d01-probe-results", "p02") in world.results():
            raise LinkDown("sidecar", "gone")
        return await spooled(cursor)

    link.spooled = silent_at_the_end
    await world.go()
    assert (world.links.keys() - world.removed, world.running) == ({"p02"}, set())
    assert [event["puppet"] for event in world.events("profile_kept")] == ["p02"]


async def test_a_person_cannot_start_a_puppet_of_another_wave(in_waves):
    world = in_waves()
    await world.routes.open()
    with pytest.raises(UserError, match="p03 is not in wave 1"):
        await world.supervisor.hand_over("p03")
