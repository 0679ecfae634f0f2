"""What the experiment's declared policies make of a step's results. Pure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fleet.experiment.model import Policy
from fleet.page import Outcome, Page
from fleet.plan.steps import Puppet, Step
from fleet.store.absence import DROPPED, WATCH_FAILED
from fleet.store.journal import Event

WATCHES_IN_A_ROW = 3
ACCOUNT_FAULTS = ("history_off", "account_on_hold")


@dataclass
class Ruling:
    """`absent` gives the reason for each puppet that takes no part until a person lets it back in."""

    absent: dict[str, str]
    events: list[Event] = field(default_factory=list)
    pause: str | None = None


def rule(
    policy: Policy,
    puppets: Sequence[Puppet],
    step: Step,
    pages: Mapping[str, Page],
    absent: Mapping[str, str],
    stragglers: Iterable[str] = (),
    broken: Mapping[str, str] | None = None,
) -> Ruling:
    """`broken` gives the reason for each puppet that could not even try its task."""
    ruling = Ruling(dict(absent))
    by_name = {puppet.name: puppet for puppet in puppets}
    dropping = []
    for name in sorted(stragglers):
        ruling.events.append(Event("straggler", f"policy: {policy.straggler}", name, step.id))
        dropping += [name] if policy.straggler == "drop_block" else []
    lost = dict(_lost(by_name, step, pages)) | dict(broken or {})
    for name, reason in sorted(lost.items()):
        ruling.absent[name] = reason
        applied = "wait" if step.day == 0 else policy.lost_puppet
        ruling.events.append(Event("lost_puppet", f"{reason}; policy: {applied}", name, step.id))
        dropping += [name] if applied == "drop_block" else []
    present = [puppet.name for puppet in puppets if puppet.wave == step.wave]
    blocked = sum(ruling.absent.get(name) == Outcome.BLOCKED for name in present)
    if Outcome.BLOCKED in lost.values() and blocked >= policy.pause_when_blocked * len(present):
        ruling.pause = f"{blocked} of {len(present)} puppets are blocked"
        ruling.events.append(Event("paused", ruling.pause, step=step.id))
    for block in sorted({by_name[name].block for name in dropping}):
        ruling.absent |= {puppet.name: DROPPED for puppet in puppets if puppet.block == block}
        ruling.events.append(Event(DROPPED, block, step=step.id))
    return ruling


def _lost(puppets: Mapping[str, Puppet], step: Step, pages: Mapping[str, Page]) -> Iterator[tuple[str, str]]:
    for name, page in pages.items():
        signed_out = page.outcome is Outcome.SIGNED_OUT and puppets[name].settings.signed_in
        if page.outcome is Outcome.BLOCKED or signed_out:
            yield name, page.reason if page.reason and page.reason in ACCOUNT_FAULTS else page.outcome.value
        elif step.day == 0 and not page.outcome.usable:
            yield name, "setup_failed"


def judge_watches(
    ruling: Ruling, policy: Policy, step: Step, pages: Mapping[str, Page], in_a_row: Mapping[str, int]
) -> dict[str, int]:
    """Pauses the fleet if most watches failed, or stops a puppet whose own keep failing. Gives the new `in_a_row`.

    No probe can tell whether videos play again, so that is left to a person.
    """
    watchers = [task.puppet for task in step.tasks if task.amount and task.puppet in pages]
    failed = [name for name in watchers if (pages[name].reason or "").startswith("watch_")]
    counts = {name: count for name, count in in_a_row.items() if name in failed or name not in watchers}
    if 2 * len(failed) > len(watchers):
        ruling.pause = f"{len(failed)} of {len(watchers)} watches failed ({pages[failed[0]].reason})"
        ruling.events.append(Event("paused", ruling.pause, step=step.id))
        return counts
    for name in failed:
        counts[name] = counts.get(name, 0) + 1
        if counts[name] >= WATCHES_IN_A_ROW:
            ruling.absent[name] = WATCH_FAILED
            ruling.events.append(Event("lost_puppet", f"{WATCH_FAILED}; policy: {policy.lost_puppet}", name, step.id))
    return counts


def awaited(policy: Policy, step: Step, wave: Sequence[str], absent: Mapping[str, str], started: bool) -> list[str]:
    """The absent puppets that the step waits for.

    A study does not start without all of its own, and its plan is not spent while most of the fleet is out.
    """
    members = [name for name in wave if absent.get(name) != DROPPED]
    out = [name for name in members if name in absent]
    shared = 2 * sum(absent[name] != Outcome.BLOCKED for name in out) > len(members)  # Blocks have their own share.
    if shared or out == members or (not started and step.day):
        return out
    if started and policy.lost_puppet != "wait":
        return []
    return [task.puppet for task in step.tasks if task.puppet in out]
