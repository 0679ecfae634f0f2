"""Confirms paths, clicks, accounts and watch times from the site's log alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fleet.base.task import Task
from fleet.plan.steps import Plan, Puppet

SHORT_S = 0.05
LONG_S = 1.0
"""A player is paused from a script, which a busy machine runs late."""
MIX_SHARE = 0.04
"""In a Mix the end of a video would open the next, so this much of it may be left unplayed."""
SPOILING_FAULTS = ("stall", "cut_off", "no_play", "stats_fail", "layout", "sign_out")


@dataclass(slots=True)
class View:
    """A playable video that was opened, with all that was reported of it until the next."""

    entry: Mapping[str, Any]
    spoilt: bool
    played: dict[int, float]


def _views(requests: Sequence[Mapping[str, Any]]) -> list[View]:
    views: list[View] = []
    by_playback: dict[tuple[str, int], View] = {}
    for request in requests:
        entry = request["entry"]
        if "playback" not in entry:
            continue
        key = entry["visitor"], entry["playback"]
        if entry["action"] == "watch" and entry["status"] == "ok":
            if not (entry["again"] and views):
                views.append(View(entry, request["fault"] in SPOILING_FAULTS, {}))
            by_playback[key] = views[-1]
        elif entry["action"] == "watchtime" and key in by_playback:
            played = by_playback[key].played
            played[entry["playback"]] = max(played.get(entry["playback"], 0.0), entry["played_s"])
    return views


def planned_seconds(watch: Mapping[str, Any], length_s: float) -> float:
    wanted = watch["seconds"] if watch["share"] is None else watch["share"] * length_s
    return float(min(wanted, length_s, watch["cap_s"]))


def _is_for(task: Task, view: View) -> bool:
    if "video" in task.args:
        return bool(view.entry["video"] == task.args["video"])
    return view.entry["rank"] is not None and view.entry["depth"] == task.args["depth"]


def _departures(task: Task, puppet: Puppet, entry: Mapping[str, Any]) -> Iterator[str]:
    settings = puppet.settings
    if entry["signed_in"] != settings.signed_in:
        yield "was signed in" if entry["signed_in"] else "was signed out"
    if task.args.get("depth") == 1 and settings.account == "clear" and entry["history"]:
        yield f"had {entry['history']} videos in a history that should have been cleared"
    if "rank" not in task.args:
        return
    wanted = task.args["rank"]
    playable = set(range(1, min(entry["listed"], task.args["width"]) + 1)) - set(entry["unplayable"])
    if entry["listed"] < task.args["width"] and not entry.get("list_spoilt"):
        yield f"had loaded {entry['listed']} recommendations, not {task.args['width']}"
    if any(abs(rank - wanted) < abs(entry["rank"] - wanted) for rank in playable):
        yield f"opened rank {entry['rank']}, not {wanted}"
    # The page of a video that would not play has no link to the next candidate.
    if entry["via"] != settings.interaction and not (entry["follow"] and entry["via"] == "get"):
        yield f"came by {entry['via']}, not by {settings.interaction}"


def check_watches(requests: Mapping[str, Sequence[Mapping[str, Any]]], plan: Plan) -> dict[str, Any]:
    """`requests` holds each puppet's lines of the log, in order. Tasks that never reached the site are `unseen`."""
    counts = dict.fromkeys(("watches", "unseen", "ranks", "passed_over", "clicks", "adverts", "spoilt"), 0)
    problems: list[str] = []
    errors: list[float] = []
    for puppet in plan.puppets:
        views = _views(requests.get(puppet.name, ()))
        for step, task in plan.tasks():
            if task.puppet != puppet.name or task.action not in ("train", "node"):
                continue
            view = next((view for view in views if _is_for(task, view)), None)
            if view is None:
                counts["unseen"] += 1
                continue
            views.remove(view)
            entry = view.entry
            counts["watches"] += 1
            counts["ranks"] += "rank" in task.args
            counts["passed_over"] += entry["rank"] != task.args.get("rank", entry["rank"])
            counts["clicks"] += entry["via"] == "click"
            counts["adverts"] += entry["advert"]
            counts["spoilt"] += view.spoilt
            if view.spoilt:
                continue
            problems += [f"{puppet.name}, {step.id}: {what}" for what in _departures(task, puppet, entry)]
            played, planned = sum(view.played.values()), planned_seconds(task.args["watch"], entry["length_s"])
            errors.append(abs(played - planned))
            short_s = SHORT_S + (MIX_SHARE * entry["length_s"] if entry.get("mix") else 0)
            if not -short_s <= played - planned <= LONG_S:
                problems.append(f"{puppet.name}, {step.id}: played {played:.2f} s, not {planned:.2f} s")
        problems += [f"{puppet.name}: opened {view.entry['video']} by {view.entry['via']}, unplanned" for view in views]
    return {**counts, "largest_error_s": round(max(errors), 3) if errors else None, "problems": problems}
