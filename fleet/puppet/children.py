"""The processes that a puppet has started, which must end with it however it ends."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

T = TypeVar("T")

NICENESS = 5
START_S = 180.0


class StartFailed(Exception):
    pass


class ChildProcesses:
    """Its members are written down, so that an agent that follows a killed one can end what that one left."""

    def __init__(self, folder: Path, name: str) -> None:
        self.log = folder / f"{name}.log"
        self._roll = folder / f"{name}.pids"
        self._members: list[psutil.Popen] = []
        self._lock = threading.Lock()
        with suppress(FileNotFoundError, ValueError):
            for pid, created in json.loads(self._roll.read_text()):
                with suppress(psutil.Error):
                    if (process := psutil.Process(pid)).create_time() == created:
                        _kill_trees([process])

    @property
    def alive(self) -> bool:
        return bool(self._members) and all(member.poll() is None for member in self._members)

    def start(self, command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> psutil.Popen:
        # Niced, so that sidecars come first when the instant of release arrives.
        with self._lock, self.log.open("ab") as log:  # All append, or one would write over another's lines.
            if not self._members:
                log.truncate(0)
            member = psutil.Popen(
                ["nice", "-n", str(NICENESS), *map(str, command)],
                env={**os.environ, **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            self._members.append(member)
            self._roll.write_text(json.dumps([(each.pid, each.create_time()) for each in self._members]))
        return member

    def announced(self, path: Path, read: Callable[[str], T | None]) -> T:
        """What a starting program writes to a file, such as its port."""
        end = time.monotonic() + START_S
        while self.alive and time.monotonic() < end:
            with suppress(FileNotFoundError):
                if found := read(path.read_text(errors="replace")):
                    return found
            time.sleep(0.05)
        raise StartFailed(self.log.read_text(errors="replace")[-500:])

    def kill(self) -> None:
        with self._lock:
            members, self._members = self._members, []
            _kill_trees(members)
            for member in members:
                member.wait()


def await_end(process: psutil.Popen, timeout_s: float) -> None:
    with suppress(psutil.Error):
        process.wait(timeout_s)


def memory() -> int:
    """The PSS of this process and all its descendants."""
    total, own = 0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            usage = process.memory_full_info()
            total += getattr(usage, "pss", usage.uss)
    return total


def reap_orphans() -> None:
    """The first process of a container inherits whatever a killed Firefox leaves."""
    with suppress(ChildProcessError):
        while os.getpid() == 1 and os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _kill_trees(roots: Sequence[psutil.Process]) -> None:
    doomed = list(roots)
    for root in roots:
        with suppress(psutil.Error):
            doomed += root.children(recursive=True)
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()
    # The profile stays locked until they are gone. They are not all our children, so they cannot be waited for.
    end = time.monotonic() + 10
    for process in doomed:
        with suppress(psutil.Error):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < end:
                time.sleep(0.01)
