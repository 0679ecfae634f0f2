"""What a run's design and data cannot show."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.frames import numbers
from analysis.inference.design import ALPHA
from analysis.results import Comparison
from analysis.study import Study

UNEVEN_LOSS = 0.05


def caveats(study: Study, tests: Sequence[Comparison], scores: pd.DataFrame, lost: pd.DataFrame) -> Iterator[str]:
    if not study.finished:
        yield "The run is unfinished. Its p-values hold only if they do not decide when it stops."
    yield from _of_design(study, tests)
    made = {test.name for test in tests if test.p is not None}
    if unmade := [name for name in study.declared_tests if name not in made]:
        yield f"Declared but not possible with these data, and still counted in Holm's correction: {', '.join(unmade)}."
    coverage = scores["coverage"].mean()
    if coverage == 0 and study.protocol == "search":
        yield "No item is labelled, so no page has a score. The tests of whether lists differ need no labels."
    elif 0 < coverage < 1:
        yield (
            f"{min(coverage, 0.999):.1%} of a page's items are labelled on average. Scores are of those items; "
            "the bounds show what the rest could change."
        )
    for observation, arms in lost.groupby("observation"):
        least, most = arms["lost_share"].min(), arms["lost_share"].max()
        if most - least > UNEVEN_LOSS:
            yield (
                f"Arms lost between {least:.0%} and {most:.0%} of their {observation} pages. "
                "If the treatment caused the loss, the comparisons may be biased."
            )
    if failed := int(study.treatments["result"].isin(["not_applied", "unconfirmed"]).sum()):
        yield f"Treatment actions not applied or not confirmed: {failed}. Puppets are analysed as assigned."


def _of_design(study: Study, tests: Sequence[Comparison]) -> Iterator[str]:
    puppets = study.puppets
    if not study.factors:
        yield "The experiment has no factor, so there is nothing to test between arms."
    elif controls := puppets.loc[puppets[list(study.factors)].isna().all(axis=1), "arm"].unique().tolist():
        yield f"Control arms are described but support no test of their own: {', '.join(controls)}."
    if small := [test.name for test in tests if (test.smallest_p or 0) > ALPHA]:
        yield f"With so few puppets these tests cannot give p below {ALPHA}, whatever the effect: {', '.join(small)}."
    if len(set(numbers(puppets["wave"].dropna()))) > 1:
        yield (
            "The paths ran in waves. Arms are compared within a path, so those tests stand; left against right, "
            "and the published comparison of whole trees, also span different times."
        )
    if not study.simulated:
        yield "Puppets on one host share a public address unless they have proxies, so the site may link them."
