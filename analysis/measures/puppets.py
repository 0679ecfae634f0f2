"""Each puppet's mean of each measure that has one number a page."""

import pandas as pd

from analysis.frames import with_arms
from analysis.inference.headline import puppet_means
from analysis.measures.nodes import node_measures
from analysis.measures.scores import page_scores
from analysis.study import Study


def measure_puppets(
    study: Study, scores: pd.DataFrame | None = None, nodes: pd.DataFrame | None = None
) -> pd.DataFrame:
    """measure, puppet, value and pages, with the puppet's arm and levels; from the given tables if there are any."""
    scores = page_scores(study) if scores is None else scores
    nodes = node_measures(study) if nodes is None else nodes
    sources = [(name, scores[scores["observation"] == name], "score") for name in ("search", "home", "node")]
    rows = []
    for measure, pages, column in [*sources, ("views", nodes, "views"), ("entropy", nodes, "entropy")]:
        counts = pages.groupby("puppet")[column].count().to_dict()
        rows += [(measure, puppet, value, counts[puppet]) for puppet, value in puppet_means(pages, column).items()]
    return with_arms(study, pd.DataFrame(rows, columns=["measure", "puppet", "value", "pages"]))
