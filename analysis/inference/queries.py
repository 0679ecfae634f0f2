"""Query stance and sort order, with the query as the unit. Neither is assigned at random."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.frames import codes, numbers
from analysis.inference.design import Design
from analysis.inference.means import compare_means
from analysis.measures.adjust import unit_means
from analysis.papers.marketplace import STANCES
from analysis.results import Comparison

MAX_DRAWS = 19_999
"""Fewer than for the headline: five sort orders make eleven tests, each with a stratum for every query."""


def query_tests(scores: pd.DataFrame, draws: int, seed: int) -> list[Comparison]:
    pages = scores[(scores["observation"] == "search") & scores["score"].notna()]
    if pages.empty:
        return []
    draws = min(draws, MAX_DRAWS)
    # Adjusting for puppet and day keeps a lost puppet or day from passing for an effect of the query.
    means = unit_means(codes(pages, ["query", "sort"]), codes(pages, ["puppet", "day"]), pages["score"])
    lists = pages.drop_duplicates(["query", "sort"]).assign(score=means.to_numpy())
    tests = []
    stanced = lists[lists["stance"].notna()]
    if stanced["stance"].nunique() > 1:
        of_queries = unit_means(stanced["query"], codes(stanced, ["sort"]), stanced["score"])
        levels = pd.Index(list(STANCES)).get_indexer(pd.Index(numbers(stanced.drop_duplicates("query")["stance"])))
        blank = Comparison("search", "stance", unit="query", randomised=False)
        design = Design(levels, np.zeros_like(levels), draws, seed)
        tests.append(compare_means(blank, design, numbers(of_queries), list(STANCES.values())))
    if lists["sort"].nunique() > 1:
        levels, sorts = pd.factorize(lists["sort"])
        blank = Comparison("search", "sort", unit="query", randomised=False)
        found = compare_means(
            blank, Design(levels, codes(lists, ["query"]), draws, seed), numbers(lists["score"]), list(sorts)
        )
        tests.append(replace(found, units=int((lists["query"].value_counts() > 1).sum())))
    return tests
