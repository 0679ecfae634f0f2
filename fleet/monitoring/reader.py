"""The supervisor's second look at its own run, from threads, so that the event loop is free for releases."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from fleet.monitoring.tally import Tally
from fleet.store import queries
from fleet.store.captures import read_warc, unpack
from fleet.store.run import Run

T = TypeVar("T")


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._journal_thread = ThreadPoolExecutor(1, "journal")  # A connection stays with the thread that made it.
        self._capture_thread = ThreadPoolExecutor(1, "captures")
        self._screenshots = lru_cache(8)(self._read_screenshots)

    async def read(self, function: Callable[[Tally], T]) -> T:
        return await asyncio.wrap_future(self._journal_thread.submit(lambda: function(self._tally)))

    async def screenshot(self, step: str, puppet: str) -> bytes | None:
        ended = await self.read(lambda tally: queries.ended_tasks(tally.run.journal, step))
        if capture := next((task.capture for task in ended if task.puppet == puppet), None):
            return (await asyncio.wrap_future(self._capture_thread.submit(self._screenshots, capture))).get(puppet)
        return None

    def close(self) -> None:
        if "_tally" in vars(self):
            self._journal_thread.submit(self._tally.run.journal.close)
        for thread in (self._journal_thread, self._capture_thread):
            thread.shutdown(wait=False)

    @cached_property
    def _tally(self) -> Tally:
        return Tally(Run(self._folder))

    def _read_screenshots(self, capture: str) -> dict[str, bytes | None]:
        return {name: record.report.screenshot for name, record in unpack(read_warc(self._folder / capture)).items()}
