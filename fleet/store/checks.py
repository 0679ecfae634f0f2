"""Whether a run's journal and captures are as they were written."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from fleet.files.whole import digest
from fleet.store import checksums
from fleet.store.captures import Capture, capture_paths, step_of
from fleet.store.checksums import CAPTURES, CHOICES, PLAN
from fleet.store.database import DAMAGED
from fleet.store.journal import Journal
from fleet.store.run import Run

_PRESENT = """
    SELECT puppet, 'task' FROM tasks WHERE step = ?1 UNION SELECT puppet, 'result' FROM results WHERE step = ?1
    UNION SELECT puppet, 'part' FROM items WHERE step = ?1 UNION SELECT puppet, 'part' FROM requests WHERE step = ?1
"""


@dataclass(slots=True)
class JournalFaults:
    """`file` are faults of the database or the plan, `results` those of one task, by (step, puppet)."""

    file: list[str] = field(default_factory=list)
    results: dict[tuple[str, str], str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.file or self.results)

    def words(self) -> list[str]:
        return [*self.file, *(f"the result of {step}/{name} {fault}" for (step, name), fault in self.results.items())]


def journal_faults(run: Run) -> JournalFaults:
    """Reads one step at a time, so that a supervisor does not wait long."""
    faults, journal = JournalFaults(), run.journal
    on_disk = capture_paths(run.folder)  # Listed first: what is written meanwhile is then not held against the journal.
    try:
        # Every item is read below, so a run under way is spared the long lock on their table.
        tables = journal.column("SELECT name FROM sqlite_master WHERE type = 'table'")
        for part in [""] if run.finished else [f"({name})" for name in tables if name != "items"]:
            if (found := journal.value(f"PRAGMA main.integrity_check{part}")) != "ok":
                faults.file.append(f"its file is damaged ({' '.join(found.split())[:200]})")
                return faults
        with journal.snapshot():
            steps = journal.rows("SELECT seq, id FROM steps ORDER BY seq")
            ended = journal.value("SELECT coalesce(max(seq) + 1, 0) FROM steps WHERE id IN (SELECT step FROM results)")
            gone = journal.rows(
                "SELECT DISTINCT step FROM checksums WHERE step NOT IN (SELECT id FROM steps UNION SELECT ?)", CAPTURES
            )
            entered = set(journal.column("SELECT path FROM captures"))
            named = set(journal.column("SELECT DISTINCT capture FROM results WHERE capture NOT NULL"))
            finished, sums = run.finished, checksums.stored(journal, CAPTURES)
            changed = [
                path for path in entered & sums.keys() if sums[path] != checksums.current(journal, CAPTURES, path)
            ]
            notes = journal.notes.unreadable()
        faults.file += [f"its entry for {path} was changed" for path in sorted(changed)]
        faults.file += [f"its note {key} cannot be read" for key in notes]
        faults.file += [f"the step {step} is missing from the plan" for (step,) in gone]
        if not gone and [seq for seq, _ in steps] != list(range(len(steps))):
            faults.file.append("a step is missing from the plan")
        captured = set(map(step_of, entered))
        for _, step in steps:
            with journal.snapshot():
                _check_step(journal, step, step in captured, faults)
        for table in ("choices", *["results", "requests", "items"] * bool(faults.results)):  # A row may have moved.
            if journal.rows(f"SELECT step, puppet FROM {table} EXCEPT SELECT step, puppet FROM tasks"):
                faults.file.append(f"it has {table} of a task that is not in the plan")
        # A capture is written just before its step is entered.
        under_way = () if finished else (None, *(step for seq, step in steps if seq == ended))
        stray = {path for path in on_disk if step_of(path) not in under_way}
        faults.file += [f"it lacks the capture {path}" for path in sorted((stray | named | sums.keys()) - entered)]
    except DAMAGED as error:
        faults.file.append(f"its file is damaged ({error})")
    return faults


def _check_step(journal: Journal, step: str, captured: bool, faults: JournalFaults) -> None:
    sums = checksums.stored(journal, step)
    for part, name in ((PLAN, "the plan"), (CHOICES, "a choice")):
        if part in sums and sums.pop(part) != checksums.current(journal, step, part):
            faults.file.append(f"{name} of the step {step} was changed")
    present = {(name, kind) for name, kind in journal.rows(_PRESENT, step)}
    ended = captured or any(kind == "result" for _, kind in present)
    for name in sorted({name for name, _ in present} | sums.keys()):
        if (name, "result") not in present:
            if ended or name in sums or (name, "part") in present:
                faults.results[step, name] = "is missing"
        elif (name, "task") not in present:
            faults.file.append(f"the task {step}/{name} is missing from the plan")
        elif name in sums:
            if sums[name] != checksums.current(journal, step, name):
                faults.results[step, name] = "was changed"
        elif (result := journal.result(step, name)) and not result.adds_up:
            faults.results[step, name] = "was changed"


def harmed_captures(run: Run) -> dict[str, str]:
    """What has happened to each capture that is not as the journal says."""
    with run.journal.snapshot():
        captures = run.journal.captures()
        named = run.journal.column(
            "SELECT capture FROM results WHERE capture NOT NULL EXCEPT SELECT path FROM captures"
        )
    with ThreadPoolExecutor() as pool:
        harms = zip(captures, pool.map(lambda capture: _harm(run.folder, capture), captures), strict=True)
        return {capture.path: harm for capture, harm in harms if harm} | dict.fromkeys(named, "not in the journal")


def _harm(folder: Path, capture: Capture) -> str | None:
    if not (file := folder / capture.path).is_file():
        return "missing"
    if file.stat().st_size < capture.bytes:
        return "cut short"
    return None if digest(file) == capture.sha256 else "changed"
