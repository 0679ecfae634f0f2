"""Jaccard's index between pages: the items that two have in common, as a share of all that either has."""

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.frames import Flags, Floats, Ints, codes, truths
from analysis.measures.definition import Measure
from analysis.measures.selection import Selection


def overlap(selection: Selection, measure: Measure, rows: pd.DataFrame) -> Floats:
    """By page, its mean overlap with the reference's pages of the same step, or with its puppet's earlier ones."""
    window = selection.window(measure)
    shows = np.bincount(rows["page"], minlength=len(selection.cell)) > 0
    if measure.earlier:
        own, others, group = window.pages, window.before, _same_request(selection, window.pages, window.before)
    else:
        own, group = window.both, selection.cell
        others = own & reference_of(selection, measure)[selection.puppet]
    own, others = own & shows, others & shows
    total = _indices(selection, rows, group, own, others).sum(axis=1)
    count = np.bincount(group, others)[group] - others
    return np.where(own & (count > 0), total / np.maximum(count, 1), np.nan)


def reference_of(selection: Selection, measure: Measure) -> Flags:
    """By puppet, whether it is in the arm, or at the level, that the overlap is with."""
    puppets = selection.study.puppets
    return truths(puppets[["arm", *selection.study.factors]].isin([measure.reference]).any(axis=1))


def between_puppets(selection: Selection, rows: pd.DataFrame, pages: Flags) -> pd.DataFrame:
    """Each two puppets' mean overlap over the steps that they share; NaN for none, and for a puppet and itself."""
    pages = pages & (np.bincount(rows["page"], minlength=len(pages)) > 0)
    present, puppet = np.unique(selection.puppet[pages], return_inverse=True)
    if not len(present):
        return pd.DataFrame()
    ones = np.ones(len(puppet))
    owns = sparse.csr_array((ones, (puppet, np.flatnonzero(pages))), (len(present), len(pages)))
    seen = sparse.csr_array((ones, (puppet, selection.cell[pages])))
    total = (owns @ _indices(selection, rows, selection.cell, pages, pages) @ owns.T).toarray()
    shared = (seen @ seen.T).toarray()
    np.fill_diagonal(shared, 0)
    names = selection.study.puppets["puppet"].iloc[present].tolist()
    return pd.DataFrame(total / np.where(shared > 0, shared, np.nan), index=names, columns=names)


def _same_request(selection: Selection, later: Flags, earlier: Flags) -> Ints:
    """A query is compared with the same query: pages are matched on the variables that both phases have."""
    pages = selection.study.pages
    known = pages[list(dict.fromkeys(["query", "sort", "moment", *selection.study.variables]))].notna()
    return codes(pages, ["puppet", *known.columns[known[later].any() & known[earlier].any()]])


def _indices(selection: Selection, rows: pd.DataFrame, group: Ints, own: Flags, others: Flags) -> sparse.csr_array:
    """Page by page: the index of each of `own` with each other page of its group that is among `others`."""
    shown = pd.DataFrame({"page": rows["page"], "item": pd.factorize(selection.column(rows, "item"))[0]})
    shown = shown.drop_duplicates().assign(group=lambda frame: group[frame["page"]])
    page, column = shown["page"].to_numpy(), codes(shown, ["group", "item"])
    first, second = (
        sparse.csr_array((np.ones(keep.sum()), (page[keep], column[keep])), (len(group), column.max(initial=0) + 1))
        for keep in (own[page], others[page])
    )
    common, size = (first @ second.T).tocoo(), np.bincount(page, minlength=len(group))
    index = common.data / (size[common.row] + size[common.col] - common.data) * (common.row != common.col)
    return sparse.csr_array((index, (common.row, common.col)), common.shape)
