"""The read-only status pages."""

from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from aiohttp import web

from fleet.monitoring.reader import Reader
from fleet.monitoring.status import clock, figures, refusals, standing, status
from fleet.monitoring.tally import Tally
from fleet.store import queries
from fleet.store.items import cards

STATIC = Path(__file__).with_name("static")
ITEMS_SHOWN = 20
STEPS_SHOWN = 1000

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)


def render(template: str, **values: Any) -> web.Response:
    text = _templates.get_template(template).render(values)
    return web.Response(text=text, content_type="text/html", headers={"Cache-Control": "no-store"})


class Pages:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def routes(self, prefix: str) -> list[web.AbstractRouteDef]:
        return [
            web.get(f"{prefix}/", self._fleet),
            web.get(f"{prefix}/step", self._step),
            web.get(f"{prefix}/screenshot", self._screenshot),
            web.static(f"{prefix}/static", STATIC),
        ]

    async def _fleet(self, request: web.Request) -> web.Response:
        return await self._reader.read(partial(_fleet, request.query.get("day", "")))

    async def _step(self, request: web.Request) -> web.Response:
        return await self._reader.read(partial(_step, request.query.get("id", "")))

    async def _screenshot(self, request: web.Request) -> web.StreamResponse:
        picture = await self._reader.screenshot(request.query.get("step", ""), request.query.get("puppet", ""))
        if not picture:
            return web.FileResponse(STATIC / "blank.svg")
        return web.Response(body=picture, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def _fleet(asked: str, tally: Tally) -> web.Response:
    found, run = status(tally), tally.run
    ended = tally.steps[: tally.steps_ended]
    days = sorted({step.day for step in ended})
    day = next((day for day in days if str(day) == asked), ended[-1].day if ended else 0)
    return render(
        "fleet.html",
        manifest=run.manifest,
        status=found,
        figures=figures(found),
        standing=standing(found),
        refusals=refusals(found),
        pictured=tally.last_captured,
        days=days,
        day=day,
        steps=[step for step in ended if step.day == day][-STEPS_SHOWN:],
        lost_in=tally.lost_in,
        clock=partial(clock, run),
    )


def _step(name: str, tally: Tally) -> web.Response:
    tally.update()
    run, ended = tally.run, [step.id for step in tally.steps[: tally.steps_ended]]
    if name not in ended:
        raise web.HTTPNotFound(text="No step of that name has ended.")
    tasks, at = queries.ended_tasks(run.journal, name), ended.index(name)
    items = {
        t.puppet: [card for card in cards(run.journal, name, t.puppet) if card["rank"]][:ITEMS_SHOWN] for t in tasks
    }
    lists = [{card["item"] for card in shown} for shown in items.values() if shown]
    return render(
        "step.html",
        manifest=run.manifest,
        step=name,
        query=tally.steps[at].query,
        results=sorted(tasks, key=lambda task: tally.arms[task.puppet]),
        chosen=run.journal.choices(name),
        arms=tally.arms,
        items=items,
        common=set.intersection(*lists) if lists else set(),
        before=ended[at - 1] if at else None,
        after=next(iter(ended[at + 1 :]), None),
        clock=partial(clock, run),
    )
