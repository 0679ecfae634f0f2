"""Reading and replacing what a run's puppets, sidecars and stand-in keep: profiles, ledgers and spools."""

import contextlib
import tarfile
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from docker.errors import NotFound
from docker.types import Mount

from fleet.deploy.archive import unpack
from fleet.engines import context, daemon, image, layout
from fleet.engines.context import File
from fleet.engines.local import loopback_subnet
from fleet.engines.processes import Process
from fleet.store.manifest import Manifest

# Each start writes these anew.
_PASSING = ("config.json", "*.log", "*.lock", "*.pids", "*-shm")


@dataclass(frozen=True, slots=True)
class Owner:
    """A program with a folder of its own. The stand-in belongs to no puppet."""

    role: str
    puppet: str | None = None

    @property
    def path(self) -> str:
        return f"pairs/{layout.safe_name(self.puppet)}/{self.role}" if self.puppet else self.role


class Profiles(ABC):
    """The folders of all of a run's owners, where its engine keeps them."""

    def __init__(self, manifest: Manifest, state: Path, say: Callable[[str], None]) -> None:
        self._manifest, self._state, self._say = manifest, state, say
        self.owners = [Owner(role, puppet.name) for puppet in manifest.puppets for role in ("puppet", "sidecar")]
        self.owners += [Owner("stand-in")] if manifest.simulated else []

    @abstractmethod
    def present(self) -> list[Owner]:
        """Those that have a folder on this machine."""

    @abstractmethod
    def read(self, owner: Owner, keep: Callable[[File], None]) -> None:
        """Hand each file to `keep`. A running owner is frozen meanwhile, so its open page is not disturbed."""

    @abstractmethod
    def write(self, owner: Owner, files: Iterable[File]) -> None:
        """For an owner that has no folder."""

    @abstractmethod
    def subnet(self) -> str | None:
        """The run's addresses, by which a stand-in's log tells the puppets apart."""


class LocalProfiles(Profiles):
    def present(self) -> list[Owner]:
        return [owner for owner in self.owners if (self._state / owner.path).is_dir()]

    def read(self, owner: Owner, keep: Callable[[File], None]) -> None:
        folder = self._state / owner.path
        with Process(folder).frozen():
            for path in sorted(folder.rglob("*")):
                name = path.relative_to(folder).as_posix()
                if path.is_file() and not path.is_symlink() and _lasting(name):
                    with path.open("rb") as content:
                        keep((name, path.stat().st_size, content))

    def write(self, owner: Owner, files: Iterable[File]) -> None:
        unpack(files, self._state / owner.path)

    def subnet(self) -> str:
        return str(loopback_subnet(self._state))


class DockerProfiles(Profiles):
    def __init__(self, manifest: Manifest, state: Path, say: Callable[[str], None]) -> None:
        super().__init__(manifest, state, say)
        self._api, self._image = daemon.connect(timeout_s=1800), manifest.versions.get("image")

    def present(self) -> list[Owner]:
        volumes = self._api.volumes({"label": f"{daemon.RUN}={self._manifest.id}"})["Volumes"] or []
        names = {volume["Name"] for volume in volumes}
        return [owner for owner in self.owners if self._name(owner) in names]

    def read(self, owner: Owner, keep: Callable[[File], None]) -> None:
        with tempfile.TemporaryFile(dir=self._state) as copy:
            with self._mounted(owner) as container, self._frozen(owner):
                try:
                    copy.writelines(self._api.get_archive(container, layout.FOLDER)[0])
                except NotFound:
                    return
            copy.seek(0)
            with tarfile.open(fileobj=copy) as tar:
                for entry in tar:
                    name = entry.name.partition("/")[2]
                    if entry.isfile() and _lasting(name) and (content := tar.extractfile(entry)):
                        keep((name, entry.size, content))

    def write(self, owner: Owner, files: Iterable[File]) -> None:
        top, user = PurePosixPath(layout.FOLDER), layout.FLEET_USER if owner.puppet else daemon.own_user(self._api)
        with tempfile.TemporaryFile(dir=self._state) as copy, self._mounted(owner) as container:
            context.pack(((f"{top.name}/{name}", size, content) for name, size, content in files), copy, user)
            self._api.put_archive(container, str(top.parent), copy)

    def subnet(self) -> str | None:
        path = self._state / layout.SUBNET
        return path.read_text() if path.exists() else None

    def _name(self, owner: Owner) -> str:
        return daemon.container_name(self._manifest.id, owner.role, owner.puppet)

    @contextlib.contextmanager
    def _mounted(self, owner: Owner) -> Iterator[str]:
        """Docker opens a volume only through a container. This one is never started."""
        if not (self._image and daemon.has_image(self._api, self._image)):
            self._image = image.ensure_image(self._api, self._say)
        labels = {daemon.RUN: self._manifest.id, daemon.ROLE: owner.role}
        labels |= {daemon.PUPPET: owner.puppet} if owner.puppet else {}
        volume = Mount(str(PurePosixPath(layout.FOLDER).parent), self._name(owner), labels=labels)
        host = self._api.create_host_config(mounts=[volume], network_mode="none")
        own = {daemon.RUN: self._manifest.id, daemon.ROLE: "backup"}
        container = self._api.create_container(self._image, ["true"], host_config=host, labels=own)["Id"]
        try:
            yield container
        finally:
            self._api.remove_container(container, force=True)

    @contextlib.contextmanager
    def _frozen(self, owner: Owner) -> Iterator[None]:
        try:
            with daemon.unless_gone_or_busy():
                self._api.pause(self._name(owner))
            yield
        finally:
            if self._api.containers(filters={"name": f"^/{self._name(owner)}$", "status": "paused"}):
                self._api.unpause(self._name(owner))


def _lasting(name: str) -> bool:
    return "/" in name or not any(PurePosixPath(name).match(pattern) for pattern in _PASSING)
