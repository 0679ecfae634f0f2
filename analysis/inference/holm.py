"""Holm's correction for a family of tests."""

from collections.abc import Sequence

import numpy as np


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values. A test that could not be made has none, but still counts towards the family."""
    # statsmodels' multipletests runs the garbage collector at each call, which takes longer than the tests.
    values = np.array([1.0 if p is None else p for p in ps])
    order = np.argsort(values)
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(ps), 0, -1)).clip(max=1)
    return [None if p is None else float(adjusted) for p, adjusted in zip(ps, values, strict=True)]
