"""The design as a picture: what each arm does in each phase."""

import textwrap
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle

from analysis.report import words
from analysis.report.document import Figure
from analysis.report.drawing import FAINT, FILL
from analysis.report.run import Analysed

MOST_SPANS = 6
"""In one figure; a longer design takes several."""
MOST_ROWS = 14
_LETTERS = 108
"""About so many fit across a figure."""
_LINE = 0.135


def figures(run: Analysed) -> list[Figure]:
    spans = [span for span in run.study.methods.get("timeline") or () if span["first_day"] > 0]
    starts = range(0, len(spans), MOST_SPANS)
    return [_figure(run, spans[n : n + MOST_SPANS], "timeline" + f"-{n // MOST_SPANS + 1}" * bool(n)) for n in starts]


def _figure(run: Analysed, spans: list[Mapping[str, Any]], name: str) -> Figure:
    names, alike = run.names, dict[tuple[tuple[str, ...], ...], list[str]]()
    for arm in spans[0]["arms"]:
        alike.setdefault(tuple(tuple(_doing(each, span) for each in span["arms"][arm]) for span in spans), []).append(
            arm
        )
    room = _LETTERS // (len(spans) + 1) - 2

    def wrapped(lines: Any) -> str:
        return "\n".join(textwrap.fill(words.short(line, 70), room) for line in lines)

    table = [["", *(wrapped([words.capital(names.of(span["phase"])), _when(span)]) for span in spans)]]
    for cells, arms in list(alike.items())[:MOST_ROWS]:
        listed = [names.arm(arm) for arm in arms]
        listed[4:] = [f"and {len(listed) - 4} more"] if listed[5:] else listed[4:]
        table.append([wrapped(listed), *map(wrapped, cells)])
    heights = [max(cell.count("\n") for cell in row) + 1.9 for row in table]

    def draw(canvas: Canvas) -> None:
        panel = canvas.subplots()
        panel.set(xlim=(0, len(table[0])), ylim=(sum(heights), 0))
        panel.set_axis_off()
        for number, row in enumerate(table):
            top, middle = sum(heights[:number]), sum(heights[:number]) + heights[number] / 2
            for column, cell in enumerate(row):
                inner = bool(number and column)
                if inner:
                    look: dict[str, Any] = {
                        "facecolor": FILL if cell else "white",
                        "edgecolor": FAINT,
                        "linewidth": 0.5,
                    }
                    panel.add_patch(Rectangle((column + 0.02, top + 0.12), 0.96, heights[number] - 0.24, **look))
                text = cell or "waits" * inner
                left, align = (column + 0.05, "left") if column else (0.97, "right")
                panel.text(left, middle, text, ha=align, va="center", size=7.5, weight="normal" if inner else "bold")

    caption = "What each puppet does in each phase, by arm. Arms that take the same steps share a row"
    caption += f"; {MOST_ROWS} of {len(alike)} rows are shown." if len(alike) > MOST_ROWS else "."
    return run.plotter.figure(name, caption, 0.2 + _LINE * sum(heights), draw)


def _doing(doing: Mapping[str, Any], span: Mapping[str, Any]) -> str:
    remarks = ["recorded"] * bool(doing["record"]) + [_days(doing)] * (_days(doing) != _days(span))
    return str(
        doing["action"] + f" ×{doing['times']:,}" * (doing["times"] > 1) + f" ({', '.join(remarks)})" * bool(remarks)
    )


def _days(part: Mapping[str, Any]) -> str:
    first, last = part["first_day"], part["last_day"]
    return f"day {first}" if first == last else f"days {first} to {last}"


def _when(span: Mapping[str, Any]) -> str:
    return f"{_days(span)}, {span['at']}" if span["at"] else _days(span)
