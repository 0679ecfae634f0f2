"""The read-only status pages."""

from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from aiohttp import web

from fleet.monitoring.reader import Reader
from fleet.monitoring.status import clock, figures, refusals, standing, status
from fleet.monitoring.tally import Tally
from fleet.page import Outcome

STATIC = Path(__file__).with_name("static")
ITEMS_SHOWN = 20

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)
_templates.tests["usable"] = lambda outcome: Outcome(outcome).usable

_STEPS = """
    SELECT id, slot, json_extract(steps.facts, '$.query') AS query, sum(outcome NOT IN ('ok', 'empty')) AS lost
    FROM steps JOIN results ON step = id WHERE day = ? GROUP BY seq ORDER BY seq
"""
_ITEMS = """
    SELECT item, title FROM items WHERE step = ? AND puppet = ? AND rank NOT NULL ORDER BY component, position LIMIT ?
"""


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
    days = [day for (day,) in run.journal.rows("SELECT DISTINCT day FROM steps WHERE seq < ?", tally.steps_ended)]
    day = next((day for day in days if str(day) == asked), max(days, default=0))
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
        steps=run.journal.rows(_STEPS, day),
        clock=partial(clock, run),
    )


def _step(name: str, tally: Tally) -> web.Response:
    tally.update()
    run, journal = tally.run, tally.run.journal
    results = journal.rows("SELECT * FROM results JOIN tasks USING (step, puppet) WHERE step = ?", name)
    if not results:
        raise web.HTTPNotFound(text="No step of that name has ended.")
    seq, query = journal.rows("SELECT seq, json_extract(facts, '$.query') FROM steps WHERE id = ?", name)[0]
    items = {row["puppet"]: journal.rows(_ITEMS, name, row["puppet"], ITEMS_SHOWN) for row in results}
    lists = [{item for item, _ in shown} for shown in items.values() if shown]
    beside = "SELECT id FROM steps WHERE seq = ? AND seq < ?"
    return render(
        "step.html",
        manifest=run.manifest,
        step=name,
        query=query,
        results=sorted(results, key=lambda row: tally.arms[row["puppet"]]),
        arms=tally.arms,
        items=items,
        common=set.intersection(*lists) if lists else set(),
        before=journal.value(beside, seq - 1, tally.steps_ended),
        after=journal.value(beside, seq + 1, tally.steps_ended),
        clock=partial(clock, run),
    )
