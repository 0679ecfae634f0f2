"""1,000,000 resamples of one row of the YouTube tables: python -m tests.bench.bootstrap

Two arms of 4 trees give 16 pairs across the arms and 32 within. Ours draws the resamples from the bootstrap
distribution, which it finds by convolution; scipy resamples the pairs. Time is the processor's.
"""

import statistics
import time
import tracemalloc

import numpy as np
from scipy import stats

from analysis.papers.bootstrap import RESAMPLES, bootstrap
from tests.bench.line import cost

ROUNDS = 7
BATCH = 20_000


def pairs():
    """Differences between the mean views of trees, which are skewed as real ones are."""
    trees = np.random.default_rng(0).lognormal(15, 1, (8, 50)).mean(axis=1) + np.repeat([2e6, 0], 4)
    delta = trees[:, None] - trees
    return delta[:4, 4:].ravel(), np.append(delta[:4, :4], delta[4:, 4:])


def ours(across, within, seed):
    return bootstrap(across, within, RESAMPLES, seed).ci95


def baseline(across, within, seed, batch=BATCH):
    def effect(first, second, axis):
        return first.mean(axis) - second.mean(axis)

    how = {"n_resamples": RESAMPLES, "batch": batch, "vectorized": True, "method": "percentile", "rng": seed}
    return tuple(stats.bootstrap((across, within), effect, **how).confidence_interval)


def measure() -> dict:
    data, times = pairs(), {ours: [], baseline: []}
    for seed in range(ROUNDS):
        intervals = []
        for side, seconds in times.items():
            began = time.process_time()
            intervals.append(side(*data, seed))
            seconds.append(time.process_time() - began)
        apart = np.abs(np.subtract(*intervals)).max() / np.ptp(intervals[1])
        assert apart < 0.005, f"the intervals differ by {apart:.2%} of their width: {intervals}"
    for side, (low, high) in zip(times, intervals, strict=True):
        tracemalloc.start()
        side(*data, 0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{side.__name__}: 95% interval {low:,.0f} to {high:,.0f}; peak memory {peak / 1e6:.1f} MB")
    return cost(*map(statistics.median, times.values()))


if __name__ == "__main__":
    print(measure())
