"""What can befall a study as a whole, each with what the runbook says to do. They take the rig and a puppet's name."""

import shutil

from fleet.engines import daemon
from fleet.store.run import Run


def second_fleet(rig, puppet):
    copy = rig.folder.with_name("copy")
    shutil.copytree(rig.folder, copy, ignore=shutil.ignore_patterns("*.tmp", ".*"))
    assert rig.fleet("up", rig.experiment, "--run", copy, "--engine=docker", "--detach")[0] == 2
    assert rig.fleet("down", rig.folder, "--purge")[0] == 2
    assert rig.containers("supervisor")


def spent_budget(rig, puppet):
    text, used = rig.experiment.read_text(), max(rig.run.journal.note("requests").values())
    rig.experiment.write_text(f"{text}\n[limits]\nrequests_per_puppet = {max(used, len(rig.run.plan.steps))}\n")
    rig.up("--amend", "a smaller budget")
    rig.wait_for(lambda: (rig.doing.get("why") or "").startswith("budget"))
    rig.experiment.write_text(text)
    rig.up("--amend", "the budget as before")


def lost_profile(rig, puppet):
    backup = rig.folder.with_name("daily.zip")
    rig.must("backup", rig.folder, backup)
    rig.must("down", rig.folder)
    labels = [f"{daemon.RUN}={rig.run.manifest.id}", f"{daemon.PUPPET}={puppet}"]
    for volume in rig.api.volumes({"label": labels})["Volumes"]:
        rig.api.remove_volume(volume["Name"])
    rig.up()
    rig.wait_for(lambda: rig.run.journal.note("absent", {}).get(puppet) == "profile_lost")
    rig.must("down", rig.folder)
    rig.must("restore", backup, "--run", rig.folder, "--yes")
    rig.up()


def lost_state_folder(rig, puppet):
    state = rig.state / rig.run.manifest.id
    aside = state.rename(rig.folder.with_name("state-aside"))
    rig.must("down", rig.folder)
    assert not rig.containers()
    shutil.rmtree(state, ignore_errors=True)
    aside.rename(state)
    rig.up()


def damaged_journal(rig, puppet):
    rig.must("down", rig.folder)
    rig.run.journal.close()
    with (rig.folder / "journal.sqlite").open("r+b") as journal:
        journal.seek(4096 * 3)
        journal.write(bytes(4096))
    assert rig.fleet("verify", rig.folder)[0] == 1
    rig.must("reparse", rig.folder)
    rig.up()
    rig.run = Run(rig.folder)


def new_machine(rig, puppet):
    rig.move("moved")


MISHAPS = (second_fleet, spent_budget, lost_profile, lost_state_folder, damaged_journal, new_machine)
