"""A rehearsal's estimates against what its stand-in planted."""

import numpy as np
import pandas as pd

from analysis.frames import numbers
from analysis.measures.puppets import Measures, measure_puppets
from analysis.study import Study

_PLANTED = ["measure", "factor", "level", "against", "value", "tolerance"]


def planted_check(study: Study, means: pd.DataFrame | None = None) -> pd.DataFrame:
    """Each planted value with its `estimate`, and whether that is `within` tolerance; a missing one is not."""
    planted = pd.DataFrame(list(study.methods.get("planted") or ()), columns=_PLANTED)
    means = measure_puppets(Measures(study)) if means is None else means
    puppets = study.puppets

    def mean(measure: str, factor: str, level: str) -> float:
        chosen = puppets[factor].fillna(puppets["arm"]) if factor in puppets else puppets["arm"]
        rows = (means["measure"] == measure) & means["puppet"].isin(puppets.loc[chosen == level, "puppet"])
        return float(means.loc[rows, "adjusted"].astype(float).mean())

    estimate = np.array(
        [mean(measure, factor, a) - mean(measure, factor, b) for measure, factor, a, b, _, _ in planted.to_numpy()]
    )
    return planted.assign(
        estimate=estimate, within=np.abs(estimate - numbers(planted["value"])) <= numbers(planted["tolerance"]) + 1e-12
    )
