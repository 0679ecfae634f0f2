import json
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from fleet.deploy import down
from fleet.deploy.backup import backup
from fleet.deploy.deployments import deployment
from fleet.deploy.restore import restore
from fleet.deploy.started import Started
from fleet.engines import daemon
from fleet.engines.processes import under
from fleet.errors import UserError
from fleet.store.run import Run, read_manifest


@pytest.fixture
def file(study, tmp_path):
    study.take_steps(4)
    backup(study.folder, tmp_path / "backup.zip", False, print)
    return tmp_path / "backup.zip"


def put_back(file, folder, through=None, yes=False):
    restore(file, folder, through, yes, print)
    with Run(folder) as run:
        rows = run.journal.rows("SELECT DISTINCT step FROM results WHERE reason = 'after_backup'")
        return {step for (step,) in rows}, run.plan.steps[run.journal.ended()]


@pytest.mark.slow
def test_a_backup_and_what_comes_of_it_are_private(study, file, machine, tmp_path):
    assert study.folder.stat().st_mode & 0o77 == study.state.parent.stat().st_mode & 0o77 == 0
    study.folder = study.folder.rename(tmp_path / "gone").with_name("restored")
    machine("second")
    put_back(file, study.folder, "none")
    assert (study.state / "pairs/p02/puppet/profile/history").read_text() == "4"
    made = [file, study.folder, study.state, *study.folder.rglob("*.*"), *study.state.rglob("*.*")]
    assert not [path for path in made if path.stat().st_mode & 0o77 and path.suffix != ".lock"]


@pytest.mark.slow
def test_steps_that_a_lost_original_may_have_taken_are_not_taken_again(study, file, machine, tmp_path):
    shutil.rmtree(study.folder.parent)
    machine("second")
    for through, message in ((None, "may have gone on since"), ("d9", "no step or day d9")):
        with pytest.raises(UserError, match=message):
            put_back(file, tmp_path / "new", through)
        assert not (tmp_path / "new").exists()
    missed, following = put_back(file, tmp_path / "new", "D02")
    with Run(tmp_path / "new") as run:
        assert missed == {step.id for step in run.plan.steps[4:] if step.day <= 2} and following.day == 3
        assert run.journal.note("not_before") > time.time() + run.manifest.gap_s - 600


@pytest.mark.slow
def test_a_run_that_has_gone_past_its_backup_keeps_its_data_and_takes_only_the_profiles(study, file, tmp_path):
    study.take_steps(3)
    with Run(study.folder, writable=True) as run:
        steps = run.plan.steps
        run.journal.add_attempt(steps[7].id, "p01", 1, 0)
        run.journal.notes.absent = {"p01": "profile_lost", "p02": "blocked"}
    with pytest.raises(UserError, match="has gone past this backup"):
        put_back(file, tmp_path / "new", "none")
    with pytest.raises(UserError, match="--yes"):
        put_back(file, study.folder)

    assert put_back(file, study.folder, yes=True) == ({steps[7].id}, steps[8])

    assert (study.state / "pairs/p01/sidecar/history").read_text() == "4"
    with Run(study.folder) as run:
        assert (run.journal.note("marks"), run.journal.note("absent")) == ({"p01": 4, "p02": 4}, {"p02": "blocked"})
    assert study.up() == 0


@pytest.mark.parametrize("stop", [False, True])
@pytest.mark.slow
def test_after_a_restore_the_study_goes_on_in_one_place_only(study, file, machine, tmp_path, stop):
    backup(study.folder, file, stop, print)
    machine("second")
    assert put_back(file, tmp_path / "new")[0] == set()
    assert study.up(tmp_path / "new") == 0
    study.take_steps(1, tmp_path / "new")
    machine("first")
    with pytest.raises(UserError, match="does not go on here"):
        study.up()
    with pytest.raises(UserError, match="stop that one"):
        down.stop(*down.named(str(study.folder)), purge=True)
    shutil.rmtree(tmp_path / "new")
    with pytest.raises(UserError, match="may have gone on since"):
        put_back(file, study.folder, yes=True)


