"""Carries out one task in the browser and makes its report, whatever goes wrong."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from selenium.common.exceptions import TimeoutException, WebDriverException

from fleet.agent.address import public_address
from fleet.base.task import AGENT_ACTIONS, Task
from fleet.puppet.browser import ActionFailed, Browser
from fleet.puppet.config import PuppetConfig
from fleet.puppet.firefox import Firefox
from fleet.sites.base import Site
from fleet.wire.link import Report
from proxy.refusal_page import refusal_in
from proxy.scrub import Scrubber

GRACE_S = 5.0
"""How long after the deadline the browser has to show its page before it is killed."""
GARBAGE_BYTES = 500_000
"""Reading a page out leaves several times its size behind, and Firefox collects that only once it is idle."""

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Job:
    """`deadline` is on the monotonic clock. `stopped` is the reason for which the browser was killed under it."""

    attempt: str
    task: Task
    deadline: float
    secrets: Mapping[str, str] = field(repr=False)
    stopped: str | None = None

    @property
    def remaining_s(self) -> float:
        return max(0.0, self.deadline - time.monotonic())


class Performer:
    def __init__(self, config: PuppetConfig, site: Site, firefox: Firefox, scrubber: Scrubber) -> None:
        self._config, self._site, self._firefox, self._scrubber = config, site, firefox, scrubber
        self._last_page: tuple[int, str] | None = None
        self._browser: Browser | None = None
        self._read_bytes = 0

    def perform(self, job: Job) -> Report:
        self._scrubber.add(job.secrets.values())
        self._browser = browser = Browser(self._firefox.driver, job.remaining_s, job.secrets)
        with self._watchdog(job):
            error = self._act(browser, job.task)
            try:
                screenshot = None if job.task.action in AGENT_ACTIONS else self._look(browser, error)
                self._collect_garbage(browser)
            except Exception:
                if not job.stopped:
                    log.exception("the browser did not show its page")
                screenshot, error = None, job.stopped or "browser_died"
        if error in ("timeout", "browser_died", "interrupted"):
            self._firefox.kill()  # Or a request that is still pending might leave in a later step.
        refusals = [reason for reason in map(refusal_in, browser.documents) if reason]
        documents = tuple(self._scrubber.data(page) for page in browser.documents if not refusal_in(page))
        error = f"refused: {refusals[0]}" if refusals else error and self._scrubber.text(error)[:200]
        return Report(documents, screenshot, self._scrubbed(browser.notes), error)

    def stop(self, job: Job, reason: str) -> None:
        """Called from another thread."""
        job.stopped = job.stopped or reason
        if self._browser:
            self._browser.cut_short()
        self._firefox.kill()

    @contextmanager
    def _watchdog(self, job: Job) -> Iterator[None]:
        timer = threading.Timer(job.remaining_s + GRACE_S, self.stop, [job, "timeout"])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _act(self, browser: Browser, task: Task) -> str | None:
        config = self._config
        try:
            if task.action == "clear_history":
                browser.note(entries_left=self._firefox.chrome("clearHistory"))
            elif task.action == "public_address":
                browser.note(address=public_address(task.args["url"], config.proxy, config.ca, browser.remaining_s))
            else:
                browser.driver.set_page_load_timeout(browser.remaining_s)  # A click waits for a page too.
                self._site.act(browser, task, config.settings)
        except ActionFailed as failure:
            return str(failure) or "failed"
        except TimeoutException:
            return "timeout"
        except Exception as error:
            if isinstance(error, WebDriverException) and "Reached error page" in str(error.msg):
                return "network_error"
            if self._firefox.running:
                log.exception("the driver failed at %s", task.action)
            return f"driver_error: {type(error).__name__}"
        return None

    def _look(self, browser: Browser, error: str | None) -> bytes:
        """Gives the screenshot, and saves the page if the driver saved none."""
        look = self._firefox.look()
        # A page that never came must not be stood in for by the one before it.
        stale = error in ("timeout", "network_error") and look.page == self._last_page
        self._last_page = look.page
        if not browser.documents and look.of_the_web and not stale:
            browser.save()
        return look.screenshot

    def _collect_garbage(self, browser: Browser) -> None:
        self._read_bytes += sum(map(len, browser.documents))
        if self._read_bytes >= GARBAGE_BYTES:
            self._read_bytes = 0
            self._firefox.chrome("collect")

    def _scrubbed(self, notes: Mapping[str, object]) -> dict[str, object]:
        def scrub_texts(value: object) -> object:
            if isinstance(value, list):
                return [scrub_texts(each) for each in value]
            if isinstance(value, dict):
                return self._scrubbed(value)
            return self._scrubber.text(value) if isinstance(value, str) else value

        return {name: scrub_texts(value) for name, value in notes.items()}
