"""What a page may still be waiting for: its requests, its timers and the threads that work for it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fleet.puppet.chrome import run_privileged

if TYPE_CHECKING:
    from selenium.webdriver.remote.webdriver import WebDriver

# Starts of Firefox's names for threads. The first compute or read for a page; the second carry things to it.
WORKERS = ("DOM Worker", "TaskCon", "HTML5 Parser", "StreamTrans", "Backgro", "Indexed", "QuotaManager", "DOMCache")
CARRIERS = ("Socket Thread", "IPDL Background", "IPC I/O", "Cache2 I/O")


@dataclass(frozen=True, slots=True)
class Request:
    """`data` is one that a script made, `refused` one that the sidecar kept back, `broken` one that was lost."""

    number: int
    method: str
    url: str
    open: bool
    status: int | None = None
    data: bool = True
    stream: bool = False
    media: bool = False
    refused: bool = False
    broken: bool = False

    @property
    def line(self) -> str:
        return f"{self.method} {self.url}"


@dataclass(frozen=True, slots=True)
class Activity:
    """`requests` are all of the document's so far, and `timers_s` the delays of the timers that are next due.

    `working` is work off the page's main thread, `running` on it, and `stirring` anything else that is under way.
    A thread that waits for a processor counts as at work, which is what tells a starved page from a finished one.
    """

    document: int
    requests: tuple[Request, ...] = ()
    timers_s: tuple[float, ...] = ()
    working: bool = False
    running: bool = False
    stirring: bool = False


class Observer:
    def __init__(self, driver: "WebDriver") -> None:
        self._driver = driver
        self._processes: list[int] = []

    def activity(self) -> Activity | None:
        """None while one document gives way to another."""
        # Before the page is asked, which would wake it.
        processes, awake = self._processes, [list(_awake_threads(pid)) for pid in self._processes]
        seen = run_privileged(self._driver, "activity.js", "sample")
        self._processes = seen["processes"] if seen else []
        if not seen or processes != self._processes:
            return None
        page, parent = awake
        carrying = any(name is None or name.startswith(CARRIERS) for name in parent)
        return Activity(
            seen["window"],
            tuple(Request(**request) for request in seen["requests"]),
            tuple(delay / 1000 for delay in seen["timers"]),
            working=seen["parsing"] or any(name and name.startswith(WORKERS) for name in page + parent),
            running=None in page,
            stirring=bool(page) or carrying or seen["drawing"] or seen["asking"],
        )


def _awake_threads(pid: int) -> Iterator[str | None]:
    """The names of those that run, wait for a processor or wait for the disk. None stands for the main thread."""
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                name, _, rest = (thread / "stat").read_text(errors="replace").partition("(")[2].rpartition(") ")
                if rest.startswith(("R", "D")):
                    yield None if thread.name == str(pid) else name
