"""The headline tests: each factor on each measure, redrawn as the puppets were assigned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.frames import Floats, Ints, codes, numbers
from analysis.inference.design import MAX_DRAWS, Design
from analysis.inference.holm import holm
from analysis.inference.means import compare_means
from analysis.inference.similarity import compare_similarity, similarities, vector_similarities
from analysis.measures.adjust import unit_means
from analysis.results import Comparison


@dataclass(frozen=True)
class Assignment:
    """Which puppet got which levels. A factor is redrawn among puppets alike in block and other factors."""

    puppets: pd.DataFrame
    factors: Mapping[str, Sequence[str]]
    draws: int = MAX_DRAWS
    seed: int = 0

    def design(self, factor: str, with_data: pd.Index) -> tuple[pd.DataFrame, Design]:
        """The puppets that take part in the factor's test, which control arms do not, and their design."""
        puppets = self.puppets[self.puppets["puppet"].isin(with_data) & self.puppets[factor].isin(self.factors[factor])]
        levels = pd.Index(self.factors[factor]).get_indexer(pd.Index(puppets[factor]))
        strata = codes(puppets, ["block", *(other for other in self.factors if other != factor)])
        return puppets, Design(levels, strata, self.draws, self.seed)

    def test_means(self, measure: str, means: pd.Series) -> list[Comparison]:
        tests = []
        for factor, levels in self.factors.items():
            puppets, design = self.design(factor, means.index)
            values = numbers(means.reindex(puppets["puppet"]))
            tests.append(compare_means(Comparison(measure, factor), design, values, levels))
        return tests

    def test_similarity(self, measure: str, similarity: pd.DataFrame) -> list[Comparison]:
        tests = []
        for factor in self.factors:
            puppets, design = self.design(factor, similarity.index)
            pairs = similarity.reindex(index=puppets["puppet"], columns=puppets["puppet"]).to_numpy(dtype=float)
            tests.append(compare_similarity(Comparison(measure, factor), design, pairs, codes(puppets, ["block"])))
        return tests


def cells_of(pages: pd.DataFrame) -> Ints:
    """Pages that puppets of one block were shown together."""
    return codes(pages, ["block", "step"])


def puppet_means(pages: pd.DataFrame, column: str) -> pd.Series:
    return unit_means(pages["puppet"], cells_of(pages), pages[column])


def semantic_similarity(nodes: pd.DataFrame, vectors: Mapping[str, Floats]) -> pd.DataFrame:
    nodes = nodes[nodes["page"].isin(list(vectors))]
    if nodes.empty:
        return pd.DataFrame()
    return vector_similarities(nodes["puppet"], cells_of(nodes), np.array([vectors[p] for p in nodes["page"].tolist()]))


def list_similarity(pages: pd.DataFrame, weighed: pd.DataFrame) -> pd.DataFrame:
    """How alike puppets' pages are, as cosines of their items' rank weights. It needs no labels."""
    row = pd.Index(pages["page"]).get_indexer(pd.Index(weighed["page"]))
    item, weight = pd.factorize(weighed["item"])[0], numbers(weighed["weight"])
    return similarities(pages["puppet"], cells_of(pages), row[row >= 0], item[row >= 0], weight[row >= 0])


def corrected(tests: Sequence[Comparison], declared: Sequence[str] = ()) -> tuple[Comparison, ...]:
    """With Holm's correction: of the declared tests over those, made or not; of any other over all that were made."""
    ps = {test.name: test.p for test in tests}
    adjusted: dict[str, float | None] = {}
    for family in ([name for name, p in ps.items() if p is not None], list(dict.fromkeys(declared))):
        adjusted |= dict(zip(family, holm([ps.get(name) for name in family]), strict=True))
    return tuple(
        replace(test, p_adjusted=adjusted.get(test.name), exploratory=bool(declared) and test.name not in declared)
        for test in tests
    )
