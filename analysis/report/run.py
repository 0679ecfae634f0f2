"""One run with its findings, and the report's ways of looking at it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.findings import Findings
from analysis.inference.declared import is_similarity, observation_of
from analysis.papers.marketplace import STANCES
from analysis.report import words
from analysis.report.document import Behind
from analysis.report.drawing import Plotter
from analysis.results import Comparison
from analysis.study import Study

AXES = {
    "search": "SERP-MS of search results",
    "home": "FSERP-MS of home pages",
    "node": "SERP-MS of recommendations",
    "views": "Mean views of recommendations",
    "entropy": "Channel entropy (bits)",
    "semantics": "Semantic similarity (cosine)",
    "search_lists": "Similarity of search results",
    "home_lists": "Similarity of home pages",
    "node_lists": "Similarity of recommendations",
}


@dataclass(frozen=True)
class Analysed:
    study: Study
    found: Findings
    name: str
    """The run's name, unique within the report."""
    seed: int
    """The seed that the findings were made with."""

    @cached_property
    def plotter(self) -> Plotter:
        return Plotter(self.study.simulated)

    @cached_property
    def experiment(self) -> Mapping[str, Any]:
        return self.study.methods.get("experiment") or {}

    @cached_property
    def pages(self) -> pd.DataFrame:
        """Every planned observation with its arm and whatever was measured of it."""
        pages = self.study.pages.merge(self.study.puppets[["puppet", "arm", "block", "replicate"]], on="puppet")
        for table, columns in (
            (self.found.scores, ["score", "lowest", "highest", "coverage"]),
            (self.found.nodes, ["views", "entropy"]),
        ):
            values = table.reindex(columns=["page", *columns]).set_index("page").astype(float)
            pages = pages.join(values.reindex(pages["page"]).reset_index(drop=True))
        pages.insert(0, "run", self.name)
        return pages

    def scored(self, observation: str, value: str = "score") -> pd.DataFrame:
        """The pages whose values may be described one by one."""
        if value == "score" and observation in self.found.partial:
            return self.pages[:0]
        return self.pages[(self.pages["observation"] == observation) & self.pages[value].notna()]

    @cached_property
    def factors(self) -> list[str]:
        """What figures group by: the factors, or the arms of a study that has none."""
        return list(self.study.factors) or ["arm"]

    def groups(self, factor: str) -> dict[str, list[str]]:
        """The puppets at each level of a factor, then those of each control arm."""
        puppets = self.study.puppets
        found = {
            level: puppets.loc[puppets[factor] == level, "puppet"].tolist()
            for level in self.study.factors.get(factor, ())
        }
        rest = puppets[puppets[factor].isna()] if found else puppets
        for arm, members in rest.groupby("arm", sort=True):
            found[f"{arm} (control)" if factor in self.study.factors else str(arm)] = members["puppet"].tolist()
        return found

    def behind(self, observation: str, **where: Any) -> Behind:
        return Behind.of(observation, {"run": self.name, **where})

    def behind_levels(self, observation: str, factor: str, *levels: Any) -> Behind:
        """The pages at some levels of a factor, or of a property of pages such as their sort order."""
        wanted = [words.text(level) for level in levels]
        puppets = self.study.puppets
        if factor in self.study.factors:
            arms = puppets.loc[puppets[factor].fillna(puppets["arm"]).isin(wanted), "arm"]
            return self.behind(observation, arm=sorted(set(arms))) if len(arms) else self.behind(observation)
        if factor == "stance":
            wanted = [str(stance) for stance, name in STANCES.items() if name in wanted]
        elif factor == "depth":
            wanted = [level.removeprefix("depth ") for level in wanted]
        column = "block" if factor == "path" else factor
        return self.behind(observation, **({column: wanted} if wanted and column in self.pages else {}))

    def behind_test(self, test: Comparison) -> Behind:
        if test.arms:
            return self.behind(observation_of(test.measure), arm=test.arms)
        levels: Iterable[str] = test.means
        if is_similarity(test.measure):
            sides = {"path": ("left", "right"), "depth": ("1", words.text(self.pages["depth"].max()))}
            levels = sides.get(test.factor, ())
        return self.behind_levels(observation_of(test.measure), test.factor, *levels)
