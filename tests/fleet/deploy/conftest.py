"""Live runs that are made by the real commands, but whose fleet is never started."""

import pytest

from fleet.deploy.launch import Mode
from fleet.deploy.local import LocalDeployment
from fleet.deploy.up import up
from fleet.experiment.load import load_experiment
from fleet.page import Outcome, Page
from fleet.store.private import private_folder
from fleet.store.run import Run, read_manifest

STUDY = """
site = "amazon"
contact = "A test"
puppets = { account = "full", proxy = "home" }
replicates = 2
files = { accounts = "accounts.csv", proxies = "proxies.csv" }
search = { days = 3, queries = ["a", "b"] }
"""


class Study:
    def __init__(self, home):
        home.mkdir()
        self.file, self.folder = home / "study.toml", home / "run"
        self.file.write_text(STUDY)
        self.write("accounts.csv", "email,password\na@example.org,first-secret\nb@example.org,second-secret\n")
        self.write("proxies.csv", "group,url\nhome,http://u:third-secret@127.0.0.1:1\nhome,http://127.0.0.1:2\n")

    def write(self, name, text):
        self.file.with_name(name).write_text(text)

    def up(self, folder=None, amend=None):
        return up(load_experiment(self.file), Mode(live=True), folder or self.folder, "local", amend, detach=True)

    @property
    def state(self):
        return private_folder(read_manifest(self.folder).id)

    def take_steps(self, count, folder=None):
        """Leaves in the journal and the profiles what a fleet would."""
        with Run(folder or self.folder, writable=True) as run, run.journal.transaction():
            ended = run.journal.ended() + count
            for step in run.plan.steps[ended - count : ended]:
                for task in step.tasks:
                    run.journal.add_attempt(step.id, task.puppet, 1, 0)
                    run.journal.set_result(step.id, task.puppet, Page(Outcome.OK), (), None, 0)
            run.journal.set_note("marks", {"p01": ended, "p02": ended})
        for owner in ("p01/puppet/profile", "p01/sidecar", "p02/puppet/profile", "p02/sidecar"):
            (self.state / "pairs" / owner).mkdir(parents=True, exist_ok=True)
            (self.state / "pairs" / owner / "history").write_text(str(ended))


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Moves the test to a machine of that name, which has a state folder of its own and no Docker."""
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    return lambda name: monkeypatch.setenv("AUDIT_FLEET_STATE", str(tmp_path / f"state of {name}"))


@pytest.fixture
def new_study(tmp_path, monkeypatch, machine):
    machine("first")
    monkeypatch.setattr(LocalDeployment, "start", lambda *_: {})
    return lambda name: Study(tmp_path / name)


@pytest.fixture
def study(new_study):
    study = new_study("study")
    study.up()
    return study
