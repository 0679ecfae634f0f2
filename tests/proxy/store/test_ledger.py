"""The gap, on a machine whose clocks the test sets."""

import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from proxy import elapsed
from proxy.guard import Refusal
from proxy.store.database import Store
from proxy.store.ledger import Arming, Departure, Ledger


@pytest.fixture
def machine(monkeypatch):
    machine = SimpleNamespace(uptime=0, boot="first", wall_offset=10**9)
    monkeypatch.setattr(elapsed, "now", lambda: machine.uptime)
    monkeypatch.setattr(elapsed, "boot_id", lambda: machine.boot)
    monkeypatch.setattr(elapsed, "wall_offset", lambda: machine.wall_offset)
    return machine


@pytest.fixture
def store(machine):
    """It holds a query that was answered at an uptime of 12 s."""
    ledger = Ledger(store := Store(":memory:"))
    ledger.arm(query("a"))
    ledger.depart(Departure("1", "key", "GET", "s", "x", 10, 10))
    machine.uptime = 12
    ledger.answered("1", 200, 12)
    assert ledger.gap_ends() == 0  # The same slot.
    return store


def query(name):
    return Arming(name, name, "s", query=True, gap_s=1200)


def test_the_gap_counts_from_the_answer_or_the_restart(store, machine):
    machine.uptime, machine.wall_offset = 500, 0
    (ledger := Ledger(store)).arm(query("b"))
    assert ledger.gap_ends() == 1212
    ledger.depart(Departure("2", "key", "GET", "s", "x", 1212, 1212))
    ledger.left("2", 1213)
    assert [ledger.account(step)["sent"][0]["gap_s"] for step in "ab"] == [None, 1201]
    machine.uptime = 1300
    ledger = Ledger(store)
    machine.uptime = 1400
    ledger.arm(query("c"))
    assert ledger.gap_ends() == 2500


@pytest.mark.parametrize(("boot", "uptime"), [("second", 30), ("second", 10**6), ("first", 30)])
def test_after_a_reboot_or_a_move_only_the_time_known_to_have_passed_counts(store, machine, boot, uptime):
    machine.uptime = 212
    Ledger(store).arm(query("b"))
    machine.boot, machine.uptime = boot, uptime
    assert Ledger(store).gap_ends() == uptime + 1000
    machine.uptime += 300
    assert Ledger(store).gap_ends() == uptime + 1000


def test_a_spool_of_the_first_format_opens_and_its_gap_begins_anew(tmp_path, machine):
    with closing(sqlite3.connect(tmp_path / "spool.sqlite")) as old:
        old.executescript(Path(__file__).with_name("first_spool.sql").read_text())
    for machine.uptime in (50, 70):
        ledger = Ledger(store := Store(tmp_path / "spool.sqlite"))
        assert (store.requests, store.batch(0).warc) == (7, b"WARC")
        (sent,) = ledger.account("a")["sent"]
        assert (sent["sent_at"], sent["answered_at"], sent["gap_s"], ledger.account("a")["late"]) == (
            1000.5,
            1001,
            None,
            True,
        )
        ledger.arm(Arming("a", "one", "s"))
        assert ledger.judge("x") is Refusal.REPEAT
        ledger.arm(query("b"))
        assert ledger.gap_ends() == 1250
