"""`fleet restore`: a backup becomes the run, and no step that the original may have taken is taken again."""

import io
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from fleet.deploy import deployments, started
from fleet.deploy.archive import PROFILES, RUN, SECRETS, Archive, Header, Position, opened, unpack
from fleet.deploy.profiles import Owner
from fleet.deploy.started import MOVED, PURGED, SUCCESSOR, Started
from fleet.engines import layout
from fleet.engines.context import File
from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.page import Outcome, Page
from fleet.plan.steps import Step
from fleet.store.absence import LEDGER_LOST, PROFILE_LOST
from fleet.store.journal import Event
from fleet.store.private import Private, private_folder
from fleet.store.run import Run

AFTER_BACKUP = "after_backup"


@dataclass(frozen=True, slots=True)
class Original:
    """What this machine knows of the run since its backup. With `certain`, it has gone on nowhere else."""

    records: tuple[Started, ...]
    furthest: Position
    certain: bool


def restore(file: Path, folder: Path, skip_through: str | None, replace: bool, say: Callable[[str], None]) -> str:
    """Gives what was done, in words. If `folder` is the run's own, its data stay and only the profiles go back."""
    folder = folder.resolve()
    with opened(file) as archive:
        header = archive.header
        in_place = started.holds(folder, header.id)
        if not in_place and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder}: is not empty and is not this run; name a new folder")
        original = _original(file, header, folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
            source = folder if in_place else unpack(archive.files(RUN), Path(scratch, RUN))
            with Run(source, writable=True) as run, run.claimed():
                record = Started(header.id, run.manifest.engine, folder, private_folder(header.id).resolve())
                skipped = _to_skip(file, run, header, original, skip_through)
                level = original.certain and original.furthest == header.position
                _put_profiles(archive, run, record, replace or level, in_place, say)
                said = _enter(run, header, skipped, level)
            if not in_place:
                source.replace(folder)
    for other in original.records:
        if other.state != record.state:
            other.hand_on(record)
    record.save()
    for name in (MOVED, PURGED, SUCCESSOR):
        (record.state / name).unlink(missing_ok=True)
    with suppress(OSError):  # The backup may be on a disk that cannot be written to.
        write_whole(_receipt(file), record.text().encode(), mode=OWNER_ONLY)
    return said


def _receipt(file: Path) -> Path:
    """Says where the backup was last restored, as the study may have gone on there."""
    return file.with_name(f"{file.name}.restored")


def _original(file: Path, header: Header, folder: Path) -> Original:
    if any(each.id == header.id for each in deployments.alive()):
        raise UserError(f"{file}: its run is still up on this machine; `fleet down {header.id}` stops it")
    receipt = Started.parse(_receipt(file).read_text()) if _receipt(file).exists() else None
    states = {header.state, private_folder(header.id).resolve(), *([receipt.state] if receipt else [])}
    records = tuple(record for record in map(Started.load, states) if record and record.id == header.id)
    positions = {}
    for each in {folder, header.folder, *(record.folder for record in (*records, receipt) if record)}:
        if started.holds(each, header.id):
            with suppress(UserError), Run(each) as run:  # A damaged journal is one reason to restore.
                positions[each] = Position.of(run.journal)
    furthest = positions.get(folder, header.position)
    if furthest.behind(header.position):
        raise UserError(f"{folder}: is older than the backup; name a new folder")
    for each, position in positions.items():
        if furthest.behind(position):
            raise UserError(
                f"{file}: the run in {each} has gone past this backup. `--run {each}` keeps all that it has gathered,"
                " and takes only the profiles from the backup"
            )
    last_here = any(not record.moved and positions.get(record.folder) == furthest for record in records)
    handed_over = header.stopped and not receipt and furthest == header.position
    return Original(records, furthest, last_here or handed_over)


def _to_skip(file: Path, run: Run, header: Header, original: Original, through: str | None) -> Sequence[Step]:
    """The steps whose requests may have left without the restored ledgers knowing."""
    position = original.furthest
    ahead = run.journal.steps()[position.ended :]
    if not ahead:
        return ()
    if through is None and not original.certain:
        raise UserError(
            f"{file}: the study may have gone on since this backup of {_when(header)}, and its searches must not be"
            " sent twice. Make sure that it has stopped. Then name the last step or day that it may have begun, as in"
            f" `--skip-through {ahead[0].id}` (the next step) or `--skip-through {ahead[0].id.partition('-')[0]}`;"
            " those are recorded as missed. If it took no further step, say `--skip-through none`"
        )
    untouched = header.stopped and original.certain and position == header.position
    count = 1 if position.open_step and not untouched else 0
    if through is not None and (name := through.strip().lower()) != "none":
        named = [n for n, step in enumerate(run.journal.steps(), 1) if f"{step.id.lower()}-".startswith(f"{name}-")]
        if not named:
            raise UserError(f"--skip-through: the run has no step or day {through}; its next step is {ahead[0].id}")
        count = max(count, named[-1] - position.ended)
    return ahead[:count]


def _put_profiles(
    archive: Archive, run: Run, record: Started, replace: bool, in_place: bool, say: Callable[[str], None]
) -> None:
    deployment = deployments.deployment(record)
    profiles = deployment.profiles(run.manifest, say)
    if profiles.present() and not (replace or record.purged):
        raise UserError(
            f"{record.id}: this machine has profiles of the run that may be newer than the backup's. `fleet up` goes"
            " on with them; `--yes` replaces them all for good"
        )
    if not (in_place and (record.state / SECRETS).exists()):  # Those that are here may have been amended since.
        Private.model_validate_json(archive.zip.read(SECRETS)).save(record.state)
    # A real site forgets nothing when profiles go back, so neither does a stand-in whose log is kept.
    site = Owner("stand-in")
    kept: list[File] = []
    if in_place and site in profiles.present():
        profiles.read(site, lambda file: kept.append((file[0], file[1], io.BytesIO(file[2].read()))))
    # The run counts as purged from here on, so a restore that is cut short cannot be resumed, only repeated.
    deployment.down(purge=True)
    if subnet := archive.header.subnet:
        write_whole(record.state / layout.SUBNET, subnet.encode(), mode=OWNER_ONLY)
    for owner in profiles.owners:
        if owner == site and kept:
            profiles.write(owner, kept)
        elif any(archive.files(f"{PROFILES}/{owner.path}")):
            profiles.write(owner, archive.files(f"{PROFILES}/{owner.path}"))


def _enter(run: Run, header: Header, skipped: Sequence[Step], level: bool) -> str:
    journal, now = run.journal, time.time()
    said = f"from the backup of {_when(header)}"
    if forgotten := journal.ended() - header.position.ended:
        said += f"; steps taken since, which the profiles lack: {forgotten}"
    if skipped:
        span = " to ".join(dict.fromkeys((skipped[0].id, skipped[-1].id)))
        said += f"; steps that may have been taken, and count as missed: {len(skipped)} ({span})"
    absent = {name: why for name, why in journal.notes.absent.items() if why not in (PROFILE_LOST, LEDGER_LOST)}
    # A step that was cut short may have left a capture that the journal never entered.
    for path in [path for step in skipped[:1] for path in run.folder.glob(f"captures/*/{step.id}.warc.zst")]:
        path.replace(run.folder / f"unrecorded-{path.name}")
    with journal.transaction():
        for step in skipped:
            for task in step.tasks:
                journal.set_result(step.id, task.puppet, Page(Outcome.MISSED, AFTER_BACKUP), (), None, now)
        journal.add_events(now, [Event("restored", said)])
        journal.notes.marks = header.marks
        journal.notes.absent = absent
        if skipped or not level:  # The ledgers do not know when the original sent its last query.
            gaps = (step.gap_s for step in run.plan.steps[journal.ended() :] if step.after_gap)
            journal.notes.not_before = now + (next(gaps, None) or run.manifest.gap_s)
    return said


def _when(header: Header) -> str:
    return f"{datetime.fromtimestamp(header.taken, UTC):%Y-%m-%d %H:%M} UTC"
