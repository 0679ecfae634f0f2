"""What a run's design and data cannot show."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.frames import numbers
from analysis.inference.design import ALPHA
from analysis.inference.family import Declaration
from analysis.papers import trees
from analysis.report.names import Names
from analysis.results import Comparison
from analysis.study import Study

UNEVEN_LOSS = 0.05


def caveats(study: Study, tests: Sequence[Comparison], declaration: Declaration, lost: pd.DataFrame) -> Iterator[str]:
    names = Names(study, {measure.name: measure for measure in study.measures})
    if study.stopped and not study.finished:
        yield "The run was stopped early. Its p-values hold only if its results played no part in that decision."
    yield from _of_design(study, tests, names)
    made = {test.name for test in tests if test.p is not None}
    if study.ended and (unmade := [names.test(test) for test in declaration.frozen if test.name not in made]):
        yield f"Declared but not possible with these data, and still counted in Holm's correction: {'; '.join(unmade)}."
    for name, fault in declaration.impossible.items():
        yield f"The declared test {name} is left out, and is not counted in Holm's correction: {fault}."
    for observation, arms in lost.groupby("observation"):
        least, most = arms["lost_share"].min(), arms["lost_share"].max()
        if most - least > UNEVEN_LOSS:
            yield (
                f"Arms lost between {least:.0%} and {most:.0%} of their {names.pages(observation)}. "
                "If the treatment caused the loss, the comparisons may be biased."
            )
    if failed := int(study.treatments["result"].isin(["not_applied", "unconfirmed"]).sum()):
        yield f"Treatment actions not applied or not confirmed: {failed}. Puppets are analysed as assigned."


def _of_design(study: Study, tests: Sequence[Comparison], names: Names) -> Iterator[str]:
    puppets = study.puppets
    if not study.factors and not tests:
        yield "The experiment has no factor, so there is nothing to test between arms."
    if study.imported:
        yield (
            f"The data were gathered with another tool, so the tests take each {study.unit} as independent of the "
            "others, and cannot show that a factor caused a difference."
        )
    for name in sorted(study.undrawn):
        yield (
            f"{names.quoted(name)} was not drawn at random, so whatever else came with those accounts or "
            "addresses may explain a difference."
        )
    if small := [names.test(test) for test in tests if (test.smallest_p or 0) > ALPHA]:
        yield f"With so few units these tests cannot give p below {ALPHA}, whatever the effect: {'; '.join(small)}."
    if trees.fits(study) and len(set(numbers(puppets["wave"].dropna()))) > 1:
        yield (
            "The paths ran in waves. Arms are compared within a path, so those tests stand; left against right, "
            "and the published comparison of whole trees, also span different times."
        )
    if not study.simulated and not study.imported:
        yield "Puppets on one host share a public address unless they have proxies, so the site may link them."
