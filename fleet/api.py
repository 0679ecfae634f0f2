"""A run as data frames. docs/reference/api.md describes what is public here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from analysis.measures.nodes import node_measures
from analysis.measures.scores import page_scores
from analysis.study import Study
from fleet.errors import UserError
from fleet.results import tables

__all__ = ["RunData", "UserError", "open_run"]

TABLES = ("puppets", "pages", "items", "labels", "details", "treatments", "events", "scores", "nodes")
_CONTEXT = ["page", "puppet", "arm", "block", "replicate", "observation", "outcome", "usable"]


@dataclass(frozen=True, repr=False, eq=False)
class RunData:
    """A run as it stood when it was opened."""

    name: str
    simulated: bool
    finished: bool
    puppets: pd.DataFrame
    pages: pd.DataFrame
    items: pd.DataFrame
    labels: pd.DataFrame
    details: pd.DataFrame
    treatments: pd.DataFrame
    events: pd.DataFrame
    scores: pd.DataFrame
    nodes: pd.DataFrame

    @classmethod
    def _of(cls, study: Study) -> Self:
        def kept(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
            return frame[list(dict.fromkeys([*_CONTEXT, *study.factors, *columns]))].reset_index(drop=True)

        facts = ("day", "query", "stance", "sort", "moment", "depth")
        return cls(
            study.name,
            study.simulated,
            study.finished,
            **{name: getattr(study, name) for name in TABLES[:-2]},
            scores=kept(page_scores(study), *facts, "score", "lowest", "highest", "coverage"),
            nodes=kept(node_measures(study), "depth", "video", "views", "entropy"),
        )

    def __repr__(self) -> str:
        state = ["simulated" if self.simulated else "live", "finished" if self.finished else "unfinished"]
        return f"<RunData {self.name}: {', '.join(state)}, {len(self.pages):,} pages>"


def open_run(path: Path | str) -> RunData:
    """Read a run folder, finished or not. Nothing in it is changed."""
    return RunData._of(tables.load_study(Path(path)))
