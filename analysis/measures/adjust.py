"""Means of units that each lack some observations.

A cell is an observation that the units share: a step of one block. Cells differ far more than
units do, so a plain mean would mostly show which cells a unit lacks. No label of an arm is used here, so
the randomisation tests stay exact.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.frames import Floats, Ints, codes, numbers


def cells_of(pages: pd.DataFrame) -> Ints:
    """Pages that puppets of one block were shown together."""
    return codes(pages, ["block", "step"])


def unit_means(units: "pd.Series | Ints", cells: Ints, values: "pd.Series | Floats") -> pd.Series:
    """Each unit's mean over all cells, by least squares with a term for each unit and each cell.

    Where nothing is missing this is the plain mean. A unit with no value is left out.
    """
    value = numbers(values) if isinstance(values, pd.Series) else values
    known = np.isfinite(value)
    unit, names = pd.factorize(units[known])
    cell, value = pd.factorize(cells[known])[0], value[known]
    if not known.any():
        return pd.Series([], index=names, dtype=float)
    seen = sparse.csr_array((np.ones(len(value)), (unit, cell)))
    in_cell = np.bincount(cell)
    deviations = np.bincount(unit, value - (np.bincount(cell, value) / in_cell)[cell])
    shared = seen.multiply(1 / in_cell).tocsr() @ seen.T
    _, group = connected_components(shared, directed=False)
    # Units that share cells form a group, whose terms are made to add up to 0. Waves make many small groups.
    terms, pages = np.zeros(len(names)), np.bincount(unit)
    for members in np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1]):
        block = shared[members][:, members].toarray()
        terms[members] = np.linalg.solve(np.diag(pages[members]) - block + 1, deviations[members])
    cell_terms = np.bincount(cell, value - terms[unit]) / in_cell
    cell_group = np.zeros(len(in_cell), dtype=np.intp)
    cell_group[cell] = group[unit]
    level = (np.bincount(cell_group, cell_terms) / np.bincount(cell_group))[group]
    noise = 1e-12 * np.abs(value).max()
    return pd.Series(level + np.where(np.abs(terms) > noise, terms, 0), index=names)
