"""Run folders whose pages are made up by a function, with no browser."""

from fleet.experiment.load import load_experiment
from fleet.page import Item, ItemList, Outcome, Page
from fleet.plan.build import compile_plan
from fleet.sites import find_site
from fleet.store.manifest import Manifest, experiment_hash
from fleet.store.run import Run


def item(number, sponsored=False, title=None, **fields):
    return Item(f"B{number:09}", title or f"Item {number}", sponsored, fields=fields)


def page(*items, **headed):
    lists = headed or {None: items}
    return Page(Outcome.OK, lists=tuple(ItemList(heading, tuple(shown)) for heading, shown in lists.items()))


def invent(folder, text, shown, choose=None):
    """`shown` gives the page of a puppet, step and task, and `choose` what a task that follows another chose."""
    (folder / "study.toml").write_text(text)
    experiment = load_experiment(folder / "study.toml")
    plan = compile_plan(experiment, find_site(experiment.site))
    known = {"experiment": experiment, "experiment_sha256": experiment_hash(experiment), "puppets": plan.puppets}
    manifest = Manifest(id="invented", created=0, simulated=False, engine="local", days=plan.days, gap_s=0, **known)
    puppets = {puppet.name: puppet for puppet in plan.puppets}
    with Run.create(folder / "run", manifest, plan.steps) as run, run.journal.transaction():
        for step, task in plan.tasks():
            found = shown(puppets[task.puppet], step, task) if task.observation else Page(Outcome.OK)
            run.journal.set_result(step.id, task.puppet, found, (), None, 0)
            if task.follows and choose:
                run.journal.add_choices(step.id, {task.puppet: choose(task)})
        run.journal.notes.collected = 1
    return folder / "run"
