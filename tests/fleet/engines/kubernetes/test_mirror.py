"""The mirror against a real keeper on loopback. A test plays the supervisor, by writing to the keeper's volume."""

import asyncio
import random
import shutil
import socket
import threading
from functools import partial
from types import SimpleNamespace

import pytest
from aiohttp import web

from fleet.deploy.kubernetes import blocks
from fleet.deploy.kubernetes.keeper import Keeper
from fleet.deploy.kubernetes.mirror import Line, Mirror, is_away
from fleet.deploy.launch import Mode, draft_run
from fleet.errors import UserError
from fleet.experiment.load import load_experiment
from fleet.integrity.verify import verify
from fleet.store.captures import write_capture
from fleet.store.run import Run, read_manifest


@pytest.fixture(scope="module")
def drafted():
    return draft_run(load_experiment("amazon"), Mode(), "kubernetes")


@pytest.fixture
def both(tmp_path, drafted):
    here, volume, state = tmp_path / "my run", tmp_path / "volume", tmp_path / "state"
    volume.mkdir()
    Run.create(here, drafted[0], drafted[2].steps).journal.close()
    loop, listener = asyncio.new_event_loop(), socket.create_server(("127.0.0.1", 0))
    runner = web.AppRunner(Keeper(volume, ["sleep", "60"]).application())
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    connect = partial(socket.create_connection, listener.getsockname())
    mirror = Mirror(drafted[0].id, here, state, connect)
    mirror.send({})
    yield SimpleNamespace(here=here, there=volume / "run", state=state, mirror=mirror, connect=connect)
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)


def store(folder, name, **notes):
    with Run(folder, writable=True) as run, run.journal.transaction():
        run.journal.add_capture(write_capture(folder, f"captures/d01/{name}", name.encode() * 99, 1, []), 0)
        for key, value in notes.items():
            run.journal.set_note(key, value)


def harmed(folder):
    with Run(folder) as run:
        return verify(run)["harmed_captures"]


def note(folder, key):
    with Run(folder) as run:
        return run.journal.note(key)


def test_an_open_reader_sees_each_pull_and_only_new_captures_are_fetched(both, monkeypatch):
    fetched, fetch = [], Line.fetch
    monkeypatch.setattr(Line, "fetch", lambda line, name, into: fetched.append(name) or fetch(line, name, into))
    with Run(both.here) as run:
        for name in "ab":
            store(both.there, name, last=name)
            both.mirror.pull()
            assert run.journal.note("last") == name
    assert not harmed(both.here)
    assert [name for name in fetched if "captures" in name] == ["run/captures/d01/a", "run/captures/d01/b"]
    fetched.clear()
    both.mirror.pull()
    assert not fetched


def test_a_pull_that_breaks_off_shows_no_step_without_its_capture(both, monkeypatch):
    def fetch_no_capture(line, name, into, fetch=Line.fetch):
        fetch(line, name, into)
        if "captures" in name:
            raise ConnectionError

    store(both.there, "a", last="a")
    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(Line, "fetch", fetch_no_capture)
        both.mirror.pull()
    assert note(both.here, "last") is None
    both.mirror.pull()
    assert note(both.here, "last") == "a" and not harmed(both.here)


def test_a_capture_that_the_volume_has_lost_or_harmed_holds_up_no_other(both):
    for name in "abc":
        store(both.there, name)
    (both.there / "captures/d01/a").unlink()
    (both.there / "captures/d01/b").write_bytes(b"")
    both.mirror.pull()
    assert harmed(both.here) == {"captures/d01/a": "missing", "captures/d01/b": "cut short"}


def test_labels_go_to_the_cluster_and_never_come_back(both):
    (both.here / "labels.jsonl").write_text("first\n")
    both.mirror.pull()
    assert (both.there / "labels.jsonl").read_text() == "first\n"
    (both.here / "labels.jsonl").write_text("first\nsecond\n")
    both.mirror.pull()
    assert [(folder / "labels.jsonl").read_text() for folder in (both.here, both.there)] == ["first\nsecond\n"] * 2


