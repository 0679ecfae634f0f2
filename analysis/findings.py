"""Everything that the analysis finds in a run. The same run and seed give the same findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.caveats import caveats
from analysis.frames import Floats
from analysis.inference.headline import Assignment, corrected, list_similarity, semantic_similarity
from analysis.inference.queries import query_tests
from analysis.inference.trees import published_arms, within_trees
from analysis.measures import describe
from analysis.measures.nodes import node_measures
from analysis.measures.noise import noise_floor
from analysis.measures.planted import planted_check
from analysis.measures.puppets import measure_puppets
from analysis.measures.scores import page_scores, top_items, weigh
from analysis.measures.semantics import NoVectors, node_vectors
from analysis.papers.bootstrap import RESAMPLES
from analysis.papers.marketplace import published_tests
from analysis.results import Comparison, GroupTest, TreeTest
from analysis.study import Study


@dataclass(frozen=True)
class Findings:
    """`headline` tests what was assigned at random and `observed` what was not; each is one family for Holm.

    The tables are described where they are made: in scores, nodes, measures, describe, noise and planted.
    """

    scores: pd.DataFrame
    nodes: pd.DataFrame
    vectors: Mapping[str, Floats]
    puppet_means: pd.DataFrame
    headline: tuple[Comparison, ...]
    observed: tuple[Comparison, ...]
    published: tuple[GroupTest, ...]
    published_trees: tuple[TreeTest, ...]
    rank_shares: pd.DataFrame
    rated_items: pd.DataFrame
    label_table: pd.DataFrame
    bounds: pd.DataFrame
    noise: pd.DataFrame
    attrition: pd.DataFrame
    planted: pd.DataFrame
    notes: tuple[str, ...]


def findings(
    study: Study, resamples: int = RESAMPLES, seed: int | None = None, model: str | Path | None = None
) -> Findings:
    """`model` is the spaCy model's name or folder; the seed and the model are the study's unless given."""
    seed = study.seed if seed is None else seed
    scores, nodes, notes = page_scores(study), node_measures(study), []
    try:
        vectors = node_vectors(study, model or study.vectors)
    except NoVectors as error:
        vectors = {}
        notes.append(f"Semantics were not measured: {error}.")
    items = top_items(study)[["page", "component", "rank", "item", "label", "rating", "rating_count"]]
    of_page = study.pages.set_index("page")
    items = items.assign(observation=items["page"].map(of_page["observation"]), sort=items["page"].map(of_page["sort"]))
    results, rated = items[items["observation"] == "search"], describe.rated_items(study, items)
    shown, means = weigh(items, {}), measure_puppets(study, scores, nodes)

    assignment = Assignment(study.puppets, study.factors, resamples, seed)
    tests = []
    for measure, rows in means.groupby("measure", sort=False):
        tests += assignment.test_means(str(measure), rows.set_index("puppet")["value"])
    if vectors:
        tests += assignment.test_similarity("semantics", semantic_similarity(nodes, vectors))
    for observation, pages in scores.groupby("observation", sort=False):
        measure = f"{observation}_lists"
        declared = any(name.startswith(f"{measure}:") for name in study.declared_tests)
        if study.protocol == "search" or declared or pages["score"].isna().all():
            tests += assignment.test_similarity(measure, list_similarity(pages, shown))

    if study.protocol == "search":
        observed, trees = query_tests(scores, resamples, seed), []
        published = published_tests(study, scores, describe.with_stances(study, results), rated)
    else:
        table, published = _tree_nodes(0, nodes, vectors), []
        observed, halves = within_trees(table, resamples, seed)
        trees = published_arms(table, _arms(study), resamples, seed) + halves
    lost = describe.attrition(study)
    return Findings(
        scores=scores,
        nodes=nodes,
        vectors=vectors,
        puppet_means=means,
        headline=corrected(tests, study.declared_tests),
        observed=corrected(observed),
        published=tuple(published),
        published_trees=tuple(trees),
        rank_shares=describe.rank_shares(study, results),
        rated_items=rated,
        label_table=describe.label_table(study, items),
        bounds=describe.bounds(scores),
        noise=noise_floor(scores, shown, seed),
        attrition=lost,
        planted=planted_check(study, means),
        notes=(*notes, *caveats(study, tests, scores, lost)),
    )


def pooled(
    runs: Sequence[Findings], resamples: int = RESAMPLES, seed: int = 0
) -> tuple[tuple[Comparison, ...], tuple[TreeTest, ...]]:
    """Breadth and depth over the trees of several runs."""
    tables = [_tree_nodes(index, run.nodes, run.vectors) for index, run in enumerate(runs) if len(run.nodes)]
    if not tables:
        return (), ()
    nodes = pd.concat(tables, ignore_index=True)
    if len({len(vector) for run in runs for vector in run.vectors.values()}) > 1:
        nodes["semantics"] = None  # vectors of different models cannot be compared
    paired, published = within_trees(nodes, resamples, seed)
    return corrected(paired), tuple(published)


def _tree_nodes(run: int, nodes: pd.DataFrame, vectors: Mapping[str, Floats]) -> pd.DataFrame:
    semantics = pd.Series([vectors.get(page) for page in nodes["page"]], index=nodes.index, dtype=object)
    return nodes[["arm", "replicate", "block", "depth", "views", "entropy"]].assign(run=run, semantics=semantics)


def _arms(study: Study) -> list[str]:
    """In the order of the factors' levels, so that a difference has the sign of the headline's; controls last."""
    places = {
        name: study.puppets[name].map({level: i for i, level in enumerate(levels)})
        for name, levels in study.factors.items()
    }
    return [str(arm) for arm in study.puppets.assign(**places).sort_values([*places, "arm"])["arm"].unique()]
