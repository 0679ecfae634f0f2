"""Across Docker Desktop's boundary no lock is seen, which SQLite's `nolock` gives on one machine."""

import sqlite3
from contextlib import closing

import pytest

from fleet.store import readonly
from fleet.store.journal import Event, Journal


@pytest.fixture
def half_written(tmp_path, monkeypatch):
    monkeypatch.setattr(readonly, "WRITE_S", 0.05)
    path = tmp_path / "journal.sqlite"
    with closing(Journal(path, writable=True)) as journal:
        journal.add_events(0, [Event("first")])
    with closing(sqlite3.connect(f"{path.as_uri()}?nolock=1", uri=True, isolation_level=None)) as writer:
        writer.execute("PRAGMA cache_size = 1")  # So that the transaction reaches the file.
        writer.execute("BEGIN")
        writer.executemany("INSERT INTO events VALUES (0, 'later', NULL, NULL, ?)", [("x" * 2000,)] * 200)
        yield path, writer


def test_a_reader_leaves_an_open_write_alone_and_then_sees_it(half_written):
    path, writer = half_written
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with closing(Journal(path)) as reader:
        with reader.snapshot():
            assert reader.value("SELECT count(*) FROM events") == 1
        assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
        writer.execute("COMMIT")
        assert reader.value("SELECT count(*) FROM events") == 201
        assert reader.value("PRAGMA integrity_check") == "ok"
        with pytest.raises(sqlite3.OperationalError):
            reader.rows("DELETE FROM events")
