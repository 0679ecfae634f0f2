"""Stepping in: pausing, resuming, and a puppet's screen in a person's browser."""

import asyncio
from collections.abc import Coroutine
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pyotp
from aiohttp import WSMsgType, web

from fleet.errors import UserError
from fleet.monitoring.pages import STATIC, render
from fleet.monitoring.reader import Reader
from fleet.monitoring.status import hold_of
from fleet.monitoring.tally import Tally
from fleet.store.absence import WITH_PERSON
from fleet.store.run import Run
from fleet.supervisor.service import Service
from fleet.wire.link import LinkDown

NOVNC = Path("/usr/share/novnc")
LONGEST_STILL_S = 1800  # A backup that hangs must not stop the study for good.


class Controls:
    def __init__(self, service: Service, reader: Reader) -> None:
        self._service, self._reader, self._journal = service, reader, service.run.journal

    def routes(self, prefix: str) -> list[web.AbstractRouteDef]:
        return [
            web.post(f"{prefix}/pause", self._pause),
            web.post(f"{prefix}/resume", self._resume),
            web.post(f"{prefix}/stand-still", self._stand_still),
            web.post(f"{prefix}/login", self._login),
            web.get(f"{prefix}/login", self._login_page),
            web.get(f"{prefix}/refused", self._refused),
            web.get(f"{prefix}/screen", self._screen),
            web.static(f"{prefix}/static", STATIC),
            *([web.static(f"{prefix}/novnc", NOVNC)] if NOVNC.is_dir() else []),
        ]

    async def _pause(self, request: web.Request) -> web.Response:
        if reason := self._journal.notes.paused:
            return web.Response(text=f"The run is already paused: {reason}.")
        self._service.supervisor.pause((await request.json()).get("reason") or "by a person")
        return web.Response(text="The run is paused; a step under way is completed. `fleet resume` goes on.")

    async def _resume(self, request: web.Request) -> web.Response:
        name, supervisor = (await request.json()).get("puppet"), self._service.supervisor
        if name is None:
            said = _lifted(self._service.run)
            await supervisor.resume()
        elif await self._known(name) not in self._journal.notes.absent:
            said = f"{name} is taking part already."
        else:
            await asyncio.shield(self._reaching(name, supervisor.resume(name)))
            said = f"{name} is back in the run."
        if out := ", ".join(f"{name} ({why})" for name, why in self._journal.notes.absent.items()):
            said += f" Still out: {out}."
        if self._journal.notes.paused:
            said += " The run stays paused until `fleet resume`."
        return web.Response(text=said)

    async def _stand_still(self, request: web.Request) -> web.StreamResponse:
        """For a backup: answers between two steps, and starts no other until the caller hangs up."""
        response = web.StreamResponse()
        async with self._service.supervisor.busy:
            try:
                await response.prepare(request)
                await asyncio.sleep(LONGEST_STILL_S)
            finally:
                await asyncio.to_thread(self._service.pool.engine.thaw)
        return response

    async def _login(self, request: web.Request) -> web.Response:
        name = await self._known((await request.json()).get("puppet"))
        if not NOVNC.is_dir():
            raise UserError(f"noVNC is not in {NOVNC}. On Debian or Ubuntu: sudo apt-get install novnc")
        handing = asyncio.create_task(self._reaching(name, self._service.supervisor.hand_over(name)))
        try:
            await asyncio.shield(handing)
        except asyncio.CancelledError:
            # The person has left. What has not begun is called off; half a hand-over would be worse than a whole.
            if self._journal.notes.absent.get(name) != WITH_PERSON:
                handing.cancel()
            raise
        return web.Response(text=f"{name} is yours, and takes no part in the run meanwhile.")

    async def _login_page(self, request: web.Request) -> web.Response:
        name, private, manifest = self._lent(request), self._service.private, self._service.run.manifest
        # Nobody knows the passwords of a stand-in's invented accounts.
        account = private.accounts.get(name) if manifest.simulated else None
        code = pyotp.TOTP(account["otp_secret"]).now() if account and account.get("otp_secret") else None
        password = private.token_for(name)[:8]
        return render("login.html", manifest=manifest, puppet=name, password=password, account=account, code=code)

    async def _refused(self, request: web.Request) -> web.Response:
        """The hosts that the person's pages have asked for in vain."""
        hosts: tuple[str, ...] = ()
        if link := self._service.pool.links.get(self._lent(request)):
            with suppress(LinkDown):
                hosts = await link.refused_hosts()
        return web.json_response(sorted(hosts))

    async def _screen(self, request: web.Request) -> web.StreamResponse:
        """noVNC speaks WebSocket, and the puppet's VNC server plain TCP."""
        host, _, port = self._service.pool.pairs[self._lent(request)].screen.rpartition(":")
        try:
            incoming, outgoing = await asyncio.open_connection(host, int(port))
        except OSError as error:
            raise web.HTTPBadGateway(text="The puppet's screen does not answer.") from error
        socket = web.WebSocketResponse(protocols=("binary",), compress=False)

        async def to_person() -> None:
            with suppress(OSError):
                while data := await incoming.read(1 << 16):
                    await socket.send_bytes(data)
            await socket.close()

        with closing(outgoing), suppress(ConnectionError):
            await socket.prepare(request)
            showing = asyncio.create_task(to_person())
            try:
                async for message in socket:
                    if message.type is WSMsgType.BINARY:
                        outgoing.write(message.data)
                        await outgoing.drain()
            finally:
                showing.cancel()
        return socket

    def _lent(self, request: web.Request) -> str:
        name = request.query.get("puppet", "")
        if self._journal.notes.absent.get(name) != WITH_PERSON or name not in self._service.pool.pairs:
            raise UserError("This puppet has no screen open. `fleet login PUPPET` opens it.")
        return name

    async def _known(self, name: str) -> str:
        names = [puppet.name for puppet in self._service.run.manifest.puppets]
        if name not in names:
            raise UserError(f"the run has no puppet {name!r}; it has {names[0]} to {names[-1]}")

        def upcoming(tally: Tally) -> str | None:
            tally.update()
            return tally.next_step(name)

        if name not in self._journal.notes.absent and not await self._reader.read(upcoming):
            raise UserError(f"{name} has no steps left")
        if not self._service.pool.specs:
            raise UserError("the run is still starting; try again when `fleet status` shows a step")
        return name

    async def _reaching(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except LinkDown as error:
            await self._service.pool.reset(name)
            advice = f"It stays out until `fleet login {name}` or `fleet resume {name}` succeeds"
            raise UserError(f"{name} did not answer ({error}). {advice}") from error


def _lifted(run: Run) -> str:
    if run.journal.notes.paused:
        return "The pause is lifted."
    if (hold := hold_of(run)) is None:
        return "The run is not paused."
    if hold["kind"] == "site":
        return "The wait for the site is ended, and the next step is tried now."
    return f"The run is not paused, but stays held ({hold['kind']}): {hold['why']}."
