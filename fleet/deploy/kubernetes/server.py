"""`python -m fleet.deploy.kubernetes.server VOLUME LISTEN`: the first program of the supervisor's pod.

It keeps the supervisor running from `go` until `halt`, and serves the volume to the user's machine, which it goes on
doing when the supervisor cannot run.
"""

import asyncio
import os
import secrets
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import zstandard
from aiohttp import web

from fleet.files.whole import OWNER_ONLY, replacing, write_whole
from fleet.store.journal import Journal
from fleet.store.private import API_KEY_FILE

JOURNAL, SNAPSHOT = "run/journal.sqlite", "snapshot.zst"
RESTART_S = 5


def inside(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise OSError(f"{name!r} lies outside {folder}")
    return folder / name


def sizes(folder: Path) -> dict[str, int]:
    """Of each file, by its name in the folder. Drafts and locks begin with a dot, and are left out."""
    found = {}
    for path in folder.rglob("[!.]*"):
        with suppress(FileNotFoundError):
            if path.is_file() and "/." not in (name := f"/{path.relative_to(folder).as_posix()}"):
                found[name[1:]] = path.stat().st_size
    return found


class RunServer:
    def __init__(self, volume: Path, supervisor_command: Sequence[str]) -> None:
        self._volume, self._command, self._go = volume, supervisor_command, volume / "go"
        self._supervisor: asyncio.subprocess.Process | None = None
        self._restarting: asyncio.Task[None] | None = None
        self._header, self._snapshot_id, self._one_snapshot = b"", "", asyncio.Lock()

    def application(self) -> web.Application:
        app = web.Application()
        calls = (self.status, self.go, self.halt, self.contents, self.key)
        app.add_routes([web.post(f"/{call.__name__}", call) for call in calls])
        app.add_routes([web.static("/files", self._volume), web.put("/file", self.receive)])
        app.on_startup.append(self._resume)
        app.on_cleanup.append(self._stop)
        return app

    async def status(self, _: web.Request) -> web.Response:
        running = self._supervisor is not None and self._supervisor.returncode is None
        return web.json_response({"has_run": (self._volume / JOURNAL).exists(), "running": running})

    async def go(self, request: web.Request) -> web.Response:
        self._go.touch()
        await self._resume()
        return await self.status(request)

    async def halt(self, request: web.Request) -> web.Response:
        self._go.unlink(missing_ok=True)
        await self._stop()
        return await self.status(request)

    async def key(self, request: web.Request) -> web.Response:
        """Keep the site's API key in the pod's memory. A Secret would be stored."""
        write_whole(Path(os.environ[API_KEY_FILE]), (await request.json())["key"].encode(), mode=OWNER_ONLY)
        return web.json_response(None)

    async def contents(self, _: web.Request) -> web.Response:
        """Have SNAPSHOT be the journal as it now is. The files are listed afterwards, so it names no other."""
        async with self._one_snapshot:
            await asyncio.to_thread(self._take_snapshot)
        return web.json_response({"snapshot": self._snapshot_id, "sizes": sizes(self._volume / "run")})

    async def receive(self, request: web.Request) -> web.Response:
        path = inside(self._volume, request.query["path"])
        if self._go.exists() and request.query["path"] == JOURNAL:
            raise web.HTTPConflict(text="the journal is in use")
        with replacing(path, OWNER_ONLY) as file:
            async for part in request.content.iter_any():
                file.write(part)
        if request.query["path"] == JOURNAL:
            self._header = b""
            (self._volume / f"{JOURNAL}-journal").unlink(missing_ok=True)  # SQLite would roll it into the new file.
        return web.json_response(None)

    def _take_snapshot(self) -> None:
        # SQLite counts the commits in its header. It is read first, so a commit during the copy shows next time.
        with (self._volume / JOURNAL).open("rb") as journal:
            header = journal.read(100)
        if header != self._header:
            (copy := self._volume / "snapshot.sqlite").unlink(missing_ok=True)
            with closing(Journal(self._volume / JOURNAL)) as live:
                live.copy_to(copy)
            with copy.open("rb") as plain, replacing(self._volume / SNAPSHOT, OWNER_ONLY) as packed:
                zstandard.ZstdCompressor(write_checksum=True).copy_stream(plain, packed)
            self._header, self._snapshot_id = header, secrets.token_hex(8)

    async def _resume(self, _: object = None) -> None:
        if self._go.exists() and self._restarting is None:
            self._restarting = asyncio.create_task(self._run_again_and_again())

    async def _run_again_and_again(self) -> None:
        while True:
            self._supervisor = await asyncio.create_subprocess_exec(*self._command)
            print(f"the supervisor ended with {await self._supervisor.wait()}", flush=True)
            await asyncio.sleep(RESTART_S)

    async def _stop(self, _: object = None) -> None:
        if restarting := self._restarting:
            self._restarting = None
            restarting.cancel()
            await asyncio.wait([restarting])
        if self._supervisor and self._supervisor.returncode is None:
            self._supervisor.terminate()
            await self._supervisor.wait()


if __name__ == "__main__":
    top, (host, _, port) = sys.argv[1], sys.argv[2].rpartition(":")
    server = RunServer(Path(top), [sys.executable, "-m", "fleet.supervisor", f"{top}/run", f"{top}/state"])
    web.run_app(server.application(), host=host, port=int(port), print=None, shutdown_timeout=1)
