"""From runs and their findings to a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from analysis.findings import pooled
from analysis.inference.declared import is_similarity
from analysis.report import estimates, headline, machines, methods, plots, quality, search, tree, words
from analysis.report.document import Behind, Figure, Finding, Part, Report, Row, Section, Table
from analysis.report.plain import finding
from analysis.report.run import Analysed
from analysis.results import Comparison

FORMAT = 1
_ALL_RUNS = "all runs"


def build_report(runs: Sequence[Analysed], resamples: int, seed: int, versions: Mapping[str, str]) -> Report:
    """The runs are all rehearsals or all live. `seed` is for what is pooled; each run's findings have their own."""
    first, several = runs[0], len(runs) > 1
    own = [headline.findings_of(run, f"{run.name}: " if several else "") for run in runs]
    together, sections = _pooled(runs, resamples, seed) if several else ([], [])
    # Depth and path are told once, from all trees, when several runs have them.
    told = [
        one for run, found in zip(runs, own, strict=True) for one in found if not (together and _positional(run, one))
    ]
    opening: list[Part] = [*told, *together]
    if any(one.facts["p"] is not None for one in [*told, *together]):
        opening += [headline.NO_EVIDENCE + (" Each run's tests are corrected by themselves." if several else "")]
    if any(is_similarity(one.facts["measure"]) for one in [*told, *together]):
        opening += ["Similarity across groups minus that within them is below 0 when groups see different things."]
    opening += dict.fromkeys(sentence for run in runs for sentence in headline.scale(run))
    for index, run in enumerate(runs, 1):
        its = _sections(run, {"seed": run.seed, "resamples": resamples, **versions})
        sections += [_renamed(section, f"run{index}-", f"{run.name}: ") for section in its] if several else its
    warnings = [f"{run.name}: {text}" if several else text for run in runs for text in _warnings(run)]
    summary = {
        "format": FORMAT,
        "simulated": first.study.simulated,
        "finished": all(run.study.finished for run in runs),
        "runs": [run.name for run in runs],
        "seed": seed,
        "resamples": resamples,
        "warnings": warnings,
        "verification": [{"run": run.name, **run.study.methods.get("verification", {})} for run in runs],
        "estimates": [{"run": run.name, **asdict(one)} for run in runs for one in run.found.estimates],
        "findings": [
            {"run": name, "text": f"{one.headline} {one.detail}", "evidence": one.evidence, **one.facts}
            for name, found in [*zip((run.name for run in runs), own, strict=True), (None, together)]
            for one in found
        ],
    }
    if first.study.simulated:
        summary["planted"] = [{"run": run.name, **row} for run in runs for row in run.found.planted.to_dict("records")]
    return Report(
        title=f"{len(runs)} runs together" if several else first.study.title or first.study.name,
        subtitle=words.listed(run.name for run in runs) if several else _subtitle(first),
        simulated=first.study.simulated,
        warnings=warnings,
        sections=[Section("findings", "Findings", opening or ["There is nothing to compare."]), *sections],
        pages=pd.concat([run.pages for run in runs], ignore_index=True),
        summary=summary,
    )


def _positional(run: Analysed, one: Finding) -> bool:
    return run.study.protocol == "tree" and not one.facts["sides"]


def _subtitle(run: Analysed) -> str:
    usable = int(run.pages["usable"].eq(True).sum())
    return f"Run {run.name}: {words.counted(len(run.study.puppets), 'puppet')}, {words.counted(usable, 'usable page')}."


def _warnings(run: Analysed) -> Iterator[str]:
    study, usable = run.study, run.pages["usable"].eq(True)
    verified = study.methods.get("verification") or {}
    if not study.ended:
        yield (
            "This run is unfinished. The report covers the pages so far, and its numbers will change. Tests wait until "
            "it has ended; if it will not go on, `fleet analyze --final` makes them."
        )
    elif not study.finished:
        yield "This run was stopped before its end. Its tests hold only if its results played no part in that."
    if verified.get("harmed_captures") or (study.finished and verified.get("ok") is False):
        yield "This run failed verification. Read Attrition and Methods before using any number."
    if not usable.any():
        yield "The run has no usable page, so nothing was measured."
    elif study.protocol == "search" and run.pages["score"].isna().all():
        yield "No page has a score, for want of labels. Only the tests of which items were shown can be made."
    elif run.found.labelling:
        yield run.found.labelling
    if run.found.partial:
        yield "Figures of single pages' scores, and the published tests of them, are left out until more is labelled."
    yield from quality.delivery_warnings(run)
    yield from machines.warnings(run)
    if study.events["kind"].eq("amendment").any():
        yield "The experiment was amended while it ran. See Methods."
    if study.labels["source"].eq("model").any():
        yield quality.label_sources(run)
    if not run.found.planted["within"].all():
        yield "Not every estimate is within tolerance of what was planted. See Planted effects."


def _sections(run: Analysed, analysis: Mapping[str, Any]) -> list[Section]:
    return [
        *([headline.planted_section(run)] if run.study.simulated else []),
        headline.tests_section(run),
        *estimates.sections(run),
        *(search if run.study.protocol == "search" else tree).sections(run),
        *quality.sections(run),
        methods.section(run, analysis),
    ]


def _renamed(section: Section, name: str, title: str) -> Section:
    parts = [replace(b, name=name + b.name) if isinstance(b, Table | Figure) else b for b in section.parts]
    return Section(name + section.name, title + section.title, parts)


def _pooled(runs: Sequence[Analysed], resamples: int, seed: int) -> tuple[list[Finding], list[Section]]:
    runs = [run for run in runs if run.study.protocol == "tree"]
    if len(runs) < 2:
        return [], []
    tests, halves = pooled([run.found for run in runs], resamples, seed)
    deepest = words.text(pd.concat([run.pages["depth"] for run in runs]).max())
    sides = {
        "path": Behind.of("node", {"block": ["left", "right"]}),
        "depth": Behind.of("node", {"depth": [1, deepest]}),
    }

    def behind_test(test: Comparison) -> Behind:
        return sides[test.factor]

    def behind_row(row: Row) -> Behind:
        if row["run"] == _ALL_RUNS:
            return sides["path" if row["first"] == "left" else "depth"]
        return Behind.of("node", {"run": row["run"], "arm": [row["first"], row["second"]]})

    rows = [(run.name, test) for run in runs for test in run.found.published_trees if test.first in run.groups("arm")]
    parts: list[Part] = []
    if tests:
        caption = "Breadth and depth over the trees of all runs, paired within each tree (n). Not randomised."
        parts += [
            headline.tests_table("pooled", caption, tests, behind_test),
            *plots.effects(runs[0].plotter, "pooled", tests),
        ]
    published = tree.published([*rows, *((_ALL_RUNS, test) for test in halves)], behind_row)
    sections = [
        Section("pooled", "Breadth and depth, pooled", parts),
        Section("published", "Published method", published),
    ]
    return [finding(test, behind_test(test), "All runs: ") for test in tests], [s for s in sections if s.parts]
