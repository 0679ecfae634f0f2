"""An experiment's declared tests, held against its design."""

from collections.abc import Iterator

from analysis.inference.declared import Declared, Shape
from fleet.experiment.model import Experiment
from fleet.experiment.phases import acts


def observations_of(experiment: Experiment) -> list[str]:
    """The names under which pages are recorded."""
    if experiment.search:
        return ["search", *["home"] * experiment.search.home]
    return ["node"] if experiment.tree else list({act.record: 0 for act in acts(experiment.phases) if act.record})


def shape_of(experiment: Experiment) -> Shape:
    search = experiment.search
    return Shape(
        observations=observations_of(experiment),
        factors={name: tuple(levels) for name, levels in experiment.factors.items()},
        controls=tuple(experiment.controls),
        classes=[each.code for each in experiment.codebook],
        baseline_days=search.baseline_days if search else 0,
    )


def declared_tests(experiment: Experiment) -> list[Declared]:
    return shape_of(experiment).read(experiment.analysis.model_dump()["tests"])


def faults_of_tests(experiment: Experiment) -> Iterator[str]:
    shape = shape_of(experiment)
    if experiment.search and shape.baseline_days >= experiment.search.days:
        yield "search.baseline_days: must be fewer than search.days, or no puppet is ever treated"
    for name in set(shape.controls) & set(shape.factors):
        yield f"controls.{name}: a factor has this name too, so a test could mean either"
    for test in declared_tests(experiment):
        if fault := shape.fault(test):
            yield f"analysis.tests: {test.name!r}: {fault}"
