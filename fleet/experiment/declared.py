"""An experiment's declared tests, held against its design."""

from collections.abc import Iterator

from analysis.inference.declared import Declared, Shape
from fleet.experiment.defined import measures_of, observations_of, with_baseline
from fleet.experiment.model import Experiment
from fleet.sites import find_site


def shape_of(experiment: Experiment) -> Shape:
    site, observations = find_site(experiment.site), observations_of(experiment)
    return Shape(
        defined=[measure for measure in measures_of(experiment, site) if measure.of in observations],
        factors={name: tuple(levels) for name, levels in experiment.factors.items()},
        controls=tuple(experiment.controls),
        classes=[each.code for each in experiment.codebook],
        baseline=with_baseline(experiment, site),
    )


def declared_tests(experiment: Experiment) -> list[Declared]:
    return shape_of(experiment).read(experiment.analysis.model_dump()["tests"])


def faults_of_tests(experiment: Experiment) -> Iterator[str]:
    shape = shape_of(experiment)
    if experiment.search and experiment.search.baseline_days >= experiment.search.days:
        yield "search.baseline_days: must be fewer than search.days, or no puppet is ever treated"
    for name in set(shape.controls) & set(shape.factors):
        yield f"controls.{name}: a factor has this name too, so a test could mean either"
    for test in shape.read(experiment.analysis.model_dump()["tests"]):
        if fault := shape.fault(test):
            yield f"analysis.tests: {test.name!r}: {fault}"
