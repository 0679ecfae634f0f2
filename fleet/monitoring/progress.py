"""How far a run has come, from its journal, and that as Rich shows it."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from fleet.page import Outcome
from fleet.store import queries
from fleet.store.notes import Verdict
from fleet.store.run import Run


@dataclass(frozen=True, slots=True)
class Progress:
    """`planned` and `outcomes` count observations. `verdict` is set once the report is written."""

    steps: int
    steps_ended: int
    planned: int
    outcomes: Counter[Outcome]
    doing: str
    absent: dict[str, str]
    verdict: Verdict | None


def progress(run: Run) -> Progress:
    journal = run.journal
    with journal.snapshot():
        steps, pages = (queries.step_count(journal), journal.ended()), queries.page_outcomes(journal)
        return Progress(*steps, *pages, _doing(run), journal.notes.absent, journal.notes.verdict)


def _doing(run: Run) -> str:
    doing = run.journal.notes.doing
    until = datetime.fromtimestamp(doing.until or 0, run.experiment.zone)
    match doing.state:
        case _ if run.journal.notes.verdict:
            return "finished"
        case "starting":
            return "starting the puppets"
        case "stepping":
            return f"step {doing.step}"
        case "waiting":
            return f"{doing.step} is due at {until:%a %H:%M:%S %Z}" + " (overdue)" * (
                until.timestamp() < time.time() - 60
            )
    return f"{doing.why}; next try at {until:%H:%M:%S}" if doing.until else str(doing.why)


def line(now: Progress) -> str:
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in now.outcomes.most_common()) or "none"
    return f"[{now.steps_ended}/{now.steps}] {now.doing} | pages of {now.planned}: {outcomes}"


def panel(now: Progress) -> RenderableType:
    bars = Table.grid(padding=(0, 1))
    for name, done, total in (("steps", now.steps_ended, now.steps), ("pages", now.outcomes.total(), now.planned)):
        bars.add_row(name, ProgressBar(total=total, completed=done, width=40), f"{done:,} of {total:,}")
    lost = [f"{count} {outcome}" for outcome, count in now.outcomes.most_common() if outcome.lost]
    trouble = lost + [f"{name} is out: {reason}" for name, reason in now.absent.items()]
    return Group(bars, Text(now.doing), *([Text("; ".join(trouble), style="red")] if trouble else []))
