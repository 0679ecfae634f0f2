"""Measures that are added to a run afterwards, from a file in its folder."""

from pathlib import Path

from fleet.base.section import Name, Section
from fleet.errors import UserError
from fleet.experiment.analysis import Analysis
from fleet.experiment.checks import validated
from fleet.experiment.defined import written_measures
from fleet.experiment.load import read_raw
from fleet.experiment.measure_checks import faults_of_measures
from fleet.experiment.measures import Measure
from fleet.experiment.model import Experiment
from fleet.experiment.named_lists import read_list
from fleet.experiment.phases import Entry
from fleet.sites import Site

FILE = "measures.toml"


class Added(Section):
    measures: dict[Name, Measure] = {}
    lists: dict[Name, str | tuple[Entry, ...]] = {}
    analysis: Analysis = Analysis()


def with_added(experiment: Experiment, site: Site | None, path: Path) -> Experiment:
    """Nothing that the run began with is changed."""
    added, own = validated(Added, read_raw(path), str(path)), written_measures(experiment, site)
    before, more = experiment.analysis, added.analysis
    faults = [
        f"analysis.{key}: is fixed when a run begins" for key in more.model_fields_set - {"labels", "join", "names"}
    ]
    for key, new, old in (
        ("measures", added.measures, own),
        ("lists", added.lists, experiment.lists),
        ("analysis.join", more.join, before.join),
    ):
        faults += [f"{key}.{name}: the run began with one of this name; choose another" for name in new if name in old]
    analysis = before.model_copy(
        update={
            "labels": before.labels + more.labels,
            "join": before.join | more.join,
            "names": before.names | more.names,
        }
    )
    whole = experiment.model_copy(update={"measures": added.measures, "analysis": analysis})
    lists = {
        name: tuple(read_list(Path(entries), name, whole, site)) if isinstance(entries, str) else entries
        for name, entries in added.lists.items()
    }
    whole = whole.model_copy(update={"lists": experiment.lists | lists})
    if faults := faults or list(faults_of_measures(whole, site)):
        raise UserError("\n".join(f"{path}: {fault}" for fault in faults))
    return whole.model_copy(update={"measures": own | added.measures})
