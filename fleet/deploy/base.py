"""What the commands ask of a run's services, whichever engine they run on."""

import contextlib
import json
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from fleet.deploy.profiles import Profiles
from fleet.deploy.started import PURGED, Started
from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.store.manifest import Manifest
from fleet.store.private import Private
from fleet.store.run import read_manifest

Say = Callable[[str], None]
Options = Mapping[str, str]
"""The options of `fleet up` for a cluster."""

SERVICES = ("supervisor", "prometheus", "alertmanager", "grafana")
PORTS = "ports.json"
GONE_FOR_S = 30


class Deployment(ABC):
    """One run's supervisor and monitoring. It is to the user's side what `Engine` is to the supervisor."""

    in_containers = True
    in_cluster = False

    def __init__(self, record: Started) -> None:
        self.record = record
        self.id, self.folder, self.state = record.id, record.folder, record.state

    @staticmethod
    @abstractmethod
    def memory_bytes(options: Options, live: bool) -> int:
        """The memory that puppets can have."""

    def start(self, options: Options, api_key: str | None, say: Say) -> dict[str, str]:
        """Build what is missing and start the supervisor, detached, unless it runs. Gives each service's address."""
        with self._starting() as ports:
            self.record.save()
            self._start(self._manifest_with_routes(), ports, options, api_key, say)
        return {"supervisor": f"http://127.0.0.1:{ports['supervisor']}"} | self.addresses()

    def running(self) -> bool:
        """Whether the supervisor lives. One that is about to be restarted does not."""
        return "supervisor" in self._listening()

    def deployed(self) -> bool:
        """Whether there is anything to take down. A cluster is not asked."""
        return self.running()

    def watch(self, say: Say) -> Iterator[None]:
        """Yields every second, and raises UserError once the supervisor has stopped for good."""
        seen_alive = time.monotonic()
        for alive in self._signs_of_life(say):
            yield
            if alive:
                seen_alive = time.monotonic()
            elif time.monotonic() - seen_alive > GONE_FOR_S:
                raise UserError(f"the supervisor has stopped; `fleet up` resumes the run.\n{self.log()}")
            time.sleep(1)

    @abstractmethod
    def log(self, lines: int = 40) -> str:
        """The end of the supervisor's."""

    def addresses(self) -> dict[str, str]:
        """Where the services that are running can be reached. Alertmanager answers only Prometheus."""
        ports, shown = json.loads((self.state / PORTS).read_text()), self._listening() - {"alertmanager"}
        return {service: f"http://127.0.0.1:{ports[service]}" for service in SERVICES if service in shown}

    def fetch(self) -> bool:
        """Bring the run folder up to date, if the run is written elsewhere. Gives whether it now is."""
        return True

    @abstractmethod
    def profiles(self, manifest: Manifest, say: Say) -> Profiles:
        """For a backup or a restore."""

    def down(self, purge: bool = False) -> None:
        """Stop everything. With `purge`, also delete profiles, spools and metrics; never the run folder."""
        self._down(purge)
        if purge and self.state.is_dir():
            (self.state / PURGED).touch(OWNER_ONLY)

    @abstractmethod
    def _start(
        self, manifest: Manifest, ports: Mapping[str, int], options: Options, api_key: str | None, say: Say
    ) -> None: ...

    @abstractmethod
    def _down(self, purge: bool) -> None: ...

    @abstractmethod
    def _listening(self) -> set[str]:
        """The services that hold their port of this machine."""

    def _signs_of_life(self, say: Say) -> Iterator[bool]:
        while True:
            yield self.running()

    def _manifest_with_routes(self) -> Manifest:
        """With the real alert addresses, for configuring the monitoring. It must not be stored."""
        manifest = read_manifest(self.folder)
        alerts = Private.load(self.state).routes(manifest.experiment)
        return manifest.model_copy(update={"experiment": manifest.experiment.model_copy(update={"alerts": alerts})})

    @contextlib.contextmanager
    def _starting(self) -> Iterator[dict[str, int]]:
        """Keeps other commands out, and gives the run's ports. They last, unless another program has taken one."""
        with FileLock(self.state / "deployment.lock"):
            path = self.state / PORTS
            ports: dict[str, int] = json.loads(path.read_text()) if path.exists() else {}
            for service in ports.keys() - self._listening():
                try:
                    socket.create_server(("127.0.0.1", ports[service])).close()
                except OSError:
                    del ports[service]
            with contextlib.ExitStack() as held:
                for service in set(SERVICES) - set(ports):
                    ports[service] = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            write_whole(path, json.dumps(ports).encode(), mode=OWNER_ONLY)
            yield ports


def user_files(manifest: Manifest, *others: str | None) -> list[Path]:
    """The files and folders of the user's that the supervisor reads."""
    named = (manifest.experiment.files.labels, manifest.experiment.analysis.vectors, *others)
    return [Path(name) for name in named if name and Path(name).is_absolute() and Path(name).exists()]
