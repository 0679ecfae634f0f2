"""Each measure over time."""

import numpy as np
import pandas as pd

from analysis.frames import codes
from analysis.measures.label_error import NEGLIGIBLE
from analysis.measures.measured import averaging
from analysis.measures.puppets import Measures

_TIME = ["phase", "day", "round"]


def course(measures: Measures) -> pd.DataFrame:
    """measure, phase, day, round, arm, mean (over the arm's pages; NaN where labels give only bounds), sd (between
    its puppets) and puppets.

    The rows are in the order of time. The baseline is there too, and a change is given as the values that change.
    """
    study, puppet = measures.study, measures.selection.puppet
    pages = study.pages.reindex(columns=_TIME).assign(arm=study.puppets["arm"].array[puppet])
    tables = []
    for name in measures.names:
        measured = measures.of(name)
        rows, group = pages[measured.known], np.full(len(pages), -1)
        group[measured.known] = codes(rows, [*_TIME, "arm"])
        firsts = rows.drop_duplicates([*_TIME, "arm"])
        weights = averaging(group, len(firsts))
        bias = abs(weights @ measured.error.open).sum(axis=1) if measured.error else 0
        mean = np.where(bias <= NEGLIGIBLE, weights @ measured.values, np.nan)
        own = pd.Series(measured.values[measured.known]).groupby([group[measured.known], puppet[measured.known]]).mean()
        sd, puppets = own.groupby(level=0).std().to_numpy(), own.groupby(level=0).size().to_numpy()
        tables.append(firsts.assign(measure=name, mean=mean, sd=sd + 0 * mean, puppets=puppets))
    columns = ["measure", *_TIME, "arm", "mean", "sd", "puppets"]
    return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
