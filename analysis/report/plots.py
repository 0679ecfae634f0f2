"""Figures and panels that both kinds of audit use."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, MaxNLocator

from analysis.inference.declared import is_similarity
from analysis.report import words
from analysis.report.document import Figure
from analysis.report.drawing import FAINT, FILL, INK, Plotter, series
from analysis.report.plain import LEVEL
from analysis.report.run import AXES
from analysis.results import Comparison

BOXES = "Boxes span the quartiles, with the median; whiskers reach the 5th and 95th percentiles."
ROW = 0.27
"""Inches for each row of a horizontal plot."""


def compact(value: float, _: Any = None) -> str:
    size, unit = next(((s, u) for s, u in ((1e9, "B"), (1e6, "M"), (1e3, "K")) if abs(value) >= s), (1, ""))
    return f"{round(value / size, 10) + 0:g}{unit}".replace("-", "−")


def compact_axis(axis: Any, ticks: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(compact))


def grid(canvas: Canvas, count: int, across: int, **shared: Any) -> list[Axes]:
    across = min(across, count)
    panels = list(canvas.subplots(math.ceil(count / across), across, squeeze=False, **shared).flat)
    for panel in panels[:count]:
        panel.tick_params(labelbottom=True)
    for panel in panels[count:]:
        panel.remove()
    return panels[:count]


def legend(canvas: Canvas, panels: Sequence[Axes], title: str | None = None) -> None:
    entries = {line.get_gid(): line for panel in panels for line in panel.lines if line.get_gid()}
    lines = list(entries.values())
    # Given outright, a label may start with an underscore.
    labels = [str(line.get_label())[1:] for line in lines]
    across = min(len(lines), 6) if sum(len(label) + 10 for label in labels) < 105 else 3
    canvas.legend(lines, labels, loc="outside lower center", ncols=across, title=title, handlelength=3)
    for panel in panels:
        for line in panel.lines:
            line.set_gid(None)


def named(index: int, name: Any) -> dict[str, Any]:
    """Makes a line the legend's entry number `index`."""
    return {"gid": f"{index}", "label": f" {words.short(name, 24)}"}


def rows(panel: Axes, names: Sequence[Any], length: int = 28) -> None:
    panel.set_yticks(range(len(names)), [words.short(name, length) for name in names])
    panel.set_ylim(len(names) - 0.4, -0.6)
    panel.tick_params(axis="y", length=0)
    panel.grid(axis="x")


def boxes(panel: Axes, groups: Mapping[str, Any], shift: float = 0, width: float = 0.55) -> None:
    filled = {index: np.asarray(values, float) for index, values in enumerate(groups.values()) if len(values)}
    if filled:
        panel.boxplot(
            list(filled.values()),
            positions=[index + shift for index in filled],
            orientation="horizontal",
            whis=(5, 95),
            widths=width,
            showfliers=False,
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": FILL, "linewidth": 0.7},
            medianprops={"color": INK, "linewidth": 1.6},
            whiskerprops={"linewidth": 0.7},
            capprops={"linewidth": 0.7},
        )
    for index in set(range(len(groups))) - set(filled):
        panel.text(0.5, index, "no data", transform=panel.get_yaxis_transform(), ha="center", va="center", color=FAINT)
    rows(panel, list(groups))


def effects(plotter: Plotter, name: str, tests: Sequence[Comparison]) -> list[Figure]:
    measures: dict[tuple[str, str | None], list[Comparison]] = {}
    for test in tests:
        if test.effect:
            measures.setdefault((test.measure, test.label), []).append(test)
    if not measures:
        return []

    def draw(canvas: Canvas) -> None:
        heights = [len(members) + 0.2 for members in measures.values()]
        panels = canvas.subplots(len(measures), squeeze=False, height_ratios=heights).flat
        for panel, ((measure, label), members) in zip(panels, measures.items(), strict=True):
            names = []
            for index, test in enumerate(members):
                effect, p = test.effect, test.p_adjusted
                assert effect is not None
                pair = " − ".join(words.short(level, 16) for level in (effect.first, effect.second))
                pair = pair.replace("depth ", "") if test.factor == "depth" else pair
                name = words.short(test.factor, 20) + ("" if is_similarity(measure) else f": {pair}")
                name = name if test.against is None or is_similarity(measure) else pair
                names.append(name if test.kind == "difference" else f"{name} ({test.kind})")
                if effect.low is not None and effect.high is not None:
                    panel.plot([effect.low, effect.high], [index, index], color=INK, marker="|")
                face = INK if p is not None and p <= LEVEL else "white"
                panel.plot(effect.difference, index, "o", color=INK, markerfacecolor=face, markersize=5)
            panel.axvline(0, color=FAINT, linewidth=0.8, linestyle="--", zorder=0.9)
            rows(panel, names, 60)
            compact_axis(panel.xaxis, 7)
            axis = AXES[measure] if label is None else f"Share labelled {words.short(label, 16)} ({measure} pages)"
            panel.set_xlabel(f"{axis}: {'across minus within' if is_similarity(measure) else 'difference'}")

    caption = "Effects with their 95% intervals, which are not corrected. Filled points are the findings with evidence."
    if all(test.p is None for test in tests):
        caption = "The differences so far. None has been tested."
    return [plotter.figure(name, caption, sum(0.62 + 0.2 * len(members) for members in measures.values()), draw)]


def planted(plotter: Plotter, table: pd.DataFrame) -> Figure:
    measures = [(str(measure), members) for measure, members in table.groupby("measure", sort=False)]

    def draw(canvas: Canvas) -> None:
        heights = [len(members) + 0.2 for _, members in measures]
        panels = list(canvas.subplots(len(measures), squeeze=False, height_ratios=heights).flat)
        for panel, (measure, members) in zip(panels, measures, strict=True):
            places, tolerance = range(len(members)), members["tolerance"]
            panel.barh(places, 2 * tolerance, 0.6, members["value"] - tolerance, color=FILL)
            panel.plot(members["value"], places, "|", color=INK, markersize=10, **named(0, "planted, ± tolerance"))
            mark = series(1, linestyle="", marker="o") | named(1, "estimated")
            panel.plot(members["estimate"].astype(float), places, **mark)
            panel.use_sticky_edges = False
            panel.axvline(0, color=FAINT, linewidth=0.8, linestyle="--", zorder=0.9)
            pairs = members[["factor", "level", "against"]].map(words.short, length=16).to_numpy()
            rows(panel, [f"{factor}: {level} − {against}" for factor, level, against in pairs], 60)
            compact_axis(panel.xaxis, 7)
            panel.set_xlabel(f"{AXES.get(measure, measure)}: difference")
        legend(canvas, panels)

    height = 0.3 + 0.58 * len(measures) + 0.2 * len(table)
    return plotter.figure(
        "planted", "Planted effects, with their tolerance, against the run's estimates.", height, draw
    )
