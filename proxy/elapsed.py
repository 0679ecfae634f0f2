"""Elapsed time: it goes on while the machine sleeps, and setting the wall clock does not touch it."""

import subprocess
import sys
import time
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

# macOS has no CLOCK_BOOTTIME, but its CLOCK_MONOTONIC counts sleep.
_CLOCK: int = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def now() -> float:
    """Seconds since this machine started. Readings can be compared only under one `boot_id`."""
    return time.clock_gettime(_CLOCK)


def wall_offset() -> float:
    """What to add to a reading of `now` to get the epoch time, as the wall clock is set at present."""
    # A process may be put aside between two readings, so the closest of a few pairs counts.
    trials = [(now(), time.time(), now()) for _ in range(3)]
    before, wall, after = min(trials, key=lambda trial: trial[2] - trial[0])
    return wall - (before + after) / 2


@cache
def boot_id() -> str:
    try:
        if sys.platform == "darwin":
            return subprocess.check_output(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], text=True).strip()
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except (OSError, subprocess.CalledProcessError):
        return str(uuid.uuid4())  # Then no other process's readings are trusted.


class Stopwatch:
    """Counts the seconds that are known to have passed, across processes, reboots and machines.

    Store `state()` with every reading that is stored. Under the same boot, a stopwatch made from it has been
    running all along; under another, it goes on from that reading.
    """

    def __init__(self, state: Mapping[str, Any] | None = None) -> None:
        if state and state["boot"] == boot_id() and state["uptime"] <= now():
            self.started_at: float = state["uptime"] - state["reading"]
        else:
            self.started_at = now() - (state["reading"] if state else 0.0)

    def read(self) -> float:
        return now() - self.started_at

    def state(self) -> dict[str, Any]:
        uptime = now()
        return {"boot": boot_id(), "uptime": uptime, "reading": uptime - self.started_at}
