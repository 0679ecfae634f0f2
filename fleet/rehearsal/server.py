"""Serves any stand-in over HTTPS, under whatever name it is asked for."""

import asyncio
import hmac
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import trustme
from aiohttp import web

from fleet.rehearsal import faults
from fleet.rehearsal.base import StandIn, Visit
from fleet.rehearsal.faults import CONTROL_HOST, Order, Orders
from fleet.rehearsal.gateway import forward, read_body
from fleet.rehearsal.listener import Connection, Listener
from fleet.rehearsal.log import PROBE_AGENT, TURNED_AWAY, RequestLog, is_probe

QUIET_S = 0.03
LONGEST_BURST_S = 0.4
ARRIVAL = "stand-in-arrival"
SUBRESOURCES = frozenset({b"image", b"style", b"script", b"font", b"video", b"audio"})
COMPRESSIBLE = ("text/", "application/json", "application/javascript", "image/svg")


class Burst:
    """Holds requests until no more are arriving. Rendering one page would delay the next request's time stamp."""

    def __init__(self) -> None:
        self._latest = 0.0
        self._turn = asyncio.Lock()

    async def pass_by(self) -> None:
        self._latest = arrived = time.monotonic()
        while (left := min(self._latest + QUIET_S, arrived + LONGEST_BURST_S) - time.monotonic()) > 0:
            await asyncio.sleep(left)
        # One at a time, so that a latecomer waits for one page at most.
        async with self._turn:
            await asyncio.sleep(0.001)


class Front:
    """Stamps, logs and compresses around the stand-in."""

    server: Callable[[], asyncio.Protocol]
    """aiohttp's, which calls `handle`."""

    def __init__(self, stand_in: StandIn, ca: trustme.CA, log: RequestLog, token: str) -> None:
        self._stand_in = stand_in
        self._log = log
        self._token = token
        self._orders = Orders(stand_in.faults)
        self._burst = Burst()
        self.listener = Listener(self._receive, ca, self._orders.claim_site_wide)

    async def _receive(self, connection: Connection, scope: Any, receive: Any, send: Any) -> None:
        arrival, headers = f"{connection.heard_at} {connection.source}", dict(scope["headers"])
        if scope["type"] != "http" or (body := await read_body(receive)) is None:
            return
        if headers.get(b"sec-fetch-dest") not in SUBRESOURCES and headers.get(b"user-agent") != PROBE_AGENT.encode():
            await self._burst.pass_by()
        try:
            await forward(self.server, scope, body, {ARRIVAL.encode(): arrival.encode()}, send)
        except ConnectionError:
            connection.drop()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if request.host == CONTROL_HOST:
            return await self._control(request)
        arrived, source = request.headers[ARRIVAL].split()
        request = request.clone(scheme="https", remote=source)
        visit, status = Visit(claim=partial(self._orders.claim, source)), 500
        try:
            if order := self._orders.claim_site_wide(source, faults.STATUSES):
                response = _turn_away(order, visit)
            elif is_probe(request) and request.path == "/robots.txt":
                response = web.Response(text="User-agent: *\n")
            else:
                response = await self._stand_in.handle(request, visit)
            status = response.status
        except web.HTTPException as answer:
            status = answer.status
            raise
        finally:
            self._log.add(float(arrived), request, visit, status)
        if (
            isinstance(response, web.Response)
            and response.body
            and response.content_type.startswith(COMPRESSIBLE)
            and "Content-Encoding" not in response.headers
            and "gzip" in request.headers.get("Accept-Encoding", "")
        ):
            response.enable_compression(web.ContentCoding.gzip)
        return response

    async def _control(self, request: web.Request) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
            return web.Response(status=401, text="wrong token")
        try:
            self._orders.place(order := Order.model_validate_json(await request.read()))
        except ValueError as error:
            return web.Response(status=400, text=str(error))
        for connection in self.listener.connections(order.source) if order.count != 0 else ():
            if order.fault in (faults.OUTAGE, faults.BAD_CERTIFICATE):
                connection.drop()
            elif order.fault == faults.GOAWAY:
                connection.retire()
        return web.Response(status=204)


def _turn_away(order: Order, visit: Visit) -> web.StreamResponse:
    assert order.fault
    visit.entry["action"], visit.claimed = TURNED_AWAY, order.fault
    response = web.Response(status=faults.STATUSES[order.fault], text=order.fault)
    if order.retry_after_s is not None or response.status == 429:
        response.headers["Retry-After"] = str(
            faults.RETRY_AFTER_S if order.retry_after_s is None else order.retry_after_s
        )
    return response


@asynccontextmanager
async def serving(stand_in: StandIn, ca: trustme.CA, token: str, listen: str, log: Path) -> AsyncIterator[str]:
    """Yields the address in use, which differs from `listen` if that asks for port 0."""
    host, port = listen.rsplit(":", 1)
    with closing(RequestLog(log)) as request_log, socket.create_server((host, int(port)), backlog=1024) as listening:
        front, app = Front(stand_in, ca, request_log, token), web.Application(client_max_size=16 << 20)
        app.router.add_route("*", r"/{path:[\s\S]*}", front.handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        assert runner.server
        front.server = runner.server
        accepting = asyncio.create_task(front.listener.serve(listening))
        try:
            yield f"{host}:{listening.getsockname()[1]}"
        finally:
            accepting.cancel()
            with suppress(asyncio.CancelledError):
                await accepting
            await runner.cleanup()
