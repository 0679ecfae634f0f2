"""A run on the supervisor's volume, as the user's machine reaches it.

`start` uploads a run that is not in the cluster. From then on the cluster's copy is the run: `pull` fetches its
finished captures and a snapshot of its journal, and sends only labels. The last pull comes with the verdict or with
`stop`, and after it the folder here is the run again.
"""

import http.client
import io
import json
import shutil
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlencode

import zstandard
from filelock import FileLock

from fleet.deploy.archive import Position
from fleet.deploy.kubernetes.server import SNAPSHOT, inside, sizes
from fleet.deploy.started import IN_CLUSTER, Started, holds
from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY, replacing, write_whole
from fleet.labels import queue, store
from fleet.store.database import DAMAGED
from fleet.store.journal import Journal
from fleet.store.run import JOURNAL, MANIFEST

LABELS = (store.FILE, queue.FOLDER)
ANSWER_S = 60


class Connection:
    """To the server in the supervisor's pod."""

    def __init__(self, connected: socket.socket) -> None:
        connected.settimeout(ANSWER_S)
        self._http = http.client.HTTPConnection("supervisor", blocksize=2**18)
        self._http.sock, self._http.auto_open = connected, False

    def close(self) -> None:
        self._http.close()

    def ask(self, call: str, **arguments: str) -> Any:
        return json.loads(self._request("POST", f"/{call}", json.dumps(arguments), io.BytesIO()).getvalue())

    def get(self, name: str, path: Path) -> None:
        with replacing(path, OWNER_ONLY) as file:
            self._request("GET", f"/files/{quote(name)}", None, file)

    def put(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            self._request("PUT", f"/file?{urlencode({'path': name})}", file, io.BytesIO())

    def _request(self, method: str, path: str, body: str | BinaryIO | None, into: Any) -> Any:
        try:
            self._http.request(method, path, body)
            if (answer := self._http.getresponse()).status == 200:
                shutil.copyfileobj(answer, into)
            rest = answer.read()  # It raises if the answer was cut short.
        except (http.client.HTTPException, ConnectionError, TimeoutError) as error:
            raise ConnectionError(f"the supervisor's pod does not answer: {error!r}") from error
        if (method, answer.status) == ("POST", 404):
            raise OSError("the supervisor's pod is of an earlier release; `fleet down` the run with that release")
        if answer.status != 200 or answer.length:
            raise OSError(f"the supervisor's pod did not serve {path}: {rest.decode(errors='replace')}")
        return into


class ClusterRun:
    """`connect` opens a connection to the server in the supervisor's pod."""

    def __init__(self, record: Started, connect: Callable[[], socket.socket]) -> None:
        self._record, self._folder, self._connect = record, record.folder, connect
        self._last_pull = record.state / IN_CLUSTER
        self._snapshot = self._last_pull.with_name(JOURNAL)

    def ask(self, call: str, **arguments: str) -> Any:
        with closing(Connection(self._connect())) as pod:
            return pod.ask(call, **arguments)

    def start(self, user_files: Mapping[str, Path]) -> None:
        """Have the supervisor run. `user_files` are by their names on its volume."""
        with self._alone() as pod:
            if not self._record.in_cluster:
                self._upload(pod)
                write_whole(self._last_pull, b"{}", OWNER_ONLY)
            elif not pod.ask("status")["has_run"]:
                raise UserError(
                    f"{self._folder}: the supervisor's volume is lost, and this copy may lack its last steps."
                    " To go on from it could repeat them, so the run ends here; `fleet analyze` reads what there is"
                )
            for name, path in user_files.items():
                pod.put(name, path)
            pod.ask("go")

    def pull(self, last: bool = False) -> None:
        """`last` is for a run that has been halted."""
        if self._record.in_cluster:
            with self._alone() as pod:
                if self._record.in_cluster:
                    self._pull(pod, last)

    @contextmanager
    def _alone(self) -> Iterator[Connection]:
        with FileLock(self._record.state / "pull.lock"), closing(Connection(self._connect())) as pod:
            try:
                yield pod
            except (*DAMAGED, zstandard.ZstdError) as error:
                raise OSError(f"the journal of {self._record.id} could not be copied: {error}") from error

    def _upload(self, pod: Connection) -> None:
        there = {}
        if pod.ask("halt")["has_run"]:
            there = pod.ask("contents")["sizes"]
            self._fetch_snapshot(pod)
            with closing(Journal(self._snapshot)) as theirs, closing(Journal(self._folder / JOURNAL)) as ours:
                if Position.of(ours).behind(Position.of(theirs)):
                    raise UserError(
                        f"{self._folder}: is an older copy of this run, and to go on from it would repeat steps."
                        " Name the folder that `fleet down` left with --run"
                    )
        for name, size in sizes(self._folder).items():
            grown = name.startswith(("captures/", "rehearsal/")) and there.get(name) != size
            if grown or name.startswith((MANIFEST, "details.jsonl", *LABELS)):
                pod.put(f"run/{name}", self._folder / name)
        write_whole(self._snapshot, b"", OWNER_ONLY)
        _copy(self._folder / JOURNAL, self._snapshot)
        pod.put(f"run/{JOURNAL}", self._snapshot)

    def _fetch_snapshot(self, pod: Connection) -> None:
        pod.get(SNAPSHOT, packed := self._snapshot.with_name(SNAPSHOT))
        with packed.open("rb") as source, replacing(self._snapshot, OWNER_ONLY) as file:
            zstandard.ZstdDecompressor().copy_stream(source, file)

    def _pull(self, pod: Connection, last: bool) -> None:
        """The journal is taken first and shown last, so it names nothing absent."""
        if not holds(self._folder, self._record.id):
            raise OSError(
                f"{self._folder}: no longer holds the run {self._record.id}; `fleet up --run` names its place"
            )
        before, there, here = json.loads(self._last_pull.read_bytes()), pod.ask("contents"), sizes(self._folder)
        labels = {name: (self._folder / name).stat().st_mtime_ns for name in here if name.startswith(LABELS)}
        now = {"journal": [str(self._folder), there["snapshot"]], "labels": labels}
        for name, stamp in labels.items():  # For the report that the supervisor writes.
            if stamp != before.get("labels", {}).get(name):
                pod.put(f"run/{name}", self._folder / name)
        if changed := now["journal"] != before.get("journal"):
            self._fetch_snapshot(pod)
        with closing(Journal(self._snapshot)) as journal:
            over, finished = journal.notes.verdict is not None, {capture.path for capture in journal.captures()}
        last = last or over
        for name, size in there["sizes"].items():
            if name.startswith("captures/"):  # One that was cut short on the volume never replaces a whole one.
                wanted = (last or name in finished) and here.get(name, -1) < size
            elif name.startswith("report/"):
                wanted = over
            else:
                wanted = not name.startswith((JOURNAL, *LABELS)) and (last or (changed and name == MANIFEST))
            if wanted:
                pod.get(f"run/{name}", inside(self._folder, name))
        if changed:
            _copy(self._snapshot, self._folder / JOURNAL)
        if last:
            self._last_pull.unlink()
        elif now != before:
            write_whole(self._last_pull, json.dumps(now).encode(), OWNER_ONLY)


def _copy(source: Path, target: Path) -> None:
    """In one transaction, so that a command that has `target` open sees the old journal or the new."""
    target.touch(OWNER_ONLY)
    with closing(Journal(source)) as journal:
        journal.copy_to(target)
