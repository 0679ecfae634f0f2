"""One study, one fleet: the refusals that keep a second fleet off a study's accounts, and a copy off its profiles."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from filelock import FileLock

from fleet.deploy import deployments, started
from fleet.deploy.archive import Position
from fleet.deploy.started import Started
from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.home import state_folder
from fleet.store.private import Private, private_folder
from fleet.store.run import Run


@contextmanager
def deciding() -> Iterator[None]:
    """Held from the checks until the run is recorded, so that two commands at once cannot both pass."""
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(state_folder() / "starting.lock", mode=0o600):
        yield


def check_has_profiles(record: Started) -> None:
    if moved := record.moved:
        raise UserError(
            f"{record.folder}: does not go on here, as {moved}. To bring the study back, stop it wherever it runs"
            f" and `fleet restore FILE --run {record.folder}`"
        )
    if record.purged:
        raise UserError(
            f"{record.folder}: its profiles and ledgers were purged, so it cannot go on. `fleet restore` brings it back"
            " from a backup, and `--run` with a new folder starts another run"
        )


def check_resumable(run: Run) -> None:
    """A run folder may be moved while its fleet is down. A copy takes over only if it lacks nothing."""
    manifest, state = run.manifest, private_folder(run.manifest.id).resolve()
    record = Started.load(state)
    for other in deployments.alive():
        if other.id == manifest.id and (other.folder != run.folder or other.state != state or record is None):
            raise UserError(
                f"{run.folder}: this run is up already, with the run folder {other.folder} and the state folder"
                f" {other.state}. `fleet down {other.id}` stops it"
            )
    if record is None or run.finished:
        return
    check_has_profiles(record)
    if record.folder == run.folder:
        return
    if deployments.deployment(record).running():
        raise UserError(f"{run.folder}: is a copy of the run under way in {record.folder}")
    if started.holds(record.folder, record.id):
        with Run(record.folder) as original:
            if Position.of(run.journal).behind(Position.of(original.journal)):
                raise UserError(f"{run.folder}: is an older copy of the run in {record.folder}; resume that one")


def check_no_rival(experiment: Experiment, accounts: Mapping[str, Mapping[str, str]], own: str | None = None) -> None:
    """For a live run. A new one gives way to any unfinished run; one that is resumed (`own`), to those that are up."""
    others = deployments.alive() + ([] if own else [each for each in started.recorded() if not each.purged])
    for other in others:
        if other.id != own and (shared := _shared(experiment, accounts, other)):
            advice = f"`fleet down {other.id}` stops that run"
            if not own:
                advice = f"`--run {other.folder}` goes on with it, and `fleet down {other.id} --purge` gives it up"
            raise UserError(f"{experiment.name}: the unfinished live run in {other.folder} {shared}. {advice}")


def _shared(experiment: Experiment, accounts: Mapping[str, Mapping[str, str]], other: Started) -> str | None:
    if not started.holds(other.folder, other.id):
        return None
    with Run(other.folder) as run:
        if run.manifest.simulated or run.finished or run.experiment.site_name != experiment.site_name:
            return None
        if (run.experiment.name, run.experiment.site) == (experiment.name, experiment.site):
            return "has the same name and site (another study needs another `name`)"
    with suppress(UserError):
        theirs = {account["email"].lower() for account in Private.load(other.state).accounts.values()}
        if both := sorted(theirs & {account["email"].lower() for account in accounts.values()}):
            return f"uses the account {both[0]}"
    return None
