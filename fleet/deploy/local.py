"""A run as plain processes of this machine."""

import shutil
from collections.abc import Mapping

import psutil

from fleet import toolchain
from fleet.deploy.base import Deployment, Options, Say
from fleet.deploy.profiles import LocalProfiles, Profiles
from fleet.deploy.started import VARIABLE
from fleet.engines import context
from fleet.engines.local import LocalEngine
from fleet.engines.processes import Process, stop
from fleet.store.manifest import Manifest
from fleet.store.private import API_KEY


class LocalDeployment(Deployment):
    in_containers = False

    @staticmethod
    def memory_bytes(options: Options, live: bool) -> int:
        return int(psutil.virtual_memory().total)

    def log(self, lines: int = 40) -> str:
        return self._supervisor.log(lines)

    def profiles(self, manifest: Manifest, say: Say) -> Profiles:
        return LocalProfiles(manifest, self.state, say)

    def _start(
        self, manifest: Manifest, ports: Mapping[str, int], options: Options, api_key: str | None, say: Say
    ) -> None:
        for name in ("firefox", "geckodriver"):  # So that the user sees a failed download, and not thirteen puppets.
            toolchain.program(name)
        if not self.running():
            # Puppets are restarted for weeks, and must not meet code that was edited or upgraded meanwhile.
            code, listen = context.copy_packages(self.state / "code"), f"127.0.0.1:{ports['supervisor']}"
            variables = {"FLEET_LISTEN": listen, API_KEY: api_key or "", VARIABLE: self.record.text()}
            self._supervisor.start("fleet.supervisor", [self.folder, self.state], environment=variables, code=code)
        if manifest.experiment.alerts.webhook or manifest.experiment.alerts.email:
            say("The local engine starts no Prometheus, so no alert will be sent. Watch `fleet status`.")

    def _down(self, purge: bool) -> None:
        stop([self._supervisor])
        LocalEngine(self.folder, self.state.resolve()).stop_all()
        for folder in (self.state / "pairs", self.state / "stand-in"):
            if purge and folder.exists():
                shutil.rmtree(folder)

    def _listening(self) -> set[str]:
        return {"supervisor"} if self._supervisor.alive() else set()

    @property
    def _supervisor(self) -> Process:
        return Process(self.state / "supervisor")
