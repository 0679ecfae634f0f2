"""The noise floor: how much the pages of identically treated puppets differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.frames import codes, numbers

PERSISTENCE = 0.9
MAX_PAIRS = 5000


def overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """Jaccard's index."""
    return len(set(first) & set(second)) / len({*first, *second})


def rank_biased_overlap(first: Sequence[str], second: Sequence[str], persistence: float = PERSISTENCE) -> float:
    """Webber, Moffat and Zobel's extrapolated measure, to the depth of the shorter list. No item may repeat."""
    depth = min(len(first), len(second))
    places = {item: place for place, item in enumerate(second[:depth])}
    shared_from = [max(place, places[item]) for place, item in enumerate(first[:depth]) if item in places]
    agreement = np.bincount(np.array(shared_from, dtype=int), minlength=depth).cumsum() / np.arange(1, depth + 1)
    return float((1 - persistence) * agreement @ persistence ** np.arange(depth) + agreement[-1] * persistence**depth)


def noise_floor(scores: pd.DataFrame, ordered: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Means over pairs of pages from one step: of twins or, where there are none, of any two puppets.

    `ordered` has the items of each page in order. Each page is paired with one other, drawn at random.
    """
    rng = np.random.default_rng(seed)
    ordered = ordered.drop_duplicates(["page", "item"])
    items, rows_of = pd.factorize(ordered["item"])[0], ordered.groupby("page").indices
    rows = []
    for observation, pages in scores[scores["items"] > 0].groupby("observation", sort=False):
        for basis, alike in (("twins", ["step", "block", "arm"]), ("all puppets", ["step", "block"])):
            group = codes(pages, alike)
            order = np.lexsort((rng.random(len(pages)), group))
            pairs = np.column_stack([order[:-1], order[1:]])[np.diff(group[order]) == 0]
            if not len(pairs):
                continue
            pairs = rng.permutation(pairs)[:MAX_PAIRS]
            lists = [[items[rows_of[page]].tolist() for page in pair] for pair in pages["page"].to_numpy()[pairs]]
            means = np.mean([(overlap(a, b), rank_biased_overlap(a, b)) for a, b in lists], axis=0)
            gaps = pd.Series(np.ptp(numbers(pages["score"])[pairs], axis=1))
            rows.append((observation, basis, len(pairs), *means, gaps.mean()))
            break
    return pd.DataFrame(rows, columns=["observation", "basis", "pairs", "overlap", "rbo", "score_difference"])
