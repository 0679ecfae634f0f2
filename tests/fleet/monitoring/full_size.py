"""What watching costs near the end of the whole Amazon study: `python -m tests.fleet.monitoring.full_size`."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import aiohttp

from fleet.experiment.load import load_experiment
from fleet.page import Item, ItemList, Outcome, Page
from fleet.plan.build import compile_plan
from fleet.sites import find_site
from fleet.store.manifest import Manifest
from fleet.store.private import Private
from fleet.store.run import Run
from fleet.supervisor.web import serving
from fleet.wire.link import Sent


def filled(folder):
    experiment = load_experiment("amazon")
    plan = compile_plan(experiment, find_site(experiment.site))
    manifest = Manifest(
        id="full", created=0, simulated=True, engine="local", experiment=experiment, experiment_sha256="",
        puppets=plan.puppets, days=plan.days, gap_s=plan.gap_s,
    )  # fmt: skip
    run, page = Run.create(folder, manifest, plan.steps), Page(Outcome.OK, lists=(ItemList(None, (Item("a"),)),))
    with run.journal.transaction():
        for at, step in enumerate(plan.steps[:-1]):
            for task in step.tasks:
                run.journal.set_result(step.id, task.puppet, page, [Sent("key", "GET", "", at)], None, at)
    return run


async def measure(run):
    private = Private(token="", ca=("", ""))
    service = SimpleNamespace(run=run, private=private, heartbeat=0, pool=SimpleNamespace(links={}))
    async with serving(service, "127.0.0.1:0") as url, aiohttp.ClientSession() as session:

        async def fetch(path):
            async with session.get(url + path, raise_for_status=True) as answer:
                return await answer.read()

        page = f"/{private.web_token('look')}/"
        for name, path in [("first scrape", "/metrics"), *[("scrape", "/metrics"), ("status page", page)] * 3]:
            began, stall = time.process_time(), 0.0
            fetching = asyncio.create_task(fetch(path))
            while not fetching.done():
                before = time.monotonic()
                await asyncio.sleep(0.005)
                stall = max(stall, time.monotonic() - before - 0.005)
            cpu_ms, lines = (time.process_time() - began) * 1000, fetching.result().count(b"\n")
            print(f"{name}: {cpu_ms:.0f} ms of CPU, {lines} lines, the event loop at most {stall * 1000:.0f} ms late")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(measure(filled(Path(scratch))))
