"""Which items matter most to the scores, and how far the unlabelled ones can still move them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from analysis.measures.scores import item_weights, scale_of, score_lists, top_items
from analysis.study import Study


@dataclass(frozen=True, slots=True)
class Bounds:
    """The least and most that the mean score of one kind of page can be, whatever the other labels turn out to be."""

    observation: str
    lowest: float
    highest: float

    @property
    def width(self) -> float:
        return self.highest - self.lowest


class Priority:
    """`weights` gives each scored item's share of the mean scores, heaviest first."""

    def __init__(self, study: Study) -> None:
        study = replace(study, labels=study.labels.iloc[:0])
        self._scale = scale_of(study)
        self._rows: dict[str, pd.DataFrame] = {}
        shares: list[pd.Series[float]] = []
        # Each kind of page has a finding of its own, so 26,000 searches must not drown 500 home pages.
        for observation, pages in study.pages.groupby("observation"):
            part = replace(study, pages=pages)
            if not (rows := top_items(part)).empty:
                self._rows[str(observation)] = rows[["page", "component", "rank", "item"]]
                weights = item_weights(part).set_index("item")["weight"]
                shares.append(weights / weights.sum())
        total = pd.concat(shares).groupby(level=0).sum() / len(shares) if shares else pd.Series(dtype=float)
        ordered = total.round(12).sort_values(ascending=False, kind="stable")
        self.weights: dict[str, float] = dict(zip(ordered.index, ordered.tolist(), strict=True))

    def bounds(self, labels: Mapping[str, str]) -> list[Bounds]:
        found = []
        for observation, rows in self._rows.items():
            scores = score_lists(rows.assign(label=rows["item"].map(labels)), self._scale)
            if scores["lowest"].notna().any():
                found.append(Bounds(observation, float(scores["lowest"].mean()), float(scores["highest"].mean())))
        return found
