"""What a design can find, in one line."""

from analysis.inference.design import ALPHA
from analysis.inference.power import WANTED, Planned, by_design

LARGE = 3.0
"""An effect, in standard deviations between puppets, that any design should find."""
_EXPERIMENTS = 400


def verdict(planned: Planned) -> str:
    tests = [alike[0] for alike in by_design(planned.tests).values()]
    if not tests:
        return "the design has no factor or control, so the report will describe and not test."
    if all(map(planned.shape.pairwise, planned.tests)):
        if all(planned.smallest_p(test) * planned.family_size(test) > ALPHA for test in tests):
            return f"this design cannot find anything: no test can reach p = {ALPHA} after correction; add replicates."
        return "the design tests only how alike the puppets' pages are, and the power of that is not simulated."

    def powers(replicates: int) -> dict[str, float]:
        return {
            test.subject + (f" ({test.kind})" if test.kind != "difference" else ""): min(
                planned.power(test, truth, replicates=replicates, experiments=_EXPERIMENTS)[1]
                for truth in planned.stated(test, LARGE)
            )
            for test in tests
        }

    found = powers(planned.replicates)
    least = min(found.values())
    large = f"an effect of {LARGE:g} standard deviations"
    if least >= WANTED:
        return f"after correction, each test finds {large} in {WANTED:.0%} of studies or more."
    blind = [
        name
        for name, test in zip(found, tests, strict=True)
        if planned.smallest_p(test) * planned.family_size(test) > ALPHA
    ]
    if len(blind) == len(tests):
        said = f"this design cannot find anything: no test can reach p = {ALPHA} after correction"
    elif blind:
        said = f"the test of {', '.join(blind)} cannot find anything: it cannot reach p = {ALPHA} after correction"
    else:
        name, rough = min(found, key=found.__getitem__), min(round(least * 20) / 20, WANTED - 0.05)
        said = f"weak: after correction, the test of {name} may find {large} in only about {rough:.0%} of studies"
        if len(planned.stated(tests[list(found).index(name)], LARGE)) > 1:
            said += ", as when one level alone moves"
    needed = planned.replicates_needed(lambda replicates: min(powers(replicates).values()))
    mend = f"replicates = {needed} gives {WANTED:.0%} or more" if needed else "declare fewer tests"
    return f"{said}; {mend}."
