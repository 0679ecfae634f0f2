"""A program in the background, which outlives whoever started it and can be found again by its folder."""

import contextlib
import fcntl
import json
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

import fleet

# Descendants inherit this, so a browser is found even after its agent has died. A stored
# process id would not do: after a reboot it names a stranger.
MARK = "AUDIT_FLEET_PROCESS"
GRACE_S = 20.0


class Process:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def alive(self) -> bool:
        """The program holds a lock for exactly as long as it lives."""
        try:
            with (self.folder / "process.lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def start(
        self,
        module: str,
        arguments: Sequence[Path],
        config: Mapping[str, Any] | None = None,
        environment: Mapping[str, str] | None = None,
        own_session: bool = True,
        code: Path = Path(fleet.__file__).parents[1],
    ) -> None:
        """Run `python -m module`, unless it runs. Linux shares the processors out by session, whatever `nice` says."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder / "start.lock"):
            if self.alive():
                return
            self.kill()  # A browser left behind would hold the profile.
            if config is not None:
                path = self.folder / "config.json"
                path.touch(0o600)
                path.write_text(json.dumps(config))
            with (self.folder / "process.lock").open("w") as lock, (self.folder / "process.log").open("ab") as log:
                fcntl.flock(lock, fcntl.LOCK_EX)
                child = subprocess.Popen(
                    [sys.executable, "-u", "-m", module, *arguments],
                    # `python -m` looks in the working folder first, and the user's may hold a `proxy` of its own.
                    cwd=code,
                    # Without bytecode on disk, each of forty processes would compile its libraries again.
                    env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(environment or {}), MARK: str(self.folder)},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=own_session,
                    process_group=None if own_session else 0,
                )
        threading.Thread(target=child.wait, daemon=True).start()

    def kill(self) -> None:
        """End the program and all that it started, at once."""
        deadline = time.monotonic() + GRACE_S
        while (members := self.members()) or self.alive():
            if time.monotonic() > deadline:
                raise OSError(f"the processes of {self.folder} do not end")
            _each(members, psutil.Process.kill)
            time.sleep(0.01)

    def ask_to_stop(self) -> None:
        for member in self.members():
            with contextlib.suppress(psutil.NoSuchProcess):
                if member.cmdline()[1:3] == ["-u", "-m"]:
                    member.terminate()

    def members(self) -> list[psutil.Process]:
        return [process for process, folder in _marked() if folder == self.folder]

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Meanwhile the program's files stay as a power cut would leave them."""
        members = self.members()
        try:
            _each(members, psutil.Process.suspend)
            yield
        finally:
            _each(members, psutil.Process.resume)

    def log(self, lines: int = 40) -> str:
        try:
            with (self.folder / "process.log").open(errors="replace") as log:
                return "".join(deque(log, lines))
        except FileNotFoundError:
            return ""


def under(folder: Path) -> list[Process]:
    """The programs that were started in this folder or below it, even if it has been deleted since."""
    return [Process(each) for each in {own for _, own in _marked() if own.is_relative_to(folder)}]


def thaw_under(folder: Path) -> None:
    _each((process for process, own in _marked() if own.is_relative_to(folder)), psutil.Process.resume)


def _each(processes: Iterable[psutil.Process], act: Callable[[psutil.Process], object]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            act(process)


def _marked() -> Iterator[tuple[psutil.Process, Path]]:
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if folder := process.environ().get(MARK):
                yield process, Path(folder)


def stop(processes: Iterable[Process]) -> None:
    """Ask all to end, give them time to save their state, then end what is left."""
    processes = list(processes)
    for process in processes:
        process.ask_to_stop()
    deadline = time.monotonic() + GRACE_S
    while any(process.alive() for process in processes) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in processes:
        process.kill()
