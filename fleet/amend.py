"""Changing the experiment of a run under way, on the record."""

import json
import time
from collections.abc import Iterator, Mapping
from typing import Any

from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.launch import as_run, mode_of
from fleet.plan.build import compile_plan
from fleet.plan.steps import Plan
from fleet.sites import find_site
from fleet.store.journal import Event
from fleet.store.manifest import Amendment, experiment_hash
from fleet.store.private import Private, private_folder, redacted
from fleet.store.run import Run

# The puppets were drawn and their profiles made from these.
_FIXED = ("name", "seed", "replicates", "puppets", "factors", "controls", "timezone", "rehearsal.speedup")


def changes(run: Run, written: Experiment) -> dict[str, tuple[Any, Any]]:
    """The keys in which the experiment as now written differs from the run's, with both values."""
    if experiment_hash(written) == run.manifest.experiment_sha256:
        return {}
    stored = run.experiment.model_copy(update={"alerts": redacted(run.experiment.alerts)})
    before, after = (
        dict(_flat(experiment.model_dump(mode="json", exclude={"files"})))
        for experiment in (stored, as_run(written, mode_of(run.manifest)))
    )
    return {key: (before.get(key), after.get(key)) for key in before | after if before.get(key) != after.get(key)}


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def check_unchanged(run: Run, written: Experiment) -> None:
    if changed := changes(run, written):
        raise UserError(
            f"{run.folder}: the experiment has changed since this run began: {', '.join(changed)}."
            " Undo the change, or record it with `fleet up --amend REASON`"
        )


def amended_plan(run: Run, written: Experiment) -> tuple[Experiment, Plan]:
    """Raises UserError unless the change leaves the puppets, and the steps already begun, as they are."""
    manifest = run.manifest
    experiment = as_run(written, mode_of(manifest))
    plan = compile_plan(experiment, find_site(experiment.site), manifest.speedup, manifest.waves)
    fixed = [key for key in changes(run, written) if any(f"{key}.".startswith(f"{name}.") for name in _FIXED)]
    if fixed or plan.puppets != manifest.puppets or experiment.site_name != run.experiment.site_name:
        raise UserError(f"{run.folder}: {', '.join(fixed) or 'site'}: cannot be amended, as the puppets rest on it")
    return experiment, plan


def amend(run: Run, written: Experiment, reason: str) -> None:
    """The steps not yet begun are planned anew, and the Firefox that now runs becomes the run's."""
    experiment, plan = amended_plan(run, written)
    changed, manifest, journal = changes(run, written), run.manifest, run.journal
    with run.claimed():
        begun = [step.id for step in journal.steps()[: journal.begun()]]
        ids = [step.id for step in plan.steps]
        if begun and begun[-1] not in ids:
            raise UserError(f"{run.folder}: the amended plan has no step {begun[-1]}, which is where the run stands")
        ahead = plan.steps[ids.index(begun[-1]) + 1 :] if begun else plan.steps
        detail = f"{reason}; changed: {json.dumps(changed, ensure_ascii=False)[:2000]}"
        with journal.transaction():
            journal.replace_steps([step for step in ahead if step.id not in set(begun)], start=len(begun))
            journal.add_events(time.time(), [Event("amendment", detail)])
            journal.set_note("new_firefox_accepted", True)
        state = private_folder(manifest.id)
        Private.load(state).model_copy(update={"alerts": written.alerts}).save(state)
        run.update_manifest(
            experiment=experiment,
            experiment_sha256=experiment_hash(written),
            days=plan.days,
            gap_s=plan.gap_s,
            amendments=(*manifest.amendments, Amendment(time=time.time(), reason=reason, changes=changed)),
        )
