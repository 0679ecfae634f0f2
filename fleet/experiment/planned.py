"""An experiment as the design whose power is simulated."""

from analysis.inference.power import Planned
from fleet.experiment.arms import arm_count, puppet_count
from fleet.experiment.declared import declared_tests, shape_of
from fleet.experiment.model import MAX_AT_ONCE, MAX_PUPPETS, Experiment


def planned(experiment: Experiment) -> Planned:
    each = puppet_count(experiment) // experiment.replicates
    arms, at_once = arm_count(experiment), experiment.at_once
    most, in_a_wave = (MAX_PUPPETS if at_once else MAX_AT_ONCE) // each, at_once and at_once // arms
    return Planned(
        shape_of(experiment), declared_tests(experiment), each // arms, experiment.replicates, most, in_a_wave
    )
