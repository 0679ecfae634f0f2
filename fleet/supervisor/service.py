"""The supervisor as a running program. APScheduler only wakes it; the journal says what is due."""

import asyncio
import contextlib
import logging
import resource
import time
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import aiohttp
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from fleet.engines import open_engine
from fleet.sites import find_site
from fleet.store.database import DAMAGED
from fleet.store.journal import Event
from fleet.store.notes import Doing
from fleet.store.private import Private
from fleet.store.run import Run
from fleet.supervisor import finish
from fleet.supervisor.core import Supervisor
from fleet.supervisor.pool import PuppetPool
from fleet.supervisor.routes import Routes
from fleet.wire.http import HttpLink
from fleet.wire.target import Target

HEARTBEAT_S = 30
LATE_WAKE_S = 1
RETRY_S = 5
OPEN_FILES = 8192

log = logging.getLogger(__name__)


def allow_many_connections() -> None:
    """Each puppet takes up to three, and the usual limit of 1,024 open files would end a run of a few hundred."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class Service:
    """`heartbeat` is when the scheduler last ran a job; `target` is None until the names are pinned."""

    def __init__(self, run: Run, state: Path, session: aiohttp.ClientSession) -> None:
        self.run, self.private, self.site = run, Private.load(state), find_site(run.experiment.site)
        manifest = run.manifest
        engine = open_engine(manifest.engine, manifest.id, run.folder, state, not manifest.simulated)
        self.pool = PuppetPool(engine, {}, lambda name, pair: HttpLink(session, pair, self.private.token_for(name)))
        self._routes = Routes(run, self.site, self.private, self.pool)
        self.supervisor = Supervisor(run, self.site, self.pool, self._routes, self.private.accounts)
        self.heartbeat = time.time()
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._due = asyncio.Event()

    @property
    def target(self) -> Target | None:
        return self._routes.target

    async def serve(self) -> None:
        """Returns once the run has its verdict."""
        allow_many_connections()
        # The heartbeat also catches a clock that was set, or a machine that slept, during a long wait.
        self._scheduler.add_job(self._wake, "interval", seconds=HEARTBEAT_S)
        self._scheduler.start()
        while self.run.journal.notes.verdict is None:
            self._due.clear()
            try:
                wake_at = await self._work()
            except Exception as error:
                # Whatever failed (the disk, Docker), the journal allows the same work to be taken up again.
                log.exception("the run cannot go on just now")
                self._note_failure(error)
                wake_at = time.time() + RETRY_S
            if wake_at:
                when = datetime.fromtimestamp(wake_at, UTC)
                self._scheduler.add_job(self._wake, "date", run_date=when, id="next", replace_existing=True)
                # APScheduler goes by the wall clock: set back, it would stretch a gap and skip heartbeats.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._due.wait(), min(wake_at - time.time(), HEARTBEAT_S) + LATE_WAKE_S)
                self.heartbeat = time.time()

    async def _wake(self) -> None:
        self.heartbeat = time.time()
        self._due.set()

    async def _work(self) -> float | None:
        if not self.run.finished:
            if self.target is None:
                await self._open()
            if wake_at := await self.supervisor.advance():
                return wake_at
            assert self.target
            await finish.end_collection(self.run, self.site, self.private, self.target, self.pool.engine)
        await finish.give_verdict(self.run)
        return None

    async def _open(self) -> None:
        run, engine = self.run, self.pool.engine
        target = await self._routes.open()
        versions, before = {"audit-fleet": version("audit-fleet"), **engine.versions()}, run.manifest.versions
        changed = [f"{name} {before[name]} -> {new}" for name, new in versions.items() if before.get(name, new) != new]
        with run.journal.transaction():
            if run.journal.begun():
                run.journal.add_events(time.time(), [Event("supervisor_restarted", "; ".join(changed))])
            run.journal.notes.stand_in = target.stand_in
        run.update_manifest(versions=before | versions)

    def _note_failure(self, error: Exception) -> None:
        self._routes.target = None  # The stand-in may have gone down with the rest.
        with contextlib.suppress(*DAMAGED):
            self.run.journal.notes.doing = Doing(state="failing", why=f"trying again after: {error}")
