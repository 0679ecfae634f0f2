"""From what a task left on a described site to its result. Pure."""

import re
from dataclasses import replace

from fleet.base.task import Task
from fleet.page import ALREADY_DONE, ItemList, Outcome, Page, list_flags, without_repeats
from fleet.sites.base import Evidence, Response
from fleet.sites.described.model import Description
from fleet.sites.described.parse import is_cut_off, parse, shows
from fleet.sites.described.picks import selector

_BY_STATUS = {401: Outcome.SIGNED_OUT, 403: Outcome.BLOCKED, 404: Outcome.UNAVAILABLE, 429: Outcome.SERVER_ERROR}


def read(site: Description, task: Task, evidence: Evidence) -> Page:
    bodies, visited = evidence.pages(), evidence.notes.get("visited", ())
    answers = list({r.url: r for r in evidence.responses if r.role or r.url in visited}.values())
    if not bodies:
        return _refusal(answers) or Page(Outcome.MISSED, "no_page")
    if task.action == "search":
        page = _search(site, task, bodies)
    elif shape := site.shape_read_by(task):
        page = parse(site, bodies[-1], [shape], shape.wanted(task))
    else:
        page = parse(site, bodies[-1], [])
    if (action := site.actions.get(task.action)) and (page.outcome.usable or page.reason == "no_items"):
        if not shows(bodies[-1], selector(action.check, task.args)):
            page = Page(Outcome.FAILED, "check_not_met")
        elif evidence.notes.get("already_done"):
            page = page.flagged(ALREADY_DONE)
    if page.outcome.value in site.signs:
        return page
    # Some sites say "nothing found" with a 404.
    if refusal := _refusal([r for r in answers if (r.status, page.outcome) != (404, Outcome.EMPTY)]):
        return refusal
    # The browser closes whatever a page leaves open, so only the response shows where it stopped.
    if task.observation and any(r.cut or (r.body.lstrip()[:1] == b"<" and is_cut_off(r.body)) for r in answers):
        return Page(Outcome.FAILED, "cut_off")
    return page if evidence.documents else page.flagged("from_traffic")


def _refusal(answers: list[Response]) -> Page | None:
    status = next((answer.status for answer in answers if answer.status >= 400), None)
    if status is None:
        return None
    return Page(_BY_STATUS.get(status, Outcome.SERVER_ERROR if status >= 500 else Outcome.FAILED), f"status_{status}")


def _search(site: Description, task: Task, bodies: tuple[bytes, ...]) -> Page:
    """The pages of a search as one list. Any that cannot be read spoils it."""
    top, pages = task.args["top"], []
    seen: set[str] = set()
    for body in bodies:
        page = parse(site, body, [site.results], top - len(seen), seen)
        if not page.outcome.usable:
            return page
        pages.append(page)
        seen |= {item.id for item in page.ranked}
    items = without_repeats(item for page in pages for shown in page.lists for item in shown.items)
    whole = replace(pages[0], lists=(ItemList(None, items),) if items else ()).flagged(*list_flags(items))
    whole = whole.with_unread(row for page in pages[1:] for row in page.facts.get("unread", ()))
    for fact, asked in (("query", task.args["query"]), ("sort", site.sorts[task.args["sort"]])):
        if any(page.facts[fact] is not None and page.facts[fact].casefold() != asked.casefold() for page in pages):
            return replace(whole, outcome=Outcome.WRONG_PAGE, reason=f"other_{fact}")
    if len(seen) < top and pages[-1].lists and pages[-1].facts["next"] is not None:
        return replace(whole, outcome=Outcome.FAILED, reason="next_page_not_read")
    if sum(not item.sponsored for item in items) < min(top, _stated(whole.facts.get("total"))):
        return replace(whole, outcome=Outcome.FAILED, reason="fewer_than_stated")
    return whole


def _stated(total: str | None) -> int:
    """The last whole number, as in "1-20 of 1,234"."""
    numbers = re.findall(r"\d+(?:[\s.,']\d{3})*", total or "")
    return int(re.sub(r"\D", "", numbers[-1])) if numbers else 0
