"""An experiment's lists as tables, in the columns in which they are read."""

from pathlib import Path

from fleet.deploy.accounts import read_accounts
from fleet.experiment.model import Experiment
from fleet.plan.assign import assign
from fleet.sites import find_site


def lists_of(experiment: Experiment) -> dict[str, list[tuple[object, ...]]]:
    """Each list's header and rows."""
    lists: dict[str, list[tuple[object, ...]]] = {}
    for name, entries in experiment.lists.items():
        listed = [entry if isinstance(entry, dict) else {name: entry} for entry in entries]
        columns = tuple(dict.fromkeys(column for row in listed for column in row)) or (name,)
        # The accounts have a file of their own.
        lists[f"list-{name}" if name == "accounts" else name] = [
            columns,
            *(tuple(map(row.get, columns)) for row in listed),
        ]
    if search := experiment.search:
        lists["queries"] = [("query", "stance"), *((query.query, query.stance) for query in search.queries)]
        lists["items"] = [("treatment", "item"), *((name, item) for name, ids in search.items.items() for item in ids)]
    if tree := experiment.tree:
        lists["seeds"] = [("seed", "video"), *tree.seeds.items()]
        for name, videos in tree.training.items():
            lists[f"training-{name}"] = [("video",), *((video,) for video in videos)]
    if experiment.files.accounts and Path(experiment.files.accounts).exists():
        puppets = assign(experiment)
        accounts = read_accounts(experiment, find_site(experiment.site), puppets)
        rows = [(accounts[p.name]["email"], p.name, p.arm) for p in puppets if p.name in accounts]
        lists["accounts"] = [("email", "puppet", "arm"), *rows]
    return lists
