"""`fleet down`: finding a run by whatever is left of it, and stopping it."""

from collections.abc import Callable
from pathlib import Path

from fleet.deploy import deployments, started
from fleet.deploy.deployments import deployment
from fleet.deploy.started import Started
from fleet.errors import UserError
from fleet.home import state_folder
from fleet.store.private import private_folder
from fleet.store.run import MANIFEST, Run, read_manifest


def named(run: str) -> list[Started]:
    """By id or folder. A copy's folder does not name the original, whose profiles a purge would delete."""
    folder = Path(run).resolve()
    known = list({(each.id, each.state): each for each in (*started.recorded(), *deployments.alive())}.values())
    if found := [each for each in known if run == each.id or folder == each.folder]:
        # A folder's name may have been used before, for a run that was deleted.
        return [each for each in found if started.holds(folder, each.id)] or found
    run_id = read_manifest(folder).id if (folder / MANIFEST).exists() else run
    found = [each for each in known if each.id == run_id]
    if originals := [each.folder for each in found if started.holds(each.folder, run_id)]:
        raise UserError(f"{run}: is a copy of the run in {originals[0]}; name that one")
    if not found and deployments.labelled(run_id):
        return [Started(run_id, "docker", folder, private_folder(run_id))]
    if not found:
        raise UserError(f"{run}: no run with this folder or id was started by you on this machine")
    return found


def unfinished(record: Started) -> bool:
    """Whether a purge could cost a study. A run whose folder cannot be read may only have been moved."""
    if record.purged:
        return False
    try:
        with Run(record.folder) as run:
            return run.manifest.id != record.id or not run.finished
    except UserError:
        return True


def stop(record: Started, purge: bool = False) -> str:
    if successor := record.successor:
        raise UserError(
            f"{record.folder}: the run was restored into {successor.folder}, with its state in"
            f" {successor.state.parent}; stop that one. {record.state} is no longer needed"
        )
    deployment(record).down(purge)
    return f"{record.id} is stopped. Its data is in {record.folder}"


def stop_all(say: Callable[[str], None]) -> None:
    """Runs that were started with another AUDIT_FLEET_STATE are only named."""
    alive, failures = deployments.alive(), []
    elsewhere = [each for each in alive if each.state.parent != state_folder().resolve()]
    for record in {each.id: each for each in (*started.recorded(), *alive) if each not in elsewhere}.values():
        if record.successor:
            continue
        try:
            was_up = record in alive or deployment(record).deployed()
            # A cluster has no leftovers on this machine to clear away.
            said = stop(record) if was_up or not deployment(record).in_cluster else ""
        except OSError as error:
            failures.append(f"{record.id}: {error}")
            continue
        if was_up:
            say(said)
    if failures:
        raise UserError("\n".join(failures))
    for each in elsewhere:
        say(f"{each.id} is still up, as its state is in {each.state.parent}. `fleet down {each.id}` stops it.")
    if not elsewhere:
        say("None of your runs is running now.")
