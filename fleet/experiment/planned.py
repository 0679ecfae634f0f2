"""An experiment as the design whose power is simulated."""

from analysis.inference.power import Planned
from fleet.experiment.arms import arms_of, puppet_count
from fleet.experiment.declared import declared_tests, shape_of
from fleet.experiment.model import MAX_AT_ONCE, Experiment


def planned(experiment: Experiment) -> Planned:
    each = puppet_count(experiment) // experiment.replicates
    blocks = each // len(arms_of(experiment))
    return Planned(shape_of(experiment), declared_tests(experiment), blocks, experiment.replicates, MAX_AT_ONCE // each)
