"""`python -m fleet.deploy.kubernetes.keeper VOLUME LISTEN`: the first program of the supervisor's pod.

It keeps the supervisor running from `go` until `halt`, and serves the volume to the user's machine, which it goes on
doing when the supervisor cannot run.
"""

import asyncio
import os
import signal
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from aiohttp import web

from fleet.deploy.kubernetes import blocks
from fleet.files.whole import digest, write_whole
from fleet.store.private import API_KEY_FILE

JOURNAL, SNAPSHOT = "run/journal.sqlite", "snapshot.sqlite"
RESTART_S = 5


def progress(journal: Path) -> int:
    """A number that grows with all that a run does to the site."""
    with closing(sqlite3.connect(journal, timeout=120)) as database:
        return sum(database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("attempts", "results"))


class Keeper:
    def __init__(self, volume: Path, command: Sequence[str]) -> None:
        self._volume, self._command, self._go = volume, command, volume / "go"
        self._supervisor: asyncio.subprocess.Process | None = None
        self._keeping: asyncio.Task[None] | None = None
        self._snapshot: tuple[bytes, str] = (b"", "")
        self._one_snapshot = asyncio.Lock()

    def application(self) -> web.Application:
        app = web.Application()
        calls = (self.status, self.progress, self.go, self.halt, self.files, self.snapshot, self.differences, self.key)
        app.add_routes([*(web.post(f"/{call.__name__}", call) for call in calls), web.put("/file", self.receive)])
        app.on_startup.append(self._resume)
        app.on_cleanup.append(self._stop)
        return app

    async def status(self, _: web.Request) -> web.Response:
        running = self._supervisor is not None and self._supervisor.returncode is None
        return web.json_response({"has_run": (self._volume / JOURNAL).exists(), "running": running})

    async def progress(self, _: web.Request) -> web.Response:
        journal = self._volume / JOURNAL
        return web.json_response(progress(journal) if journal.exists() else 0)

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
        write_whole(Path(os.environ[API_KEY_FILE]), (await request.json())["key"].encode(), mode=0o600)
        return web.json_response(None)

    async def files(self, request: web.Request) -> web.Response:
        """Each file's size and time, in the given folder of the volume but for its subfolders in `but`."""
        given = await request.json()
        top, found = blocks.inside(self._volume, given["folder"]), {}
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if name not in given["but"] and not name.startswith(".")]
            for path in (Path(folder, name) for name in names if not name.startswith(".")):
                with suppress(FileNotFoundError):
                    found[path.relative_to(top).as_posix()] = [path.stat().st_size, path.stat().st_mtime_ns]
        return web.json_response(found)

    async def snapshot(self, _: web.Request) -> web.Response:
        """Have SNAPSHOT be the journal as it now is, and give its hash."""
        async with self._one_snapshot:
            await asyncio.to_thread(self._take_snapshot)
        return web.json_response(self._snapshot[1])

    async def differences(self, request: web.Request) -> web.Response:
        given = await request.json()
        if not (path := blocks.inside(self._volume, given["path"])).is_file():
            raise web.HTTPNotFound(text=f"there is no {given['path']}")
        return web.Response(body=await asyncio.to_thread(blocks.differences, path, given["start"], given["known"]))

    async def receive(self, request: web.Request) -> web.Response:
        path = blocks.inside(self._volume, request.query["path"])
        if self._go.exists() and request.query["path"] == JOURNAL:
            raise web.HTTPConflict(text="the journal is in use")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.received")
        with draft.open("wb") as file:
            async for part in request.content.iter_any():
                file.write(part)
            file.flush()
            os.fsync(file.fileno())
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)  # SQLite would roll it into the new file.
        draft.replace(path)
        self._snapshot = (b"", "")
        return web.json_response(None)

    def _take_snapshot(self) -> None:
        # SQLite counts the commits in its header. It is read first, so a commit during the copy shows next time.
        with (self._volume / JOURNAL).open("rb") as file:
            header = file.read(100)
        if header != self._snapshot[0]:
            self._snapshot = (b"", "")
            (self._volume / SNAPSHOT).unlink(missing_ok=True)
            blocks.copy_database(self._volume / JOURNAL, self._volume / SNAPSHOT)
            self._snapshot = (header, digest(self._volume / SNAPSHOT))

    async def _resume(self, _: object = None) -> None:
        if self._go.exists() and self._keeping is None:
            self._keeping = asyncio.create_task(self._keep())

    async def _keep(self) -> None:
        while True:
            self._supervisor = await asyncio.create_subprocess_exec(*self._command)
            print(f"the supervisor ended with {await self._supervisor.wait()}", flush=True)
            await asyncio.sleep(RESTART_S)

    async def _stop(self, _: object = None) -> None:
        if keeping := self._keeping:
            self._keeping = None
            keeping.cancel()
            await asyncio.wait([keeping])
        if self._supervisor and self._supervisor.returncode is None:
            self._supervisor.send_signal(signal.SIGTERM)
            await self._supervisor.wait()


if __name__ == "__main__":
    host, _, port = sys.argv[2].rpartition(":")
    top = sys.argv[1]
    keeper = Keeper(Path(top), [sys.executable, "-m", "fleet.supervisor", f"{top}/run", f"{top}/state"])
    web.run_app(keeper.application(), host=host, port=int(port), print=None, shutdown_timeout=1)
