"""One spare puppet tries each kind of step in the plan once."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from io import BytesIO
from pathlib import Path

from warcio.archiveiterator import WARCIterator

from fleet.agent.throwaway import SparePuppet, spare_puppet
from fleet.base.settings import Settings
from fleet.base.task import AGENT_ACTIONS, Task
from fleet.doctor.findings import OUTCOME_ADVICE, Finding, Level
from fleet.experiment.model import Experiment
from fleet.page import Outcome, Page
from fleet.plan.build import compile_plan
from fleet.plan.steps import Plan
from fleet.sites import Site, find_site
from fleet.wire.target import Target

CLOCK_S = 15
"""Half the life of a one-time code."""
CUT_OFF_S = 60
"""A site that takes a browser for a robot may stop its video by then."""
LONG_WATCH_S = 75
_OPEN_TO_ALL = ("search", "home", "open_item", "train", "node")
_WALLS = (Outcome.BLOCKED, Outcome.SIGNED_OUT, Outcome.CONSENT, Outcome.MISSED)


def try_steps(
    experiment: Experiment,
    settings: Settings,
    target: Target,
    account: Mapping[str, str],
    speedup: float,
    folder: Path,
) -> Iterator[Finding]:
    """The page and screenshot of whatever is not ok are left in `folder`."""
    site = find_site(experiment.site)
    plan = compile_plan(experiment, site, speedup)
    allowed = {*_OPEN_TO_ALL, *site.setup(settings)}
    allowed |= {task.action for _, task in plan.tasks() if account or not _signed_in(plan, task)}
    last_seen: list[str] = []
    offsets: list[float] = []
    refused: set[str] = set()
    watches: list[Page] = []
    stopped = None
    with spare_puppet(site, settings, target, account, experiment.hosts) as spare:
        for name, planned in _kinds(plan, site, settings):
            if planned.action not in allowed:
                yield _needs_account(name, site)
            elif stopped:
                yield Finding.of("skipped", name, f"not tried after {stopped}", "Mend that first.")
            elif (task := _filled(planned, last_seen)) is None:
                yield Finding.of("skipped", name, "there is no item or video to try", "Fill the experiment's lists.")
            else:
                if long := "watch" in task.args and _longest_s(watches, speedup) <= CUT_OFF_S:
                    task = _watching_long(task, speedup)
                page = _do(spare, site, task, allowed)
                watches += [page] if long else []
                refused.update(spare.ledger.refused_hosts)
                offsets += _clock_offsets(spare.warc)
                if task.action == "node" or (task.action == "search" and not last_seen):
                    last_seen = [item.id for shown in page.lists for item in shown.items if item.ranked]
                finding = _judge(name, task, page)
                yield finding if finding.level == "ok" else _with_evidence(finding, spare, folder)
                # Going on at a wall is how an address gets blocked for longer.
                stopped = f"{name} was {page.outcome}" if page.outcome in _WALLS else None
    if any(page.outcome.usable for page in watches):
        longest_s = _longest_s(watches, speedup)
        advice = f"The site may cut a video off at {CUT_OFF_S} s. Put a longer video first in the experiment's lists."
        level: Level = "ok" if longest_s > CUT_OFF_S else "warning"
        yield Finding.of(level, "long watch", f"a video played for {longest_s:.0f} s", advice)
    if refused:
        advice = "Adverts and trackers are refused on purpose. If a page or a sign-in needs one, add it to `hosts`."
        yield Finding.of("warning", "refused hosts", ", ".join(sorted(refused)), advice)
    if offsets and not target.stand_in:
        off = min(offsets, key=abs)  # A cached response is older than it looks.
        advice = "Set this machine's clock, or one-time codes will be refused."
        yield Finding.of("ok" if abs(off) < CLOCK_S else "failed", "clock", f"{off:+.0f} s from the site's", advice)


def _watching_long(task: Task, speedup: float) -> Task:
    seconds = LONG_WATCH_S / speedup
    watch = {**task.args["watch"], "share": None, "seconds": seconds, "cap_s": seconds}
    return replace(task, args={**task.args, "watch": watch}, extra_s=seconds)


def _longest_s(watches: Sequence[Page], speedup: float) -> float:
    played = (page.facts.get("watched_s") or 0 for page in watches if page.outcome.usable)
    return float(max(played, default=0) * speedup)


def _signed_in(plan: Plan, task: Task) -> bool:
    return next(puppet for puppet in plan.puppets if puppet.name == task.puppet).settings.signed_in


def _kinds(plan: Plan, site: Site, settings: Settings) -> list[tuple[str, Task]]:
    """The first task of each kind. Those on an item come last, so that a search can supply one."""
    kinds: dict[str, Task] = {}
    # Set-up that only other arms have, such as a place of delivery, needs their settings.
    alike = (puppet.settings.model_copy(update={"account": settings.account}) for puppet in plan.puppets)
    foreign = {action for other in alike for action in site.setup(other)}.difference(site.setup(settings))
    for _, task in plan.tasks():
        variant = task.args.get("sort") or (task.args["interaction"] if task.follows else None)
        if task.action not in (*AGENT_ACTIONS, *foreign):
            kinds.setdefault(f"{task.action} ({variant})" if variant else task.action, task)
    return sorted(kinds.items(), key=lambda kind: "item" in kind[1].args)


def _needs_account(name: str, site: Site) -> Finding:
    how = "Name a spare one with --account" if site.signs_in_itself else "Only a person can sign in to this site"
    return Finding.of("skipped", name, "it needs an account", f"{how}; the study's own are never used here.")


def _filled(task: Task, last_seen: list[str]) -> Task | None:
    args = dict(task.args)
    if args.get("item") == "" and last_seen:
        args["item"] = last_seen[0]
    if task.follows:
        ranked = [[rank, item] for rank, item in enumerate(last_seen, 1)]
        args |= {"rank": 1, "candidates": ranked}
    lacking = any(not args.get(key, True) for key in ("item", "video", "candidates"))
    return None if lacking else replace(task, args=args)


def _do(spare: SparePuppet, site: Site, task: Task, allowed: Collection[str]) -> Page:
    """An activity is done as in a study: on the item's page, and judged by what the site then holds."""

    def do(one: Task) -> Page:
        page, error = spare.do(one), spare.report.error
        return replace(page, outcome=Outcome.FAILED, reason=error) if error and page.outcome.usable else page

    activity = next((each for each in site.activities.values() if (each.action or "open_item") == task.action), None)
    if activity is None or (activity.action is None and activity.check not in allowed):
        return do(task)
    checks = [Task(task.puppet, activity.check)] if activity.check else []
    for one in (replace(task, action="open_item"), *([task] if activity.action else []), *checks):
        if not (page := do(one)).outcome.usable:
            return page
    held = not checks or any(item.id == task.args["item"] for shown in page.lists for item in shown.items)
    return Page(Outcome.OK) if held else Page(Outcome.FAILED, f"{activity.check} does not show the item")


