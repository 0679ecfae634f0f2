"""The opening findings, the tests behind them, and a rehearsal's planted effects."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import pandas as pd

from analysis.inference.declared import is_similarity, observation_of
from analysis.report import plots, words
from analysis.report.document import Behind, Column, Finding, Part, Section, Table
from analysis.report.plain import INTERVALS, finding
from analysis.report.run import AXES, Analysed
from analysis.results import Comparison, Effect

NO_EVIDENCE = (
    "“No evidence” means a corrected p above 0.05. It does not mean “no effect”: the interval says how large an "
    "effect may have gone unseen."
)
_EFFECT = ["first", "second", "difference", "low", "high", "interval", "standardised"]
_EFFECT_COLUMNS = (
    Column("Difference", ("first", "second"), words.minus),
    Column("Estimate", "difference", words.number),
    Column("95% interval", ("low", "high"), words.interval),
    Column("Interval is", "interval"),
)
_P_COLUMNS = (Column("p", "p", words.p_value), Column("Holm p", "p_adjusted", words.p_value))


def findings_of(run: Analysed, prefix: str = "", observed: bool = True) -> list[Finding]:
    """Those with evidence first, and exploratory ones last; otherwise in the order of the tests."""
    tests = [*run.found.headline, *(run.found.observed if observed else ())]
    found = [finding(test, run.behind_test(test), prefix) for test in tests]
    return sorted(found, key=lambda one: (not one.evidence, one.facts["p"] is None, one.facts["exploratory"]))


def scale(run: Analysed) -> list[str]:
    if run.pages["score"].isna().all():
        return []
    classes = [(score, meaning) for meaning, score in run.study.codebook.values() if score is not None]
    (low, lowest), (high, highest) = min(classes), max(classes)
    return [
        f"A page's score (SERP-MS; FSERP-MS for a page of several lists) weighs its items by rank. It runs from "
        f"{words.signed(low)}, where every item is labelled “{lowest}”, to {words.signed(high)}, where every "
        f"item is labelled “{highest}”."
    ]


def tests_table(name: str, caption: str, tests: Sequence[Comparison], behind: Callable[[Comparison], Behind]) -> Table:
    fields = ["measure", "factor", "unit", "units", "randomised", "p", "p_adjusted", "smallest_p", "exact", "draws"]
    frame = pd.DataFrame(
        [{**_effect(test.effect), **_named(test), **{key: getattr(test, key) for key in fields}} for test in tests],
        columns=[*fields[:2], *_EFFECT, *fields[2:], "exploratory", "test", "kind", "label", "margin"],
    )
    links = {test.name: behind(test) for test in tests}
    columns = (
        *_NAMED,
        Column("n", "units", words.count),
        *_EFFECT_COLUMNS,
        *_P_COLUMNS,
        Column("Least p", "smallest_p", words.p_value),
    )
    return Table(name, caption, frame, columns, lambda row: links[row["test"]])


@words.textual
def measure_name(measure: str, label: str | None = None) -> str:
    return AXES.get(measure, measure) if words.unknown(label) else f"Share labelled {label} ({measure} pages)"


@words.textual
def _compared(factor: str, kind: str, margin: float | None) -> str:
    kind += "" if words.unknown(margin) else f" ± {margin:g}"
    return words.text(factor if kind == "difference" else f"{factor} ({kind})")


_NAMED = (
    Column("Measure", ("measure", "label"), measure_name),
    Column("Factor", ("factor", "kind", "margin"), _compared),
)


def _named(test: Comparison) -> dict[str, object]:
    keys = ("measure", "factor", "kind", "label", "margin", "exploratory")
    return {key: getattr(test, key) for key in keys} | {"test": test.name}


def _effect(effect: Effect | None) -> dict[str, object]:
    return asdict(effect) | {"interval": INTERVALS.get(effect.interval or "")} if effect else {}


def tests_section(run: Analysed) -> Section:
    headline, observed = run.found.headline, run.found.observed
    parts: list[Part] = []
    if headline:
        parts += [
            _how_tested(run),
            tests_table(
                "headline",
                f"Headline tests. The unit (n) is the {run.study.unit}; “least p” is the smallest that the design can "
                "give. Among more than two levels the widest difference is shown.",
                headline,
                run.behind_test,
            ),
        ]
    if observed:
        caption = f"Comparisons that were not randomised. The unit (n) is the {observed[0].unit}."
        parts.append(tests_table("observed", caption, observed, run.behind_test))
    if tests := [*headline, *observed]:
        parts += [*plots.effects(run.plotter, "effects", tests), *_levels(run, tests)]
    return Section("tests", "Tests", parts or ["The run has nothing to compare."])


def _how_tested(run: Analysed) -> str:
    study = run.study
    said = "Puppets were drawn into arms at random. Each headline test draws them again"
    if study.imported:
        said = "The levels were not drawn here. Each headline test shuffles them"
    return (
        f"{said} in every way that the design allows, or in a sample of ways, so its unit is the {study.unit} and not "
        "the page. Holm's correction covers "
        f"{'the declared tests' if run.found.declaration.frozen else 'all that could give p below 0.05'}."
    )


def _levels(run: Analysed, tests: Sequence[Comparison]) -> list[Table]:
    tests = [test for test in tests if not is_similarity(test.measure)]
    means = pd.DataFrame(
        [{**_named(t), "level": level, "mean": mean} for t in tests for level, mean in t.means.items()]
    )
    pairs = pd.DataFrame([{**_named(t), **_effect(pair)} for t in tests for pair in t.contrasts])
    tables = [
        Table(
            "level-means",
            "The mean of each level's units. The tests also allow for pages that a unit lacks.",
            means,
            (*_NAMED, Column("Level", "level"), Column("Mean", "mean", words.number)),
            lambda row: run.behind_levels(observation_of(row["measure"]), row["factor"], row["level"]),
            folded=True,
        ),
        Table(
            "contrasts",
            "Every pair of levels, with Holm's correction among the pairs of one test.",
            pairs,
            (*_NAMED, *_EFFECT_COLUMNS, Column("In s.d.", "standardised", words.number), *_P_COLUMNS),
            lambda row: run.behind_levels(observation_of(row["measure"]), row["factor"], row["first"], row["second"]),
            folded=True,
        ),
    ]
    tables.append(
        Table(
            "puppet-means",
            "Each puppet's mean, and that mean adjusted for the pages that the puppet lacks.",
            run.found.puppet_means,
            (
                Column("Measure", "measure", measure_name),
                Column("Puppet", "puppet"),
                Column("Arm", "arm"),
                Column("Pages", "pages", words.count),
                Column("Mean", "value", words.number),
                Column("Adjusted", "adjusted", words.number),
            ),
            lambda row: run.behind(observation_of(row["measure"]), puppet=row["puppet"]),
            folded=True,
        )
    )
    return [table for table in tables if len(table.frame)]


def planted_section(run: Analysed) -> Section:
    planted = run.found.planted
    if planted.empty:
        return Section("planted", "Planted effects", ["The invented site declared no planted effect for this design."])
    within = int(planted["within"].eq(True).sum())
    columns = (
        Column("Measure", "measure", measure_name),
        Column("Factor", "factor"),
        Column("Difference", ("level", "against"), words.minus),
        Column("Planted", "value", words.number),
        Column("Estimated", "estimate", words.number),
        Column("Tolerance", "tolerance", words.number),
        Column("Within it", "within", words.yes_no),
    )
    table = Table(
        "planted",
        "What the invented site planted, and what the run estimated.",
        planted,
        columns,
        lambda row: run.behind_levels(observation_of(row["measure"]), row["factor"], row["level"], row["against"]),
    )
    opening = (
        f"The site of a rehearsal is invented, so the true effects are known. {within} of "
        f"{words.counted(len(planted), 'estimate')} lie within the tolerance that the site stated beforehand."
    )
    return Section("planted", "Planted effects", [opening, table, plots.planted(run.plotter, planted)])