def test_the_report_comes_with_the_verdict_and_then_nothing_is_pulled(both):
    (both.there / "report").mkdir()
    (both.there / "report/index.html").write_text("the supervisor's")
    both.mirror.pull()
    assert not (both.here / "report").exists()
    store(both.there, "a", verdict={})
    both.mirror.pull()
    assert (both.here / "report/index.html").read_text() == "the supervisor's"
    assert not is_away(both.state)
    store(both.here, "b", reparsed=True)
    both.mirror.bring_home()
    assert note(both.here, "reparsed")


def test_a_resume_never_puts_an_older_journal_over_the_clusters(both):
    store(both.there, "a", last="a")
    both.mirror.send({})
    assert note(both.there, "last") == "a"


def test_an_older_copy_of_the_folder_catches_up(both):
    older = shutil.copytree(both.here, both.here.with_name("older"))
    store(both.there, "a", last="a")
    both.mirror.pull()
    Mirror(read_manifest(older).id, older, both.state, both.connect).pull()
    assert note(older, "last") == "a" and not harmed(older)


def test_nothing_is_pulled_over_another_run_in_the_same_place(both):
    with Run(both.here, writable=True) as run:
        run.update_manifest(id="another")
    store(both.there, "a", last="a")
    with pytest.raises(OSError, match="no longer holds the run"):
        both.mirror.pull()
    assert note(both.here, "last") is None


def test_a_run_that_was_brought_home_can_be_changed_and_sent_to_a_new_volume(both):
    store(both.there, "a", last="a")
    assert both.mirror.status()["running"]
    both.mirror.bring_home()
    assert not both.mirror.status()["running"]
    store(both.here, "b", amended=True)
    shutil.rmtree(both.there)
    both.mirror.send({})
    assert (note(both.there, "last"), note(both.there, "amended"), harmed(both.there)) == ("a", True, {})


def test_an_older_copy_is_not_sent_over_a_run_that_got_further(both):
    older = shutil.copytree(both.here, both.here.with_name("older"))
    with Run(both.there, writable=True) as run, run.journal.transaction():
        run.journal.add_attempt("setup-first_visit", "p01", 1, 0)
    both.mirror.bring_home()
    with pytest.raises(UserError, match="older copy"):
        Mirror(read_manifest(older).id, older, both.state, both.connect).send({})
    both.mirror.send({})
    assert both.mirror.status()["has_run"]


def test_a_lost_volume_is_not_filled_from_a_copy_that_may_lag(both):
    shutil.rmtree(both.there)
    with pytest.raises(UserError, match="could repeat them"):
        both.mirror.send({})
    assert not both.there.exists()


def test_a_journal_cannot_name_a_file_outside_the_folder(both):
    with Run(both.there, writable=True) as run, run.journal.transaction():
        run.journal.add_capture(write_capture(both.there, "../outside", b"x", 1, []), 0)
    with pytest.raises(OSError, match="lies outside"):
        both.mirror.pull()


@pytest.mark.parametrize("before", [0, 5, 32, 70])
@pytest.mark.parametrize("after", [0, 8, 32, 64, 67])
def test_a_file_of_any_length_is_brought_up_to_date(tmp_path, monkeypatch, before, after):
    monkeypatch.setattr(blocks, "BLOCK", 8)
    monkeypatch.setattr(blocks, "WINDOW", 4)
    data, original, copy = random.Random(1).randbytes(70), tmp_path / "original", tmp_path / "copy"
    original.write_bytes(data[:after])
    copy.write_bytes((data[:10] + b"?" + data[11:])[:before])
    blocks.update(copy, lambda start, known: blocks.differences(original, start, known))
    assert copy.read_bytes() == data[:after]


def test_only_changed_blocks_travel(tmp_path):
    data, original, copy, sent = random.Random(1).randbytes(20 * blocks.BLOCK), tmp_path / "a", tmp_path / "b", []
    copy.write_bytes(data)
    original.write_bytes(b"new" + data[3:])
    blocks.update(copy, lambda start, known: sent.append(blocks.differences(original, start, known)) or sent[-1])
    assert copy.read_bytes() == original.read_bytes()
    assert sum(map(len, sent)) < 1.1 * blocks.BLOCK
