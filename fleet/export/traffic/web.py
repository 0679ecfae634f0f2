"""mitmweb as a viewer: on loopback, behind a token, and unable to send anything."""

import asyncio
import hmac
import secrets
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

from mitmproxy import http, options
from mitmproxy.tools.web.master import WebMaster
from tornado import httputil, routing, web

from fleet.errors import UserError
from fleet.export.traffic.flows import Flow
from fleet.export.traffic.formats import as_mitmproxy
from fleet.wire.loopback import free_addresses

MAX_FLOWS = 50_000
MAX_BYTES = 1024 * 2**20
_COPY_AS_TEXT = "/commands/export"


class _Admit(web.RequestHandler):
    def initialize(self, cookie: str, token: str) -> None:
        self._cookie, self._token = cookie, token

    def get(self) -> None:
        self.set_cookie(self._cookie, self._token, httponly=True, samesite="Strict")
        self.redirect("/")


class Door(routing.Router):
    """mitmweb 11.0 has no password, and every release can replay a flow or start a proxy; neither gets past this."""

    def __init__(self, inside: web.Application, port: int, token: str) -> None:
        self._inside, self._token, self._cookie = inside, token, f"audit-fleet-traffic-{port}"
        self._own = web.Application()

    def find_handler(self, request: httputil.HTTPServerRequest, **_: Any) -> httputil.HTTPMessageDelegate:
        cookie = request.cookies.get(self._cookie)
        if self._is_token(request.query_arguments.get("token", [b""])[0]):
            return self._own.get_handler_delegate(request, _Admit, {"cookie": self._cookie, "token": self._token})
        reads = request.method in ("GET", "HEAD") or request.path == _COPY_AS_TEXT
        if reads and cookie and self._is_token(cookie.value.encode()):
            request.headers["Authorization"] = f"Bearer {self._token}"  # For the releases that ask themselves.
            return self._inside.find_handler(request)
        return self._own.get_handler_delegate(request, web.ErrorHandler, {"status_code": 403})

    def _is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._token.encode())


def serve(flows: Iterable[Flow], simulated: bool, say: Callable[[str], None]) -> None:
    """Runs until it is interrupted."""
    held, size = [], 0
    for flow in flows:
        held.append(as_mitmproxy(flow, simulated))
        size += sum(len(entry.body) for entry in flow.entries)
        if len(held) > MAX_FLOWS or size > MAX_BYTES:
            limit = f"{MAX_FLOWS:,} flows or {MAX_BYTES // 2**20:,} MiB"
            raise UserError(f"mitmweb keeps all in memory, and this is over {limit}; choose with --step or --puppet")
    if not held:
        raise UserError("no flow matches")
    with tempfile.TemporaryDirectory(prefix="audit-fleet-") as folder:
        asyncio.run(_run(held, folder, say))


async def _run(flows: list[http.HTTPFlow], folder: str, say: Callable[[str], None]) -> None:
    host, _, port = free_addresses(1)[0].partition(":")
    token = secrets.token_hex(16)
    master = WebMaster(options.Options(confdir=folder, server=False), with_termlog=False)
    master.options.update_known(  # type: ignore[no-untyped-call]
        web_host=host,
        web_port=int(port),
        web_open_browser=False,
        web_password=token,
        web_columns=["method", "path", "status", "size", "comment"],
    )
    master.app = Door(master.app, int(port), token)  # type: ignore[assignment]
    master.view.add(flows)

    class Announce:
        def running(self) -> None:
            say(f"{len(flows):,} flows are at http://{host}:{port}/?token={token} until Ctrl-C.")

    master.addons.add(Announce())  # type: ignore[no-untyped-call]
    await master.run()
