import time

from proxy.store.database import Store


def test_a_spool_that_moves_to_a_slower_clock_loses_nothing(tmp_path, monkeypatch):
    store = Store(tmp_path / "spool.sqlite")
    store.spool("one", b"first")
    stored = store.batch(0).cursor
    store.forget(stored)
    monkeypatch.setattr(time, "time_ns", lambda real=time.time_ns: real() - 3600 * 10**9)
    moved = Store(tmp_path / "spool.sqlite")
    moved.spool("two", b"second")
    assert moved.batch(stored).warc == b"second"
