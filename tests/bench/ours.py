"""The product's supervisor, puppets and sidecars, as plain processes that take one step when told."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import psutil

from fleet.engines.local import LocalEngine
from fleet.sites import find_site
from fleet.supervisor.core import Supervisor
from fleet.supervisor.pool import PuppetPool
from fleet.supervisor.routes import Routes
from fleet.supervisor.specs import PairSpecs
from fleet.wire.http import HttpLink


class Fleet:
    def __init__(self, run, pool, state, private, target):
        self.pool, self._state = pool, state
        self._taken, self._go_on = asyncio.Queue(), asyncio.Event()
        site = find_site(run.experiment.site)
        routes = Routes(run, site, private, pool)
        routes.target, routes.after_step = target, self._pause
        self._supervisor = Supervisor(run, site, pool, routes, {})
        self._running = None

    @property
    def roots(self):
        return [child.pid for child in psutil.Process().children() if str(self._state) in " ".join(child.cmdline())]

    async def take(self):
        self._go_on.set()
        self._running = self._running or asyncio.create_task(self._advance())
        taken = asyncio.create_task(self._taken.get())
        done, _ = await asyncio.wait([taken, self._running], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()

    async def _advance(self):
        while due := await self._supervisor.advance():
            await asyncio.sleep(due - self._supervisor.now())

    async def _pause(self, ledgers):
        self._go_on.clear()
        self._taken.put_nowait(None)
        await self._go_on.wait()


@asynccontextmanager
async def fleet_of(run, private, target, state):
    engine = LocalEngine(run.folder, state)
    specs = PairSpecs(run, find_site(run.experiment.site), private, target)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        try:
            pool = PuppetPool(engine, specs, lambda name, pair: HttpLink(session, pair, private.token_for(name)))
            yield Fleet(run, pool, state, private, target)
        finally:
            engine.stop_all()
