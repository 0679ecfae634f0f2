"""Everything that the analysis finds in a run. The same run and seed give the same findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.caveats import caveats
from analysis.frames import Floats, numbers
from analysis.inference.assignment import Assignment
from analysis.inference.estimates import estimates
from analysis.inference.family import Declaration, corrected, headline_tests, withheld
from analysis.inference.queries import query_tests
from analysis.inference.similarity import list_similarity, semantic_similarity
from analysis.inference.trees import published_arms, within_trees
from analysis.measures import describe
from analysis.measures.noise import noise_floor
from analysis.measures.planted import planted_check
from analysis.measures.puppets import OF_NODES, Measures, measure_puppets
from analysis.measures.scores import page_scores, weigh
from analysis.measures.semantics import NoVectors, node_vectors
from analysis.papers.bootstrap import RESAMPLES
from analysis.papers.marketplace import published_tests
from analysis.results import Comparison, Estimate, GroupTest, TreeTest
from analysis.study import Study

WIDEST_BOUNDS = 0.1
"""Pages' own scores are described only if their bounds are on average no further apart than this."""


@dataclass(frozen=True)
class Findings:
    """`headline` tests the arms and `observed` other things; each is one family for Holm.

    The observations in `partial` have too few labels for anything that takes single pages' scores as they are.
    `labelling` says in words how the labels were used. The tables are described where they are made, in `measures`.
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
    estimates: tuple[Estimate, ...]
    declaration: Declaration
    partial: frozenset[str]
    labelling: str
    ended: bool


def findings(
    study: Study, resamples: int = RESAMPLES, seed: int | None = None, model: str | Path | None = None
) -> Findings:
    """`model` is the spaCy model's name or folder; the seed and the model are the study's unless given."""
    seed = study.seed if seed is None else seed
    measures, assignment = Measures(study), Assignment.of(study, resamples, seed)
    scores, nodes, notes = page_scores(study), measures.nodes, []
    try:
        vectors = node_vectors(measures.cut, model or study.vectors)
    except NoVectors as error:
        vectors = {}
        notes.append(f"Semantics were not measured: {error}.")
    if measures.cut is not study and (vectors or set(OF_NODES) & set(measures.names)):
        notes.append(
            f"Some lists were short, so views, entropy and semantics are of the first {measures.cut.top} "
            "recommendations of each node that has so many."
        )
    items = measures.items[["page", "component", "rank", "item", "label", "rating", "rating_count"]]
    of_page = study.pages.set_index("page")
    items = items.assign(observation=items["page"].map(of_page["observation"]), sort=items["page"].map(of_page["sort"]))
    shown, means = weigh(items, {}), measure_puppets(measures)

    # Labelled items are seldom a fair part of a page, so only the estimates and tests may rest on few of them.
    widths = (scores["highest"] - scores["lowest"]).groupby(scores["observation"]).mean()
    partial = frozenset(name for name in measures.scored if widths[name] > WIDEST_BOUNDS)
    whole = scores.assign(score=scores["score"].mask(scores["observation"].isin(partial)))
    described = items[~items["observation"].isin(partial)] if partial else items
    results, rated = described[described["observation"] == "search"], describe.rated_items(study, described)

    declaration = Declaration.of(study, assignment)
    treated = scores[numbers(scores["day"]) > study.baseline_days] if study.baseline_days else scores
    similarities = {f"{name}_lists": list_similarity(rows, shown) for name, rows in treated.groupby("observation")}
    similarities |= {"semantics": semantic_similarity(nodes, vectors)} if vectors else {}
    tests = headline_tests(measures, assignment, declaration, similarities)

    if study.protocol == "search":
        observed, trees = query_tests(study.pages, measures.of("search"), resamples, seed), []
        published = published_tests(study, whole, describe.with_stances(study, results), rated)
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
        headline=tests,
        observed=corrected(observed) if study.ended else withheld(observed),
        published=tuple(published) if study.ended else (),
        published_trees=tuple(trees) if study.ended else (),
        rank_shares=describe.rank_shares(study, results),
        rated_items=rated,
        label_table=describe.label_table(study, items),
        bounds=describe.bounds(whole),
        noise=noise_floor(whole, shown, seed),
        attrition=lost,
        planted=planted_check(study, means),
        notes=(*notes, *caveats(study, tests, declaration, lost)),
        estimates=estimates(measures, assignment),
        declaration=declaration,
        partial=partial,
        labelling=sample.describe() if (sample := measures.sample) and not sample.labelled.all() else "",
        ended=study.ended,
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
    return (corrected(paired), tuple(published)) if all(run.ended for run in runs) else (withheld(paired), ())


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
