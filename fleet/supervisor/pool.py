"""The running puppets: started when needed, restarted when they fail."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from fleet.engines.base import Engine
from fleet.wire.link import Link, LinkDown
from fleet.wire.pair import Pair, PairSpec, Role

START_S = 180
LOOK_AGAIN_S = 10
CLOCKS_AT_ONCE = 4  # More would wait for each other in the supervisor, and each be less certain.
CLOCK_S = 2

log = logging.getLogger(__name__)


class PuppetPool:
    def __init__(self, engine: Engine, specs: Mapping[str, PairSpec], connect: Callable[[str, Pair], Link]) -> None:
        self.engine = engine
        self.specs = specs
        self.pairs: dict[str, Pair] = {}
        self.links: dict[str, Link] = {}
        self.versions: dict[str, dict[str, str]] = {}
        self.on_start: Callable[[str, Pair], None] = lambda name, pair: None
        self._connect = connect
        self._reviving: dict[str, asyncio.Task[None]] = {}
        # Browsers that all start at once starve each other past their own time limits.
        self._starting = asyncio.Semaphore(2 * (os.cpu_count() or 1))

    async def link(self, name: str) -> Link:
        """The link to a puppet that answers. Raises LinkDown if it cannot be started."""
        if name not in self.links:
            async with self._starting:
                # Starting is asked for again and again, since a container can also die while it is awaited.
                for _ in range(START_S // LOOK_AGAIN_S - 1):
                    with contextlib.suppress(LinkDown):
                        return await self._start(name)
                return await self._start(name)
        return self.links[name]

    async def _start(self, name: str) -> Link:
        try:
            self.pairs[name] = await asyncio.to_thread(self.engine.start, self.specs[name])
        except Exception as error:
            # Each engine has its own errors, and all mean the same here.
            log.exception("%s could not be started", name)
            await asyncio.sleep(1)
            raise LinkDown("sidecar", str(error)) from error
        self.on_start(name, self.pairs[name])
        link = self._connect(name, self.pairs[name])
        self.versions[name] = await link.ready(LOOK_AGAIN_S)
        self.links[name] = link
        return link

    async def start(self, names: Iterable[str]) -> None:
        """Start what is not running. A failure shows, and is dealt with, in the puppet's next step."""
        await asyncio.gather(*(self.link(name) for name in names if name not in self.links), return_exceptions=True)

    async def compare_clocks(self, names: Iterable[str]) -> None:
        """A sidecar that does not answer keeps its last offset, and is dealt with in its step."""
        turn = asyncio.Semaphore(CLOCKS_AT_ONCE)

        async def compare(link: Link) -> None:
            with contextlib.suppress(LinkDown, TimeoutError):
                async with turn, asyncio.timeout(CLOCK_S):
                    await link.compare_clocks()

        await asyncio.gather(*(compare(self.links[name]) for name in names if name in self.links))

    async def gap_left_s(self, names: Iterable[str], slot: str, gap_s: float) -> float:
        """The longest that any of these sidecars would hold a request. One that does not answer still keeps its gap."""

        async def ask(link: Link) -> float:
            with contextlib.suppress(LinkDown):
                return await link.gap_left_s(slot, gap_s)
            return 0.0

        return max(await asyncio.gather(*(ask(self.links[name]) for name in names if name in self.links)), default=0.0)

    async def revive(self, name: str) -> bool:
        """Whether the puppet answers. It is started in the background, so that the fleet does not wait for it."""
        if name not in self._reviving or self._reviving[name].done():
            self._reviving[name] = asyncio.create_task(self.start([name]))
            await asyncio.wait([self._reviving[name]], timeout=0.5)
        return name in self.links

    async def reset(self, name: str, role: Role | None = None) -> None:
        """Have the next `link` start what has died. `role` is ended first, for when it lives but is stuck."""
        self.links.pop(name, None)
        if role:
            try:
                await asyncio.to_thread(self.engine.kill, name, role)
            except Exception:
                log.exception("the %s of %s could not be ended", role, name)

    async def stop(self, names: Iterable[str]) -> None:
        await self._end(self.engine.stop, list(names))

    async def remove(self, names: Iterable[str]) -> None:
        """With their profiles and spools."""
        await self._end(self.engine.remove, list(names))

    async def _end(self, how: Callable[[str], None], names: Sequence[str]) -> None:
        # A start in the background would bring a pair back, at an address that is another's by then.
        await asyncio.gather(*(self._reviving.pop(name) for name in names if name in self._reviving))
        await asyncio.gather(*(asyncio.to_thread(how, name) for name in names))
        for name in names:
            for known in (self.links, self.pairs, self.versions):
                known.pop(name, None)
