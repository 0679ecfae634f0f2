import os
import sys
from contextlib import AsyncExitStack
from types import SimpleNamespace

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from fleet.store.private import Private
from fleet.supervisor.web import serving
from tests.fleet.supervisor.conftest import dns, make_world

__all__ = ["dns", "make_world"]


class Watched:
    """The real web server, in front of a simulated fleet."""

    def __init__(self, world, url, session, private):
        self.world, self.url, self.session = world, url, session
        self.look, self.control = f"/{private.web_token('look')}", f"/{private.web_token('control')}"

    async def get(self, path, **options):
        async with self.session.get(self.url + path, **options) as answer:
            return answer.status, await answer.text(errors="replace")

    async def ask(self, command, **given):
        async with self.session.post(f"{self.url}{self.control}/{command}", json=given) as answer:
            return answer.status, await answer.text()

    async def metrics(self):
        """Each sample's value, by its name and its labels' values."""
        status, text = await self.get("/metrics")
        assert status == 200, text
        families = text_string_to_metric_families(text)
        return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


@pytest.fixture
async def watch():
    async def memory():
        return 300_000_000

    async with AsyncExitStack() as stack:

        async def start(world):
            for link in world.links.values():
                link.memory = memory
            private, supervisor = Private(token="secret", ca=("", "")), world.supervisor
            service = SimpleNamespace(
                run=world.run, pool=supervisor.pool, supervisor=supervisor, private=private, heartbeat=world.time
            )
            url = await stack.enter_async_context(serving(service, "127.0.0.1:0"))
            return Watched(world, url, await stack.enter_async_context(aiohttp.ClientSession()), private)

        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        yield start


@pytest.fixture
def no_runs(tmp_path):
    """The environment of a user who has started no run."""
    return {**os.environ, "AUDIT_FLEET_STATE": str(tmp_path / "state"), "COLUMNS": "120"}
