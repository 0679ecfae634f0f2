"""The tree paper's comparison: a bootstrap of pairs of trees across arms against pairs within them.

It takes pairs that share a tree as independent, so it finds effects where there are none.
"""

from collections.abc import Sequence

import numpy as np

from analysis.frames import Floats
from analysis.papers.results import Bootstrap, TreeTest

RESAMPLES = 1_000_000


def bootstrap(across: Floats, within: Floats, resamples: int, seed: int) -> Bootstrap:
    """Resample both sets of pairs with replacement, and take the difference of their means each time.

    A resampled mean is a sum of independent draws, so its distribution is a convolution. The resamples are
    drawn from that distribution, on a grid far finer than their spread: time and memory do not grow with them.
    """
    centre = float(across.mean() - within.mean())
    terms = [(across - across.mean()) / len(across), (within.mean() - within) / len(within)]
    spread = float(np.sqrt(sum(term @ term for term in terms)))
    if spread <= 1e-12 * abs(centre):
        return Bootstrap(centre, (centre, centre), (centre, centre))
    size = 2 ** max(16, int(np.log2(2048 * np.sqrt(len(within)))))
    step = 32 * spread / size
    spectrum = np.ones(size // 2 + 1, dtype=complex)
    for term in terms:
        below, part = np.divmod(term / step, 1)
        points = np.concatenate([below, below + 1]).astype(int) % size
        spectrum *= np.fft.rfft(np.bincount(points, np.concatenate([1 - part, part]), size) / len(term)) ** len(term)
    chance = np.fft.fftshift(np.fft.irfft(spectrum)).clip(min=0)
    counts = np.random.default_rng(seed).multinomial(resamples, chance / chance.sum())
    effects = centre + step * (np.arange(size) - size // 2)
    ends = effects[np.searchsorted(np.cumsum(counts), resamples * np.array([0.025, 0.975, 0.005, 0.995]))].tolist()
    return Bootstrap(float(effects @ counts / resamples), (ends[0], ends[1]), (ends[2], ends[3]))


def compare_trees(
    measure: str, names: Sequence[str], first: Floats, second: Floats, resamples: int, seed: int
) -> TreeTest | None:
    """Each arm is an array of tree by node position, with a third axis for vectors; NaN where a node is missing."""
    trees, count = np.concatenate([first, second]), len(first)
    delta = _mean_differences(trees) if trees.ndim == 2 else _mean_cosines(trees)
    across, within = delta[:count, count:].ravel(), np.append(delta[:count, :count], delta[count:, count:])
    across, within = across[~np.isnan(across)], within[~np.isnan(within)]
    if not across.size:
        return None
    signed = bootstrap(across, within, resamples, seed)
    if trees.ndim > 2:
        return TreeTest(measure, names[0], names[1], None, None, signed, None, resamples)
    absolute = bootstrap(np.abs(across), np.abs(within), resamples, seed)
    means = float(np.nanmean(first)), float(np.nanmean(second))
    return TreeTest(measure, names[0], names[1], *means, signed, absolute, resamples)


def _mean_differences(trees: Floats) -> Floats:
    known = ~np.isnan(trees)
    sums = np.nan_to_num(trees) @ known.T
    return _over_shared(sums - sums.T, known)


def _mean_cosines(trees: Floats) -> Floats:
    lengths = np.linalg.norm(trees, axis=2, keepdims=True)
    directions = np.nan_to_num(trees / np.where(lengths > 0, lengths, np.nan)).reshape(len(trees), -1)
    return _over_shared(directions @ directions.T, lengths[:, :, 0] > 0).round(12)


def _over_shared(sums: Floats, known: np.ndarray) -> Floats:
    shared = known.astype(float) @ known.T
    return np.asarray(sums / np.where(shared > 0, shared, np.nan))
