"""The figures of a search audit."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter

from analysis.papers.marketplace import STANCES
from analysis.report import words
from analysis.report.document import Figure
from analysis.report.drawing import FILL, INK, series
from analysis.report.plots import BOXES, ROW, boxes, compact, compact_axis, grid, legend, named, rows
from analysis.report.run import AXES, Analysed

MOMENTS = ("after_action", "before_search", "after_search")
MOST_QUERIES = 40
_PLACES = {"search": "Search results", "home": "Home-page recommendations"}


def rank_shares(run: Analysed) -> list[Figure]:
    shares = run.found.rank_shares
    if shares.empty or shares["share"].isna().all():
        return []
    order = run.pages["sort"].dropna().unique().tolist()
    sorts = sorted(shares.groupby("sort"), key=lambda group: order.index(group[0]))

    def draw(canvas: Canvas) -> None:
        panels = grid(canvas, len(sorts), 3, sharex=True, sharey=True)
        for panel, (sort, members) in zip(panels, sorts, strict=True):
            for index, stance in enumerate(STANCES):
                line = members[members["stance"] == stance].sort_values("rank")
                style = series(index, markersize=3) | named(index, STANCES[stance])
                panel.plot(line["rank"], line["share"], **style)
            panel.set_title(f"Sort: {words.short(sort, 22)}")
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
            panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            panel.set_xlabel("Rank")
            panel.grid(axis="y")
        panels[0].set_ylim(bottom=0)
        canvas.supylabel("Share of labelled results")
        legend(canvas, panels, "Stance of the item")

    caption = "The share of each stance among the labelled results at each rank, in each sort order."
    height = 0.5 + 1.8 * math.ceil(len(sorts) / 3)
    return [run.plotter.figure("stance-by-rank", caption, height, draw, run.behind("search"))]


def by_stance(run: Analysed) -> list[Figure]:
    pages = run.scored("search")
    groups = {STANCES[stance]: pages.loc[pages["stance"].eq(stance).fillna(False), "score"] for stance in STANCES}
    groups = {name: scores for name, scores in groups.items() if len(scores)}
    if not groups:
        return []

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(len(groups) + 1, sharex=True)
        for panel, (name, scores) in zip(panels, groups.items(), strict=False):
            weights = np.full(len(scores), 1 / len(scores))
            # Bins are centred on 0, where many pages lie exactly.
            panel.hist(scores, np.linspace(-1.025, 1.025, 42), weights=weights, color=FILL, ec=INK, linewidth=0.5)
            panel.set_title(f"Stance of the query: {name}; {words.counted(len(scores), 'page')}")
            panel.set_ylabel("Share of pages")
            panel.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
            panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            if panel is not panels[0]:
                panel.sharey(panels[0])
        panels[0].autoscale(axis="y")
        boxes(panels[-1], groups)
        panels[-1].set(xlabel=AXES["search"], ylabel="Query", xlim=(-1.05, 1.05))

    caption = f"Scores of search pages by the stance of the query. {BOXES}"
    return [run.plotter.figure("score-by-stance", caption, 1.3 + 1.1 * len(groups), draw, run.behind("search"))]


def by_column(run: Analysed, column: str, noun: str) -> list[Figure]:
    pages = run.scored("search")
    if pages[column].nunique() < 2:
        return []
    groups = {str(name): scores for name, scores in pages.groupby(column, sort=False)["score"]}
    caption = f"Scores of search pages by {noun}. {BOXES}"
    if column == "query":
        names = sorted(groups, key=lambda name: -groups[name].median())
        if len(names) > MOST_QUERIES:
            caption += f" The {MOST_QUERIES // 2} highest and lowest of {len(names)} queries."
            names = names[: MOST_QUERIES // 2] + names[-MOST_QUERIES // 2 :]
        groups = {name: groups[name] for name in names}

    def draw(canvas: Canvas) -> None:
        panel = canvas.subplots()
        boxes(panel, groups)
        rows(panel, list(groups), 36)
        panel.set(xlabel=AXES["search"], ylabel=words.capital(noun), xlim=(-1.05, 1.05))

    height = 0.8 + (0.17 if len(groups) > 10 else ROW) * len(groups)
    return [run.plotter.figure(f"score-by-{column}", caption, height, draw, run.behind("search"))]


def ratings(run: Analysed) -> list[Figure]:
    rated = run.found.rated_items
    if rated.empty or rated[["rating", "rating_count"]].isna().all(axis=None):
        return []
    places = [place for place in _PLACES if (rated["observation"] == place).any()]

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(len(places), 2, squeeze=False, sharey=True, sharex="col")
        for pair, place in zip(panels, places, strict=True):
            items = rated[rated["observation"] == place]
            for panel, column in zip(pair, ("rating", "rating_count"), strict=True):
                boxes(panel, {STANCES[s]: items.loc[items["stance"] == s, column].dropna() for s in STANCES})
                panel.set_title(_PLACES[place])
            pair[0].set_ylabel("Item's stance")
        stars, counts = panels[-1]
        stars.set_xlabel("Rating (stars)")
        counts.set_xscale("symlog", linthresh=1, linscale=0.5)
        counts.set_xlim(0, max(10, 1.5 * rated["rating_count"].fillna(0).max()))
        counts.xaxis.set_major_formatter(FuncFormatter(compact))
        counts.xaxis.set_minor_locator(NullLocator())
        counts.set_xlabel("Number of ratings (logarithmic scale)")

    caption = f"Ratings of unique items by their stance, as last shown on any page. {BOXES}"
    return [run.plotter.figure("ratings", caption, 0.5 + 1.3 * len(places), draw, run.behind("search"))]


def by_factor(run: Analysed, factor: str, name: str) -> list[Figure]:
    measures = [measure for measure in _PLACES if len(run.scored(measure))]
    if not measures:
        return []
    groups, means = run.groups(factor), run.found.puppet_means

    def draw(canvas: Canvas) -> None:
        panels = grid(canvas, len(measures), 2, sharey=True, sharex=True)
        for panel, measure in zip(panels, measures, strict=True):
            pages, own = run.scored(measure), means[means["measure"] == measure]
            scores = {level: pages.loc[pages["puppet"].isin(members), "score"] for level, members in groups.items()}
            boxes(panel, scores, shift=-0.15, width=0.38)
            for index, members in enumerate(groups.values()):
                values = own.loc[own["puppet"].isin(members), "value"]
                style = series(1, linestyle="", marker="o", markerfacecolor="none")
                panel.plot(values, np.full(len(values), index + 0.24), **style, **named(0, "mean of one puppet"))
            compact_axis(panel.xaxis)
            panel.set_xlabel(AXES[measure])
        panels[0].set_ylabel(words.capital(words.short(words.spaced(factor), 20)))
        legend(canvas, panels)

    caption = f"Scores by {words.spaced(factor)}: pages as boxes, puppets as circles. {BOXES}"
    return [run.plotter.figure(f"score-by-{name}", caption, 1.0 + 0.38 * len(groups), draw, run.behind(measures[0]))]


def home_by_day(run: Analysed, factor: str, name: str) -> list[Figure]:
    pages, groups = run.scored("home"), run.groups(factor)
    moments = [moment for moment in MOMENTS if (pages["moment"] == moment).any()]
    if not moments or len(groups) > 12:
        return []
    days = pd.RangeIndex(1, int(pages["day"].max()) + 1)

    def draw(canvas: Canvas) -> None:
        panels = grid(canvas, len(moments), 3, sharex=True, sharey=True)
        for panel, moment in zip(panels, moments, strict=True):
            for index, (level, members) in enumerate(groups.items()):
                own = pages[(pages["moment"] == moment) & pages["puppet"].isin(members)]
                line = own.groupby("day")["score"].mean().reindex(days)
                panel.plot(days, line, **series(index, markersize=3.5), **named(index, level))
            panel.set(title=words.capital(words.spaced(moment)), xlabel="Day", xlim=(0.5, len(days) + 0.5))
            panel.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
            panel.grid(axis="y")
        # The range of the pages themselves, so that the axis does not blow up the noise of a factor with no effect.
        panels[0].update_datalim([(1, score) for score in pages["score"].quantile([0.05, 0.95])])
        panels[0].autoscale(axis="y")
        panels[0].set_ylabel("Mean FSERP-MS")
        legend(canvas, panels, words.capital(words.short(words.spaced(factor))))

    caption = f"The mean score of home pages on each day by {words.spaced(factor)}, at each moment of capture."
    caption += " A lost page changes which puppets a point covers; the tests adjust for that."
    height = 2.4 + 0.18 * math.ceil(len(groups) / 3)
    return [run.plotter.figure(f"home-by-day-{name}", caption, height, draw, run.behind("home"))]
