"""The supervisor's web server: metrics for anyone on this machine, pages and controls for a token."""

import asyncio
import hmac
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import generate_latest

from fleet.errors import UserError
from fleet.monitoring.metrics import RunMetrics
from fleet.monitoring.pages import Pages
from fleet.monitoring.reader import Reader
from fleet.supervisor.controls import Controls
from fleet.supervisor.service import Service
from fleet.wire.link import LinkDown

MEMORY_EVERY_S = 300
MEMORY_WITHIN_S = 5
SWITCH_S = 0.0005
OWN_NAMES = ("127.0.0.1", "localhost", "::1", "supervisor")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(service: Service, listen: str) -> AsyncIterator[str]:
    """Serve on "host:port", and give the address that was bound."""
    # While a reading thread computes, every send of a release waits this long for the interpreter.
    sys.setswitchinterval(SWITCH_S)
    reader, memory = Reader(service.run.folder), dict[str, int]()
    runner = web.AppRunner(
        _app(service, reader, memory), access_log=None, handler_cancellation=True, shutdown_timeout=1
    )
    await runner.setup()
    sampling = asyncio.create_task(_sample_memory(service, memory))
    try:
        host, _, port = listen.rpartition(":")
        await web.TCPSite(runner, host, int(port)).start()
        yield f"http://{host}:{runner.addresses[0][1]}"
    finally:
        sampling.cancel()
        await runner.cleanup()
        reader.close()


def _app(service: Service, reader: Reader, memory: dict[str, int]) -> web.Application:
    tokens = {"look": service.private.web_token("look"), "control": service.private.web_token("control")}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another name is a web page that has pointed its own at this machine.
        if request.url.host not in OWN_NAMES:
            raise web.HTTPForbidden(text="Ask for this server as 127.0.0.1 or localhost.")
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            raise web.HTTPForbidden(text="This server answers no other site's pages.")
        given = request.path.split("/")[1].encode(errors="replace")
        known = any(hmac.compare_digest(given, each.encode()) for each in tokens.values())
        if not known and request.path not in ("/metrics", "/targets"):
            raise web.HTTPForbidden(text="This needs the run's token. `fleet status` prints the address with it.")
        try:
            return await handler(request)
        except UserError as error:
            raise web.HTTPConflict(text=str(error)) from error

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    async def metrics(_: web.Request) -> web.Response:
        heartbeat, running = service.heartbeat, {name: memory[name] for name in service.pool.links if name in memory}
        text = await reader.read(lambda tally: generate_latest(RunMetrics(tally, heartbeat, running)))
        return web.Response(body=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    async def targets(_: web.Request) -> web.Response:
        pool = service.pool
        return web.json_response([{"targets": [pool.pairs[n].control], "labels": {"puppet": n}} for n in pool.links])

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(add_headers)
    app.add_routes([web.get("/metrics", metrics), web.get("/targets", targets)])
    app.add_routes(Pages(reader).routes(f"/{tokens['look']}"))
    app.add_routes(Controls(service, reader).routes(f"/{tokens['control']}"))
    return app


async def _sample_memory(service: Service, memory: dict[str, int]) -> None:
    async def sample(name: str) -> None:
        with suppress(LinkDown, TimeoutError, KeyError):
            memory[name] = await asyncio.wait_for(service.pool.links[name].memory(), MEMORY_WITHIN_S)

    while True:
        if service.pool.links:
            async with service.supervisor.busy:  # Between steps: reading a process's PSS stalls it.
                await asyncio.gather(*map(sample, list(service.pool.links)))
        await asyncio.sleep(MEMORY_EVERY_S if memory else 2 * MEMORY_WITHIN_S)
