"""The reasons for which no step may start, each with what to do about it. Outages have a module of their own."""

import shutil
from collections.abc import Mapping

from fleet.plan.steps import Step
from fleet.store import queries
from fleet.store.absence import LEDGER_LOST, PROFILE_LOST, UNREACHABLE
from fleet.store.journal import Event
from fleet.store.run import Run
from fleet.supervisor import limits, policy


def holdup(run: Run, step: Step, starting: bool, versions: Mapping[str, Mapping[str, str]], now: float) -> str | None:
    """As "KIND: what and what to do". `versions` is what each running puppet has."""
    journal, experiment = run.journal, run.experiment
    if reason := journal.notes.paused:
        return f"paused: {reason}. `fleet resume` goes on"
    if shutil.disk_usage(run.folder).free < experiment.limits.min_free_disk_gb * 1e9:
        return f"disk: under {experiment.limits.min_free_disk_gb:g} GB free. The run goes on once there is room"
    if change := _changed_firefox(run, versions, now):
        return f"firefox: {change}. `fleet up --amend REASON` accepts it"
    if why := _absentees(run, step, starting):
        return why
    checks_accounts = starting and step.day and not experiment.policy.used_accounts
    if checks_accounts and (used := queries.used_accounts(journal)):
        advice = "Empty them and start anew, or declare policy.used_accounts = true with `fleet up --amend`"
        return f"used accounts: {', '.join(used)} start with a cart, list or history. {advice}"
    return limits.holdup(run, step, now)


def _absentees(run: Run, step: Step, starting: bool) -> str | None:
    absent = run.journal.notes.absent
    wave = [puppet.name for puppet in run.manifest.wave(step.wave)]
    names = policy.awaited(run.experiment.policy, step, wave, absent, started=not starting)
    if not names:
        return None
    listed, reasons = ", ".join(f"{name} ({absent[name]})" for name in names), {absent[name] for name in names}
    if reasons == {UNREACHABLE}:
        return f"puppets: {listed}. The run goes on once they can be started"
    if reasons <= {PROFILE_LOST, LEDGER_LOST}:
        return f"person: {listed}. `fleet restore` brings a study back from a backup"
    return f"person: {listed}. `fleet login PUPPET` steps in"


def _changed_firefox(run: Run, running: Mapping[str, Mapping[str, str]], now: float) -> str | None:
    for name, versions in running.items():
        first, found = run.manifest.versions.get("firefox"), versions.get("firefox")
        if found is None:
            continue  # A person has had its profile since it started.
        if run.journal.notes.new_firefox_accepted or first is None:
            run.update_manifest(versions=run.manifest.versions | dict(versions))
            changes = [] if first in (None, found) else [Event("firefox_changed", f"{first} -> {found}")]
            with run.journal.recording(now, *changes) as notes:
                notes.new_firefox_accepted = False
        elif found != first:
            return f"{name} has {found}, and the run began with {first}"
    return None
