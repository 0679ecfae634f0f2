"""Figures of differences and means, each with its interval, for any measure."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from analysis.report import words
from analysis.report.document import Figure
from analysis.report.drawing import ACCENT, FAINT, FILL, INK, NARROW, WIDTH, series
from analysis.report.plain import has_evidence
from analysis.report.plots import compact_axis, grid, legend, named, rows, with_intervals
from analysis.report.run import Analysed
from analysis.results import Comparison

_PART_OR_CHANGE = re.compile(r"^change in the (.*) from .* to .*$|^trend in the | (?:in the phase “.*”|up to day \d+)$")
MOST_PANELS = 8
MOST_GROUPS = 12
MOST_DOTS = 300
"""Beyond so many puppets, a dot for each only hides the mean."""


def effects(
    name: str, tests: Sequence[tuple[Analysed, Comparison]], remark: str = "", narrow: bool = False
) -> list[Figure]:
    """A panel for each measure, and a row for each test."""
    panels: dict[str, list[tuple[Analysed, Comparison]]] = {}
    for run, test in tests:
        if test.effect:
            panels.setdefault(run.names.effect_axis(test.measure, test.label, test.pairwise), []).append((run, test))
    if not panels:
        return []
    several = len({run.name for run, _ in tests}) > 1
    titles = [textwrap.fill(words.short(title, 130), 66 if narrow else 98) for title in panels]

    def draw(canvas: Canvas) -> None:
        heights = [len(members) + 0.2 for members in panels.values()]
        drawn = canvas.subplots(len(panels), squeeze=False, height_ratios=heights).flat
        first_of: dict[object, Axes] = {}
        for panel, title, members in zip(drawn, titles, panels.values(), strict=True):
            # The phases of one measure share a scale, so that a wash-out looks as small as it is.
            lead = members[0][1]
            if (
                first := first_of.setdefault((lead.measure.partition(".")[0], lead.label, lead.pairwise), panel)
            ) is not panel:
                panel.sharex(first)
            labels = [
                f"{words.short(run.name, 12)}: " * several + _effect_row(panel, index, run, test)
                for index, (run, test) in enumerate(members)
            ]
            _zero(panel)
            rows(panel, labels, 46 if narrow else 64)
            compact_axis(panel.xaxis, 4 if narrow else 7)
            _title_at_edge(panel, title)

    caption = (
        "A dot is the size of a difference, and its line the 95% interval. The dashed line is no difference. Filled "
        "dots are results that chance is unlikely to explain."
    )
    if all(test.p is None for _, test in tests):
        caption = "The differences so far. None has been tested, so none has an interval."
    height = sum(0.36 + 0.15 * (title.count("\n") + 1) for title in titles) + 0.16 * sum(map(len, panels.values()))
    return [tests[0][0].plotter.figure(name, caption + remark, height, draw, width=NARROW if narrow else WIDTH)]


def _effect_row(panel: Axes, index: int, run: Analysed, test: Comparison) -> str:
    """Draws the row, and gives its name. Groups that see different things lie to the right of 0."""
    effect, names, pairwise = test.effect, run.names, test.pairwise
    assert effect is not None
    turned = pairwise or (effect.difference < 0 and not isinstance(test.against, int | float))
    scale = (1 if pairwise else names.scale(test.measure, test.label)) * (-1 if turned else 1)
    colour = ACCENT if has_evidence(test) else INK
    if effect.low is not None and effect.high is not None:
        panel.plot([effect.low * scale, effect.high * scale], [index, index], color=colour, marker="|")
    face = colour if has_evidence(test) else "white"
    panel.plot(effect.difference * scale, index, "o", color=colour, markerfacecolor=face, markersize=5)
    if pairwise:
        return f"by {names.factor(test.factor)}" if test.against is None else " and ".join(map(names.of, test.sides))
    sides = (effect.second, effect.first) if turned else (effect.first, effect.second)
    pair = " − ".join(words.short(names.side(test, side), 24) for side in sides)
    if not test.sides and test.factor in ("stance", "sort"):
        pair = f"{'query' if test.factor == 'stance' else 'sort'}: {pair}"
    return pair if test.kind == "difference" else f"{pair} ({test.kind})"


def _zero(panel: Axes) -> None:
    panel.axvline(0, color=FAINT, linewidth=0.9, linestyle="--", zorder=1.9)


def _title_at_edge(panel: Axes, title: str) -> None:
    """Above the row names too, where a long title has room. A blank title keeps that room free."""
    panel.set_title("\n".join(" " * (title.count("\n") + 1)), pad=3)
    place: dict[str, Any] = {
        "xycoords": ("figure fraction", "axes fraction"),
        "textcoords": "offset points",
        "va": "bottom",
    }
    panel.annotate(title, (0, 1), (2, 2), weight="bold", in_layout=False, annotation_clip=False, **place)


def planted(run: Analysed) -> Figure:
    table, names = run.found.planted, run.names
    measures = [(str(measure), members) for measure, members in table.groupby("measure", sort=False)]

    def draw(canvas: Canvas) -> None:
        heights = [len(members) + 0.2 for _, members in measures]
        panels = list(canvas.subplots(len(measures), squeeze=False, height_ratios=heights).flat)
        for panel, (measure, members) in zip(panels, measures, strict=True):
            places = range(len(members))
            value, tolerance, estimate = (
                members[key].astype(float) * names.scale(measure) for key in ("value", "tolerance", "estimate")
            )
            panel.barh(places, 2 * tolerance, 0.6, value - tolerance, color=FILL)
            panel.plot(value, places, "|", color=INK, markersize=10, **named(0, "planted, ± tolerance"))
            panel.plot(estimate, places, **series(1, linestyle="", marker="o") | named(1, "estimated"))
            panel.use_sticky_edges = False
            _zero(panel)
            rows(panel, [names.minus(*pair) for pair in members[["level", "against"]].to_numpy()], 60)
            compact_axis(panel.xaxis, 7)
            _title_at_edge(panel, words.short(names.effect_axis(measure), 98))
        legend(canvas, panels)

    caption = "Planted effects, with their tolerance, against the run's estimates."
    return run.plotter.figure("planted", caption, 0.3 + 0.58 * len(measures) + 0.2 * len(table), draw)


def levels(run: Analysed) -> list[Figure]:
    """Each measure's estimate for each level and control, among its puppets' own means."""
    alone = [{factor: levels[0]} for factor, levels in run.study.factors.items() if len(levels) == 1]
    found = [one for one in run.found.estimates if one.label is None and one.group and one.value is not None]
    found = [one for one in found if run.controls or one.group not in alone]
    measures = list(dict.fromkeys(one.measure for one in found))[:MOST_PANELS]
    panels = {name: [one for one in found if one.measure == name][: 2 * MOST_GROUPS] for name in measures}
    if not panels:
        return []
    names, dots = run.names, len(run.study.puppets) <= MOST_DOTS
    means = run.found.puppet_means

    def draw(canvas: Canvas) -> None:
        heights = [len(members) + 0.2 for members in panels.values()]
        drawn = canvas.subplots(len(panels), squeeze=False, height_ratios=heights).flat
        for panel, (name, members) in zip(drawn, panels.items(), strict=True):
            scale, labels = names.scale(name), []
            for index, one in enumerate(members):
                ((factor, level),) = (one.group or {}).items()
                labels.append(names.group(factor, level))
                own = means[(means["measure"] == name) & means["puppet"].isin(run.at_level(factor, level))]["value"]
                if dots:
                    panel.plot(own.round(9) * scale, np.full(len(own), index + 0.28), "|", color=FAINT, markersize=4)
                low, value, high = (np.array([one.low, one.value, one.high], dtype=float).round(9) * scale).tolist()
                panel.plot([low, high], [index, index], color=ACCENT)
                panel.plot(value, index, "o", color=ACCENT)
            rows(panel, labels, 44)
            compact_axis(panel.xaxis, 7)
            _title_at_edge(panel, words.short(names.axis(name), 98))

    caption = "Each group's mean, with its 95% interval." + " A grey tick is one puppet's mean." * dots
    height = sum(0.55 + 0.21 * len(members) for members in panels.values())
    return [run.plotter.figure("means-by-level", caption, height, draw)]


def course(run: Analysed, name: str) -> list[Figure]:
    """A measure through the phases and days, or the rounds of a study that takes one day."""
    pages, names = run.values(name), run.names
    for later in (other for other in run.own_measures if other.startswith(f"{name}.")):
        pages["value"] = pages["value"].fillna(run.values(later)["value"])
    pages = pages.dropna(subset="value")
    # The values are those of single pages, in all phases and before any change is taken.
    title = _PART_OR_CHANGE.sub(r"\1", run.measure(name).title)
    names = replace(names, measures={name: replace(run.measure(name), title=title, change=None)})
    keys = ["phase", "day"]
    if pages.groupby("phase", dropna=False)["day"].nunique().max() == 1 and pages["query"].nunique() < 2:
        keys.append("round")
    pages = pages.assign(point=pages.groupby(keys, sort=False, dropna=False).ngroup())
    points = pages.drop_duplicates("point").sort_values("day", kind="stable").reset_index(drop=True)
    pages["point"] = pages["point"].map(pd.Series(points.index, points["point"]))
    factors = [factor for factor in run.factors if len(run.groups(factor)) <= MOST_GROUPS][:3]
    if len(points) < 2 or not factors:
        return []
    unit = "round" if "round" in keys and points["round"].nunique() > 1 else "day"
    phases = [(phase, rows.index) for phase, rows in points.groupby("phase", sort=False)]

    def draw(canvas: Canvas) -> None:
        for part, factor in zip(canvas.subfigures(len(factors), squeeze=False).flat, factors, strict=True):
            (panel,) = grid(part, 1, 1)
            groups = run.groups(factor)
            for index, (level, members) in enumerate(groups.items()):
                own = pages[pages["puppet"].isin(members)]
                means = own.groupby(["point", run.units(own)])["value"].mean() * names.scale(name)
                with_intervals(panel, means, index, len(groups), level)
            ticks = range(0, len(points), math.ceil(len(points) / 20))
            panel.set_xticks(ticks, [words.text(points[unit][n]) for n in ticks])
            for number, (phase, places) in enumerate(phases if phases[1:] else []):
                panel.axvspan(
                    places.min() - 0.5, places.max() + 0.5, color="#f1f1f1" if number % 2 else "white", zorder=0
                )
                label = words.short(names.of(phase), max(8, 90 * len(places) // len(points)))
                panel.text(
                    np.mean(places), 1.01, label, transform=panel.get_xaxis_transform(), ha="center", va="bottom"
                )
            panel.set(xlabel=unit.title(), xlim=(-0.5, len(points) - 0.5))
            panel.set_ylabel(textwrap.fill(words.short(names.axis(name), 90), 32))
            compact_axis(panel.yaxis)
            panel.grid(axis="y")
            legend(part, [panel], words.capital(words.short(names.of(factor))))

    caption = (
        f"The {names.measure(name)} as the study went on: each group's mean, with a 95% interval wherever it has more "
        f"than one {words.spaced(run.study.unit)}."
    )
    return [
        run.plotter.figure(
            f"course-{words.slug(name)}", caption, 2.9 * len(factors), draw, run.behind(run.measure(name).of)
        )
    ]
