"""A run in containers of this machine."""

import contextlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from docker import APIClient
from docker.errors import DockerException, NotFound

from fleet.deploy import grafana
from fleet.deploy.base import SERVICES, Deployment, Options, Say, user_files
from fleet.deploy.compose import Project
from fleet.deploy.profiles import DockerProfiles, Profiles
from fleet.engines import context, daemon, image, networks
from fleet.engines.docker import stop_roles
from fleet.store.manifest import Manifest


class DockerDeployment(Deployment):
    @staticmethod
    def memory_bytes(options: Options, live: bool) -> int:
        """Under Docker Desktop it is that of its virtual machine."""
        return int(daemon.connect().info()["MemTotal"])

    def log(self, lines: int = 40) -> str:
        logs = (self._api.logs(container["Id"], tail=lines) for container in self._containers("supervisor"))
        return b"".join(logs).decode(errors="replace")

    def profiles(self, manifest: Manifest, say: Say) -> Profiles:
        return DockerProfiles(manifest, self.state, say)

    def _start(
        self, manifest: Manifest, ports: Mapping[str, int], options: Options, api_key: str | None, say: Say
    ) -> None:
        """Grafana comes last, as the run can do without it."""
        api = daemon.connect(timeout_s=1800)
        project = Project(api, self.record, manifest, ports)
        missing = set(SERVICES) - self._listening()
        self._remove([each for each in self._containers() if each["Labels"][daemon.ROLE] in missing])
        if needed := sorted(missing - {"grafana"}):
            tag = image.ensure_image(api, say)
            networks.ensure_shared(api, self.id, self.state, not manifest.simulated)
            project.write(user_files(manifest), image.shared_mounts(api, tag))
            project.start(needed, tag)
            if not daemon.security_options(api):
                say("This Docker is a snap, so the containers run without no-new-privileges.")
        if api_key:
            self._hand_over(api_key)
        if "grafana" in missing:
            try:
                grafana.fetch(api, say)
                project.start(["grafana"])
            except (OSError, DockerException) as error:
                say(f"The run goes on without Grafana: {' '.join(str(error).split())[-300:]}")

    def _hand_over(self, api_key: str) -> None:
        """Into the supervisor's volume in memory. A container's variables would be stored by Docker."""
        archive = context.archive({"api-key": api_key.encode()}, owner=daemon.own_user(self._api))
        for container in self._containers("supervisor"):
            with contextlib.suppress(NotFound):  # One of an earlier release has no such volume, but has its key.
                self._api.put_archive(container["Id"], "/run/memory", archive)

    def _down(self, purge: bool) -> None:
        api, ours = self._api, {"label": f"{daemon.RUN}={self.id}"}
        first = ["supervisor", "puppet", "sidecar"]  # The supervisor would start the others again.
        roles = {container["Labels"][daemon.ROLE] for container in self._containers()}
        stop_roles(api, self.id, [*first, *roles.difference(first)])
        self._remove(self._containers())
        # The control network holds the run's claim to its addresses, so it goes last.
        control = networks.name(self.id, "control")
        for network in sorted(api.networks(filters=ours), key=lambda network: network["Name"] == control):
            with daemon.unless_gone_or_busy():
                api.remove_network(network["Id"])
        if purge:
            for volume in api.volumes(ours)["Volumes"] or []:
                api.remove_volume(volume["Name"])

    def _listening(self) -> set[str]:
        return {each["Labels"][daemon.ROLE] for each in self._containers() if each["State"] in ("running", "paused")}

    @cached_property
    def _api(self) -> APIClient:
        return daemon.connect()

    def _containers(self, role: str | None = None) -> list[dict[str, Any]]:
        labels = [f"{daemon.RUN}={self.id}", f"{daemon.ROLE}={role}" if role else daemon.ROLE]
        return list(self._api.containers(all=True, filters={"label": labels}))

    def _remove(self, containers: list[dict[str, Any]]) -> None:
        def remove(container: Mapping[str, Any]) -> None:
            with daemon.unless_gone_or_busy():
                self._api.remove_container(container["Id"], force=True)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(remove, containers))
