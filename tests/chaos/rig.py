"""A run in containers that a test starts, reaches into and removes."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

from fleet.deploy.deployments import deployment
from fleet.deploy.started import Started
from fleet.engines import daemon
from fleet.home import state_folder
from fleet.store.private import Private
from fleet.store.run import Run


class Rig:
    def __init__(self, folder, text, flags=()):
        folder.mkdir(parents=True)
        self.experiment, self.folder, self.flags = folder / "study.toml", folder / "run", flags
        self.experiment.write_text(text)
        self.api, self.state = daemon.connect(), state_folder()
        self.up()
        self.run = Run(self.folder)
        self.private = Private.load(self.state / self.run.manifest.id)

    def fleet(self, *args, cwd=None):
        env = os.environ | {"AUDIT_FLEET_GRAFANA_IMAGE": "none", "AUDIT_FLEET_STATE": str(self.state)}
        command = [sys.executable, "-m", "fleet", *args]
        done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, check=False, input="")
        return done.returncode, done.stdout + done.stderr

    def must(self, *args):
        code, output = self.fleet(*args)
        assert code == 0, output
        return output

    def up(self, *flags):
        self.must("up", self.experiment, "--run", self.folder, "--engine=docker", "--detach", *self.flags, *flags)

    def wait_for(self, condition, timeout_s=600):
        deadline = time.monotonic() + timeout_s
        while not (found := condition()):
            assert time.monotonic() < deadline, f"stuck: {self.doing}"
            time.sleep(0.1)
        return found

    @property
    def doing(self):
        return self.run.journal.note("doing", {})

    def move(self, name):
        """To another machine, as it were: a backup, restored into a new state folder once the volumes are gone."""
        place, labelled = self.experiment.parent, {"label": f"{daemon.RUN}={self.run.manifest.id}"}
        self.must("backup", self.folder, place / f"{name}.backup", "--stop")
        self.must("down", self.folder, "--purge", "--yes")
        assert not self.api.volumes(labelled)["Volumes"]
        self.folder, self.state = place / name, place / f"{name}-state"
        self.must("restore", place / f"{name}.backup", "--run", self.folder)
        self.up()
        self.run = Run(self.folder)

    def containers(self, role=None, puppet=None):
        """This run's running containers, and no others."""
        wanted = {daemon.RUN: self.run.manifest.id, daemon.ROLE: role, daemon.PUPPET: puppet}
        return self.api.containers(filters={"label": [f"{key}={value}" for key, value in wanted.items() if value]})

    def execute(self, container, *command):
        return self.api.exec_start(self.api.exec_create(container, list(command))).decode()


@contextmanager
def running(folder, text, flags=()):
    rig = Rig(folder, text, flags)
    try:
        yield rig
    finally:
        deployment(Started(rig.run.manifest.id, "docker", rig.run.folder, rig.state / rig.run.manifest.id)).down(True)