def _judge(name: str, task: Task, page: Page) -> Finding:
    said = f"{page.outcome}" + (f" ({page.reason})" if page.reason else "")
    if not page.outcome.usable:
        return Finding.of("failed", name, said, OUTCOME_ADVICE[page.outcome])
    if task.action == "search" and page.outcome is Outcome.EMPTY:
        return Finding.of("warning", name, said, OUTCOME_ADVICE[page.outcome])
    count = sum(item.ranked for shown in page.lists for item in shown.items)
    said = f"{count} items" if task.observation else "done"
    if page.flags:
        advice = "The site's page under docs/ says what each flag means."
        return Finding.of("warning", name, f"{said}, flagged {', '.join(page.flags)}", advice)
    return Finding.of("ok", name, said)


def _with_evidence(finding: Finding, spare: SparePuppet, folder: Path) -> Finding:
    stem = "".join(letter if letter.isalnum() else "_" for letter in finding.check).strip("_")
    files = {f"{stem}.html": b"".join(spare.evidence.pages()[-1:]), f"{stem}.jpg": spare.report.screenshot}
    kept = {name: content for name, content in files.items() if content}
    for name, content in kept.items():
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return finding.model_copy(update={"found": f"{finding.found}; saved {' and '.join(kept)}"}) if kept else finding


def _clock_offsets(warc: bytes) -> Iterator[float]:
    for record in WARCIterator(BytesIO(warc)):
        if record.rec_type == "response" and (theirs := parsedate_tz(record.http_headers.get_header("Date", ""))):
            yield datetime.fromisoformat(record.rec_headers["WARC-Date"]).timestamp() - mktime_tz(theirs)
