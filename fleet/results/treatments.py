"""Whether each activity took effect, from the carts, lists and histories that the site showed before and after."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fleet.page import Outcome
from fleet.sites import Activity, Site
from fleet.store.run import Run

_TASKS = """
    SELECT day, step, puppet, action, args, outcome, reason, flags, json_extract(steps.facts, '$.check') AS moment
    FROM steps JOIN tasks ON step = id JOIN results USING (step, puppet) WHERE day > 0 AND observation IS NULL
    ORDER BY seq, puppet
"""
_PLANNED_CHECKS = """
    SELECT DISTINCT action FROM steps JOIN tasks ON step = id WHERE json_extract(steps.facts, '$.check') = 'after'
"""


class Treatment(NamedTuple):
    day: int
    puppet: str
    action: str
    item: str
    result: str


def treatments(run: Run, site: Site) -> Iterator[Treatment]:
    """One row for each page of a treatment that was opened or watched, and for each add."""
    rows = run.journal.rows(_TASKS)
    held: dict[tuple[int, str, str, str], Counter[str]] = {}
    for row in rows:
        if not row["moment"] or not Outcome(row["outcome"]).usable or "unconfirmed" in row["flags"].split(","):
            continue
        counts = held[row["day"], row["puppet"], row["action"], row["moment"]] = Counter()
        for item, fields in run.journal.rows(
            "SELECT item, fields FROM items WHERE step = ? AND puppet = ? AND rank NOT NULL", row["step"], row["puppet"]
        ):
            counts[item] += json.loads(fields).get("quantity") or 1
    # A study with no arm that only browses never looks at the history.
    planned = {action for (action,) in run.journal.rows(_PLANNED_CHECKS)}
    checked = {each.action or "open_item": each for each in site.activities.values() if each.check in planned}
    for row in rows:
        args = json.loads(row["args"])
        if item := args.get("item") or args.get("video"):
            result = by_outcome(Outcome(row["outcome"]), row["reason"], row["flags"].split(","))
            if activity := checked.get(row["action"]):
                seen = (held.get((row["day"], row["puppet"], activity.check or "", m)) for m in ("before", "after"))
                before, after = (None if counts is None else counts[item] for counts in seen)
                result = confirm(activity, before, after) if activity.action else confirm_view(result, before, after)
            yield Treatment(row["day"], row["puppet"], row["action"], item, result)


def confirm_view(opened: str, before: int | None, after: int | None) -> str:
    """A history holds an item once, so from the second day on it can only bear out what `by_outcome` found."""
    if after == 0:
        return "not_applied"
    if after is None:
        return "not_applied" if opened == "not_applied" else "unconfirmed"
    return "applied" if before == 0 else opened


def confirm(activity: Activity, before: int | None, after: int | None) -> str:
    """From the quantities held, None where the page was not seen. What the click seemed to do counts for nothing."""
    if after == 0:
        return "not_applied"
    if before is None or after is None:
        return "unconfirmed"
    if before and not activity.repeatable:
        return "already_listed"
    return "applied" if after > before else "not_applied"


def by_outcome(outcome: Outcome, reason: str | None, flags: Collection[str]) -> str:
    """For an action that leaves nothing to count, such as opening a page or watching a video."""
    if outcome.usable:
        return "unconfirmed" if "incomplete" in flags or "unconfirmed" in flags else "applied"
    unsure = outcome in (Outcome.FAILED, Outcome.UNKNOWN_LAYOUT) or reason in ("unknown_if_sent", "interrupted")
    return "unconfirmed" if unsure else "not_applied"
