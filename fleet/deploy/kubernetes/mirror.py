"""The user's run folder, as a copy of the one on the supervisor's volume.

One of the two is the original at any time. From `send` the run is away, and `pull` copies it here. After its verdict,
or a `bring_home`, the folder here is the original again, and nothing is pulled over it.
"""

import http.client
import json
import shutil
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlencode

from filelock import FileLock

from fleet.deploy.clusters import AWAY
from fleet.deploy.kubernetes import blocks
from fleet.deploy.kubernetes.keeper import SNAPSHOT, progress
from fleet.errors import UserError
from fleet.files.whole import digest, write_whole
from fleet.store.journal import Journal
from fleet.store.run import JOURNAL, read_manifest

LABELS = "labels.jsonl"
ANSWER_S = 60


def is_away(state_folder: Path) -> bool:
    return (state_folder / AWAY).exists()


def check_holds(folder: Path, run_id: str) -> None:
    """A run folder may have been moved or deleted, and its place given to another run."""
    with suppress(UserError):
        if read_manifest(folder).id == run_id:
            return
    raise OSError(f"{folder}: no longer holds the run {run_id}; `fleet up --run` names its new place")


class Line:
    """One connection to the keeper."""

    def __init__(self, connected: socket.socket) -> None:
        connected.settimeout(ANSWER_S)
        self._connection = http.client.HTTPConnection("keeper", blocksize=2**18)
        self._connection.sock, self._connection.auto_open = connected, False

    def close(self) -> None:
        self._connection.close()

    def ask(self, call: str, **given: Any) -> Any:
        return json.loads(self._request("POST", f"/{call}", json.dumps(given)))

    def fetch(self, name: str, into: Path) -> None:
        def differences(start: int, known: list[str]) -> bytes:
            return self._request("POST", "/differences", json.dumps({"path": name, "start": start, "known": known}))

        blocks.update(into, differences)

    def put(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            self._request("PUT", f"/file?{urlencode({'path': name})}", file)

    def _request(self, method: str, path: str, body: str | BinaryIO) -> bytes:
        try:
            self._connection.request(method, path, body)
            answer = self._connection.getresponse()
            data = answer.read()
        except (http.client.HTTPException, OSError) as error:
            raise ConnectionError(f"the supervisor's pod does not answer: {error!r}") from error
        if answer.status != 200:
            kind = FileNotFoundError if answer.status == 404 else OSError
            raise kind(f"the supervisor's pod says: {data.decode(errors='replace')}")
        return data


class Mirror:
    def __init__(self, run_id: str, run_folder: Path, state_folder: Path, connect: Callable[[], socket.socket]) -> None:
        self._run_id, self._folder, self._connect = run_id, run_folder, connect
        self._own = state_folder / "mirror"
        self._away, self._base = state_folder / AWAY, self._own / JOURNAL

    def status(self) -> dict[str, bool]:
        with closing(Line(self._connect())) as line:
            return dict(line.ask("status"))

    def send(self, given: Mapping[str, Path]) -> None:
        """Have the supervisor run. `given` are further files for its volume, by their names there."""
        with self._session() as line:
            if not self._away.exists():
                line.ask("halt")
                self._push(line)
                self._remember({})
            elif not line.ask("status")["has_run"]:
                raise UserError(
                    f"{self._folder}: the supervisor's volume is lost, and this copy may lack its last steps."
                    " To go on from it could repeat them, so the run ends here; `fleet analyze` reads what there is"
                )
            for name, path in given.items():
                line.put(name, path)
            line.ask("go")

    def pull(self) -> None:
        if self._away.exists():
            with self._session() as line:
                if self._away.exists() and self._pull(line):
                    self._away.unlink()

    def hand_over_key(self, key: str) -> None:
        with self._session() as line:
            line.ask("key", key=key)

    def halt(self) -> None:
        with self._session() as line:
            line.ask("halt")

    def bring_home(self) -> None:
        with self._session() as line:
            line.ask("halt")
            if self._away.exists():
                self._pull(line)
                self._away.unlink()

    @contextmanager
    def _session(self) -> Iterator[Line]:
        self._own.mkdir(parents=True, exist_ok=True)
        with FileLock(self._own / "lock"), closing(Line(self._connect())) as line:
            yield line

    def _remember(self, stamps: Mapping[str, Any]) -> None:
        write_whole(self._away, json.dumps(stamps).encode())

    def _push(self, line: Line) -> None:
        if line.ask("progress") > progress(self._folder / JOURNAL):
            raise UserError(
                f"{self._folder}: is an older copy of this run, and to go on from it would repeat steps."
                " Name the folder that `fleet down` left with --run"
            )
        there = line.ask("files", folder="run", but=[])
        for path in sorted(path for path in self._folder.rglob("*") if path.is_file()):
            name = path.relative_to(self._folder).as_posix()
            if name.startswith(("captures/", "rehearsal/")):
                wanted = there.get(name, [None])[0] != path.stat().st_size
            else:
                wanted = name in ("manifest.json", "details.jsonl", LABELS)
            if wanted:
                line.put(f"run/{name}", path)
        self._base.unlink(missing_ok=True)
        blocks.copy_database(self._folder / JOURNAL, self._base)
        line.put(f"run/{JOURNAL}", self._base)

    def _pull(self, line: Line) -> bool:
        """Whether the run has its verdict. The journal is taken first and shown last, so it names nothing absent."""
        check_holds(self._folder, self._run_id)
        before = json.loads(self._away.read_bytes())
        before = before if before.get(".") == str(self._folder) else {}  # Another copy may be older.
        stamps = {".": str(self._folder), JOURNAL: line.ask("snapshot")}
        if changed := stamps[JOURNAL] != before.get(JOURNAL):
            line.fetch(SNAPSHOT, self._base)
            if digest(self._base) != stamps[JOURNAL]:
                raise OSError("the journal changed while it was copied")
        with closing(Journal(self._base)) as journal:
            over = journal.note("verdict") is not None
            captures = journal.rows("SELECT path, bytes, sha256 FROM captures")
        for name, size, sha256 in captures:
            self._pull_capture(line, name, size, sha256)
        for name, stamp in line.ask("files", folder="run", but=["captures", *([] if over else ["report"])]).items():
            if not name.startswith((JOURNAL, LABELS)):
                stamps[name] = stamp
                if stamp != before.get(name) or not blocks.inside(self._folder, name).exists():
                    self._pull_file(line, name)
        # Labels are made here, and go the other way, for the report that the supervisor writes.
        if (labels := self._folder / LABELS).exists():
            stamps[LABELS] = [labels.stat().st_size, labels.stat().st_mtime_ns]
            if stamps[LABELS] != before.get(LABELS):
                line.put(f"run/{LABELS}", labels)
        if changed:
            blocks.copy_database(self._base, self._folder / JOURNAL)
        if stamps != before:
            self._remember(stamps)
        return over

    def _pull_capture(self, line: Line, name: str, size: int, sha256: str) -> None:
        """One that is harmed on the volume holds up nothing: `fleet verify` names it."""
        path = blocks.inside(self._folder, name)
        if not path.exists() or path.stat().st_size != size:
            with suppress(FileNotFoundError):
                self._pull_file(line, name)
                if digest(path) != sha256:
                    self._pull_file(line, name)

    def _pull_file(self, line: Line, name: str) -> None:
        path = blocks.inside(self._folder, name)
        draft = path.with_name(f".{path.name}.pulled")
        try:
            if path.exists():
                shutil.copyfile(path, draft)
            line.fetch(f"run/{name}", draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
