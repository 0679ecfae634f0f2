"""The real supervisor, journal and control channel, with up to 500 light stand-ins that are not browsers."""

import asyncio
import multiprocessing
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock

import aiohttp
import numpy as np

from fleet.experiment.model import Experiment
from fleet.plan.build import compile_plan
from fleet.store.manifest import Manifest
from fleet.store.private import Private
from fleet.store.run import Run
from fleet.supervisor.core import Supervisor
from fleet.supervisor.pool import PuppetPool
from fleet.supervisor.routes import Routes
from fleet.supervisor.service import allow_many_connections
from fleet.wire.http import HttpLink
from fleet.wire.pair import Pair, PairSpec
from fleet.wire.target import Target
from tests.bench import light_puppets
from tests.fleet.supervisor.conftest import PaperSite

SIZES, STEPS = (125, 250, 500), 10


@contextmanager
def started(function, *args):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=function, args=(*args, theirs))
    process.start()
    try:
        yield ours
    finally:
        process.kill()


def new_run(folder, size):
    queries = [{"query": f"query {number}"} for number in range(STEPS)]
    search = {"days": 1, "queries": queries, "sorts": ["featured"], "search_at": "now"}
    raw = {"name": "crowd", "site": "paper", "replicates": size, "search": search}
    experiment = Experiment.model_validate(raw)
    plan = compile_plan(experiment, PaperSite())
    manifest = Manifest(
        id="crowd", created=time.time(), simulated=True, engine="local", experiment=experiment,
        experiment_sha256="", puppets=plan.puppets, days=1, gap_s=0,
    )  # fmt: skip
    return Run.create(folder, manifest, [step for step in plan.steps if step.query])


async def supervise(run, addresses):
    """The supervisor's processor time and the time on the clock, each for one step."""
    specs = {puppet.name: PairSpec(puppet.name, index, {}, {}) for index, puppet in enumerate(run.manifest.puppets)}
    engine = SimpleNamespace(start=lambda spec: Pair(*addresses[spec.index], "", spec.name), stop=lambda name: None)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        pool = PuppetPool(engine, specs, lambda name, pair: HttpLink(session, pair, name))
        await pool.start(specs)
        routes = Routes(run, PaperSite(), Private(token="", ca=("", "")), pool, send=AsyncMock(return_value=None))
        routes.target = Target()
        began = np.array([time.process_time(), time.monotonic()])
        assert await Supervisor(run, PaperSite(), pool, routes, {}).advance() is None
        return (np.array([time.process_time(), time.monotonic()]) - began) / STEPS


def main():
    allow_many_connections()
    print("light puppets | supervisor's CPU a step, s | a puppet, ms | a step takes, s | spread p50 / p95 / max, ms")
    for size in SIZES:
        with (
            tempfile.TemporaryDirectory() as folder,
            new_run(Path(folder), size) as run,
            started(light_puppets.site) as site,
            started(light_puppets.puppets, size, site.recv()) as puppets,
        ):
            cpu_s, wall_s = asyncio.run(supervise(run, puppets.recv()))
            site.send("tell")
            arrivals = site.recv()
            assert [len(times) for times in arrivals] == [size] * STEPS
            assert run.journal.value("SELECT count(*) FROM results WHERE outcome = 'ok'") == size * STEPS
        spreads = np.percentile([1000 * np.ptp(times) for times in arrivals], [50, 95, 100])
        shown = " / ".join(f"{each:.1f}" for each in spreads)
        print(f"{size} | {cpu_s:.2f} | {1000 * cpu_s / size:.2f} | {wall_s:.1f} | {shown}", flush=True)


if __name__ == "__main__":
    main()
