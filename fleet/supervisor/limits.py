"""The request budget and the end date. Sidecars enforce both; the supervisor starts no step that they would cut."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from fleet.plan.steps import Step
from fleet.store.run import Run
from fleet.wire.link import Ledger

EXTRA_DAYS = 7
AMEND = "`fleet up --amend REASON` goes on once you have"


def last_day(run: Run) -> date:
    manifest = run.manifest
    created = datetime.fromtimestamp(manifest.created, run.experiment.zone).date()
    return run.experiment.limits.end or created + timedelta(days=manifest.days * manifest.waves + EXTRA_DAYS)


def end_of(run: Run) -> float:
    return datetime.combine(last_day(run), time.max, run.experiment.zone).timestamp()


def holdup(run: Run, step: Step, now: float) -> str | None:
    """A puppet needs room for as many requests as the same action has ever taken."""
    if now + run.experiment.policy.step_s + max(task.extra_s for task in step.tasks) >= end_of(run):
        return f"end date: no request may leave after {last_day(run)}. {AMEND} set a later limits.end"
    budget = run.experiment.limits.requests_per_puppet
    used, most = run.journal.notes.requests, run.journal.notes.most_requests
    unknown = max(most.values(), default=1)
    if short := [t.puppet for t in step.tasks if used.get(t.puppet, 0) + most.get(t.action, unknown) > budget]:
        spent = (
            f"{short[0]} has made {used.get(short[0], 0):,} of its {budget:,} requests, and the next step may not fit"
        )
        return f"budget: {spent}. {AMEND} raised limits.requests_per_puppet"
    return None


def reached(run: Run, ledger: Ledger, now: float) -> bool:
    return ledger.requests >= run.experiment.limits.requests_per_puppet or now >= end_of(run)


def count(run: Run, step: Step, ledgers: Mapping[str, Ledger]) -> None:
    """Belongs in the transaction that ends the step or puts it off."""
    used, most = run.journal.notes.requests, run.journal.notes.most_requests
    for task in step.tasks:
        if task.puppet in ledgers and (total := ledgers[task.puppet].requests):
            most[task.action] = max(most.get(task.action, 1), total - used.get(task.puppet, total))
            used[task.puppet] = total
    run.journal.notes.requests, run.journal.notes.most_requests = used, most
