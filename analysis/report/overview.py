"""The first screen: what was done, what was found, how large it is and how sure, in words that it explains."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.report import effect_plots, quality, words
from analysis.report.document import Figure, Finding, Overview, Quantity
from analysis.report.plain import has_evidence
from analysis.report.run import Analysed
from analysis.results import Comparison, Estimate

MOST_FINDINGS = 5
MOST_QUANTITIES = 3
MOST_ROWS = 14
MOST_ACTIONS = 4


def overview(runs: Sequence[Analysed], findings: Sequence[Finding]) -> Overview:
    """`findings` are all of them, with those first that matter most."""
    several = len(runs) > 1
    shown = ([one for one in findings if one.facts["p"] is not None] or findings)[:MOST_FINDINGS]
    quantities = [quantity for run in runs for quantity in _quantities(run, f"{run.name}: " * several)]
    done = f"{_who(runs[0])} {_groups(runs[0])}"
    if several:
        done = f"This report covers {len(runs)} runs: {words.listed(run.name for run in runs)}. In {runs[0].name}, "
        done += _who(runs[0])[:1].lower() + _who(runs[0])[1:]
    return Overview(
        done=done,
        quantities=quantities[:MOST_QUANTITIES],
        figure=_figure(runs),
        findings=shown,
        tally=_tally(findings, shown),
        trust=[("Design", _design(runs)), ("Data", _data(runs)), ("Limits", _limits(runs))],
        terms=_terms(runs),
    )


def _who(run: Analysed) -> str:
    study, pages = run.study, run.pages
    count = len(study.puppets)
    puppets = f"{words.counted(count, 'automated browser')} (“{'puppet' if count == 1 else 'puppets'}”)"
    days = f" over {days} days" if (days := pages["day"].nunique()) > 1 else ""
    if study.imported:
        kinds = words.listed(run.names.items(kind) for kind in pages["observation"].unique())
        queries = f" for {words.counted(n, 'query', 'queries')}" if (n := pages["query"].nunique()) else ""
        return f"{puppets} collected {words.count(len(pages))} pages of {kinds}{queries}{days}, with another tool."
    site = run.names.site()
    said = f"{puppets} visited {f'an invented stand-in for {site}' if study.simulated else site}{days}"
    if gist := list(study.methods.get("gist") or ()):
        gist[MOST_ACTIONS:] = ["more"] * bool(gist[MOST_ACTIONS:])
        said += f", following a script in which a puppet {words.listed(gist)}"
    return f"{said}."


def _groups(run: Analysed) -> str:
    study, names = run.study, run.names
    varied = [name for name, levels in study.factors.items() if len(levels) > 1]
    drawn = [name for name in varied if run.drawn(name)]
    given = [name for name in varied if name not in drawn]
    said = [f"were drawn at random into groups that differ in {names.factors(drawn)}"] if drawn else []
    said += [f"differ in {names.factors(given)}, which was not drawn at random"] if given else []
    if not said and not run.controls:
        return "All were treated alike."
    if not said:
        said = ["were drawn at random into a treated group"]
    controls = words.listed(map(names.quoted, run.controls))
    return f"They {', and '.join(said)}{f', with {controls} for comparison' * bool(controls)}."


def _quantities(run: Analysed, prefix: str) -> Iterator[Quantity]:
    """For a score, the share of the highest class, which a reader can picture; then that of the lowest."""
    overall = {(one.measure, one.label): one for one in run.found.estimates if one.group is None}
    classes = run.names.extreme_classes()
    later: list[Estimate | None] = []
    for name in dict.fromkeys(measure for measure, _ in overall):
        labels: list[str | None] = [code for code in classes if run.measure(name).scored and (name, code) in overall]
        first, *others = (overall.get((name, label)) for label in labels or [None])
        # Another phase of a measure says less than another measure does.
        yield from _quantity(run, None if "." in name else first, prefix)
        later += [first] * ("." in name) + others
    for one in later:
        yield from _quantity(run, one, prefix)


def _quantity(run: Analysed, one: Estimate | None, prefix: str) -> Iterator[Quantity]:
    if one is None or one.value is None:
        return
    names, measure = run.names, run.measure(one.measure)
    what = f"{names.measure(one.measure)}, all puppets together"
    if one.label is not None:
        what = f"of {names.items(measure.of)} were labelled “{names.label(one.label)}”"
    span = names.span(one.measure, one.label, one.low, one.high)
    interval = "too few puppets for an interval" if one.low is None else f"95% interval: {span}"
    if one.low is not None and one.high is not None and one.high - one.low < 1e-9:
        interval = "the same for all puppets that were treated alike"
    yield Quantity(names.amount(one.measure, one.label, one.value), prefix + what, interval)


def drawn_tests(run: Analysed) -> list[Comparison]:
    return [test for test in (*run.found.headline, *run.found.observed) if test.effect]


def _figure(runs: Sequence[Analysed]) -> Figure | None:
    rows = [(run, test) for run in runs for test in drawn_tests(run)]
    first = sorted(range(len(rows)), key=lambda n: (rows[n][1].exploratory, not has_evidence(rows[n][1])))[:MOST_ROWS]
    left_out = f" {MOST_ROWS} of {len(rows)} are shown; Tests has all." if rows[MOST_ROWS:] else ""
    name = "effects" if len(runs) == 1 and not left_out else "effects-in-brief"
    return next(iter(effect_plots.effects(name, [rows[n] for n in sorted(first)], left_out, narrow=True)), None)


def _tally(findings: Sequence[Finding], shown: Sequence[Finding]) -> str:
    if not findings:
        return "There are no groups to compare, so this report describes what was shown and tests nothing."
    tested, found = sum(one.facts["p"] is not None for one in findings), sum(one.evidence for one in findings)
    said = [f"Chance is an unlikely explanation in {found} of {words.counted(tested, 'test')}."] if found else []
    said += ["No test could rule out chance."] if tested and not found else []
    if any("No evidence" in one.headline for one in shown):
        said.append("“No evidence” is not “no effect”: the interval says how large an effect may have gone unseen.")
    if any(one.evidence and one.facts["exploratory"] for one in shown):
        said.append("“Exploratory” means not planned beforehand.")
    return " ".join(
        said + [f"“All findings”, below, has {len(findings) - len(shown)} more."] * (len(findings) > len(shown))
    )


def _design(runs: Sequence[Analysed]) -> str:
    tests = [test for run in runs for test in (*run.found.headline, *run.found.observed)]
    said = []
    if any(test.randomised for test in tests):
        said.append("Groups were drawn at random, so “depends on” means a cause.")
    if not all(test.randomised for test in tests):
        said.append("“Differs with” is for what was not drawn at random, and shows no cause.")
    if not tests:
        return "No groups were compared, so nothing here shows a cause."
    if (unit := runs[0].study.unit) != "puppet":
        said.append(f"Each {words.spaced(unit)} counts once, and there are {runs[0].study.puppets[unit].nunique():,}.")
    if all(run.found.declaration.frozen for run in runs):
        return " ".join([*said, "The main tests were fixed before the run, and allow for how many there are."])
    return " ".join([*said, "No test was singled out beforehand; the results allow for how many were made."])


def _data(runs: Sequence[Analysed]) -> str:
    """Whether the records are intact is one matter, and whether pages were lost is another."""
    if all(run.study.imported for run in runs):
        return "The pages were imported, so whether they are whole, and how many were lost, cannot be checked here."
    checks = [run.study.methods.get("verification") or {} for run in runs if not run.study.imported]
    if any(quality.failed_verification(run) for run in runs):
        intact = "The stored records failed their check."
    else:
        intact = "The stored records are intact." if all("ok" in each for each in checks) else ""
    lost = pd.concat([run.found.attrition for run in runs])
    planned, missing = lost["planned"].sum(), lost["lost"].sum()
    if not planned:
        return f"{intact} No page has been recorded yet.".strip()
    pages = f"{words.count(missing) if missing else 'None'} of {words.counted(planned, 'planned page')}"
    said = [intact, f"{pages} {'was' if missing < 2 else 'were'} lost."]
    done = pd.concat([run.study.treatments["result"] for run in runs])
    if doubtful := int(done.isin(["not_applied", "unconfirmed"]).sum()):
        said.append(f"{doubtful:,} of {len(done):,} scripted actions may not have taken effect.")
    if flagged := sum(int(quality.flagged(run.pages[run.pages["usable"].eq(True)]).sum()) for run in runs):
        said.append(f"{words.counted(flagged, 'page')} had a flaw, such as a short list, and still counted.")
    return " ".join(filter(None, said))


def _limits(runs: Sequence[Analysed]) -> str:
    said = "The results hold for these puppets, lists and dates; a person may be shown something else."
    if runs[0].study.simulated:
        said = "The site is invented, so nothing here is about a real platform."
    labelled = [run for run in runs if any(run.measure(one.measure).labelled for one in run.found.estimates)]
    sources = sorted({source for run in labelled for source in quality.sources(run)})
    if sources:
        said += f" Labels were {words.listed((quality.SOURCES.get(source, source) for source in sources), 'or')}"
        said += ", and not every item has one." if any(run.found.labelling for run in labelled) else "."
    return said


def _terms(runs: Sequence[Analysed]) -> str:
    said = ["A 95% interval is the range in which the true value probably lies."]
    for run in runs:
        said += [run.names.explained(test.measure, test.pairwise) for test in drawn_tests(run)]
        said += [run.names.explained(one.measure) for one in run.found.estimates if one.group is None]
    return " ".join(filter(None, dict.fromkeys(said)))