def test_a_backup_replaces_nothing_that_is_worth_more(study, file):
    whole = file.read_bytes()
    for target, message in ((study.file, "not made by"), (study.folder / "b.zip", "out of the run folder")):
        with pytest.raises(UserError, match=message):
            backup(study.folder, target, False, print)
    shutil.rmtree(study.state / "pairs/p02/puppet")
    with pytest.raises(UserError, match="of p02 is gone"):
        backup(study.folder, file, False, print)
    assert file.read_bytes() == whole and not list(file.parent.glob(".backup*"))
    with Run(study.folder, writable=True) as run:
        run.update_manifest(engine="kubernetes")
    with pytest.raises(UserError, match="snapshot its volumes"):
        backup(study.folder, file, False, print)


@pytest.mark.slow
def test_a_harmed_backup_is_refused_before_anything_is_replaced(study, file):
    whole = file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        inside = archive.getinfo("run/journal.sqlite").header_offset + 200
    for harmed in (whole[:-100], whole[:inside] + bytes(50) + whole[inside + 50 :], b""):
        file.write_bytes(harmed)
        with pytest.raises(UserError, match="damaged"):
            put_back(file, study.folder, yes=True)
    assert study.up() == 0


SHOP = """
extends = "amazon"
factors = { activity = ["cart"], treatment = ["pro"] }
controls = {}
[rehearsal.short]
search = { days = 1, items_per_treatment = 1, sorts = ["featured"] }
queries = 2
"""
KILLED_WHILE_COPYING = """
import os, docker, psutil
from fleet.cli import main
psutil.Process.resume = docker.APIClient.unpause = lambda *_: os.kill(os.getpid(), 9)
main()
"""


def frozen(engine, run_id, states):
    if engine == "docker":
        return daemon.connect().containers(filters={"label": f"{daemon.RUN}={run_id}", "status": "paused"})
    members = [member for process in under(states) for member in process.members()]
    return [member for member in members if member.status() == psutil.STATUS_STOPPED]


@pytest.mark.browser
@pytest.mark.long
@pytest.mark.parametrize("engine", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_a_running_study_goes_on_from_its_backup_on_another_machine(engine, study_files, fleet, tmp_path, monkeypatch):
    def succeeds(*arguments):
        done = fleet(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    experiment, new = study_files(SHOP)
    old, file = tmp_path / "old", tmp_path / "the backup.zip"
    monkeypatch.setenv("AUDIT_FLEET_STATE", str(tmp_path / "old state"))
    succeeds("up", experiment, "--run", old, "--engine", engine, "--detach")
    run_id = read_manifest(old).id
    try:
        with Run(old) as run:
            while run.journal.ended() < 2:
                time.sleep(0.1)
            # Paused, so that the short study is not over before the second backup.
            succeeds("pause")
            killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_COPYING, "backup", old, file], check=False)
            assert killed.returncode == -signal.SIGKILL
            while frozen(engine, run_id, tmp_path / "old state"):
                time.sleep(0.1)
            succeeds("backup", old, file)
            assert "is still up" in fleet("restore", file, "--run", new).stderr
            first = run.journal.ended()
            succeeds("resume")
            succeeds("backup", old, file, "--stop")
            assert first <= run.journal.ended() < len(run.plan.steps)
    finally:
        deployment(Started(run_id, engine, tmp_path, tmp_path / "old state" / run_id)).down(purge=True)
    shutil.rmtree(old)
    shutil.rmtree(tmp_path / "old state")
    monkeypatch.setenv("AUDIT_FLEET_STATE", str(tmp_path / "new state"))

    succeeds("restore", file, "--run", new)
    succeeds("verify", new)
    succeeds("up", experiment, "--run", new)

    found = json.loads(succeeds("verify", new, "--json"))
    assert (found["missing"], found["repeated"]) == (0, 0)
    assert json.loads((new / "rehearsal/audit.json").read_text())["ok"]
    succeeds("down", new, "--purge")
