"""How far a run has come, from its journal, and that as Rich shows it."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from fleet.page import Outcome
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
    verdict: dict[str, Any] | None


def progress(run: Run) -> Progress:
    journal = run.journal
    counts = (
        "SELECT outcome, count(*) FROM results JOIN tasks USING (step, puppet) WHERE observation NOT NULL GROUP BY 1"
    )
    with journal.snapshot():
        return Progress(
            journal.value("SELECT count(*) FROM steps"),
            journal.ended(),
            journal.value("SELECT count(observation) FROM tasks"),
            Counter({Outcome(outcome): count for outcome, count in journal.rows(counts)}),
            _doing(run),
            journal.note("absent", {}),
            journal.note("verdict"),
        )


def _doing(run: Run) -> str:
    doing = run.journal.note("doing", {})
    match doing.get("state"):
        case _ if run.journal.note("verdict"):
            return "finished"
        case "stepping":
            return f"step {doing['step']}"
        case "waiting":
            until = datetime.fromtimestamp(doing["until"], run.experiment.zone)
            overdue = " (overdue)" if doing["until"] < time.time() - 60 else ""
            return f"{doing['step']} is due at {until:%a %H:%M:%S %Z}{overdue}"
        case "held" if doing.get("until"):
            return f"{doing['why']}; next try at {datetime.fromtimestamp(doing['until'], run.experiment.zone):%H:%M:%S}"
        case "held" | "finishing" | "failing":
            return str(doing["why"])
    return "starting the puppets"


def line(now: Progress) -> str:
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in now.outcomes.most_common()) or "none"
    return f"[{now.steps_ended}/{now.steps}] {now.doing} | pages of {now.planned}: {outcomes}"


def panel(now: Progress) -> RenderableType:
    bars = Table.grid(padding=(0, 1))
    for name, done, total in (("steps", now.steps_ended, now.steps), ("pages", now.outcomes.total(), now.planned)):
        bars.add_row(name, ProgressBar(total=total, completed=done, width=40), f"{done:,} of {total:,}")
    lost = [f"{count} {outcome}" for outcome, count in now.outcomes.most_common() if not outcome.usable]
    trouble = lost + [f"{name} is out: {reason}" for name, reason in now.absent.items()]
    return Group(bars, Text(now.doing), *([Text("; ".join(trouble), style="red")] if trouble else []))
