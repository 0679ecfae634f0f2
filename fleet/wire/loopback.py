"""A sidecar as a plain process on free ports of loopback, and a link that can be called without an event loop."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Coroutine, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import aiohttp

from fleet.wire.http import HttpLink
from fleet.wire.pair import Pair
from proxy.config import split_address

T = TypeVar("T")

START_S = 120.0


def free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]


class LoopbackSidecar:
    """`agent` and `screen` are where its puppet is to listen."""

    def __init__(self, folder: Path, config: Mapping[str, Any], source: str | None = None) -> None:
        self.folder = folder
        self.proxy, control, agent_relay, screen_relay, self.agent, self.screen = free_addresses(6)
        self.pair = Pair(control, agent_relay, screen_relay, source or "127.0.0.1")
        listen = {
            "proxy": self.proxy,
            "control": control,
            "relays": {agent_relay: self.agent, screen_relay: self.screen},
        }
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "config.json").write_text(json.dumps({**config, "listen": listen, "source": source}))
        self.start()

    def start(self) -> None:
        with (self.folder / "sidecar.log").open("ab") as log:
            command = [sys.executable, "-m", "proxy", str(self.folder)]
            # In a session of its own, so that Ctrl-C at a prompt does not end it.
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def wait_until_listening(self) -> None:
        end = time.monotonic() + START_S
        while self.process.poll() is None and time.monotonic() < end:
            try:
                return socket.create_connection(split_address(self.pair.control)).close()
            except ConnectionRefusedError:
                time.sleep(0.05)
        raise OSError(f"the sidecar did not start: {(self.folder / 'sidecar.log').read_text()[-1000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class BlockingLink:
    """`wait(link.ready(60))` gives the call's result."""

    def __init__(self, pair: Pair, token: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._session = self.wait(_new_session())
        self.link = HttpLink(self._session, pair, token)

    def wait(self, call: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()

    def close(self) -> None:
        self.wait(self._session.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _new_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession()
