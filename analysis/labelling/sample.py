"""Which labels are a sample: the beginning of a queue, as far as people have worked through it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.frames import Floats
from analysis.labelling.design import MINIMUM, Draw

_MARGIN = 1.5
"""A 95% margin in standard errors, times a usual spread of labels on a scale from -1 to 1."""


@dataclass(frozen=True)
class Sample:
    """Arrays over a study's `items`.

    `chance` is the probability that the queue had of reaching an item, and 1 where no draw speaks for it. Such an
    item counts as `reached`, and stands for itself alone. One that is reached but not `labelled` could be anything.
    A label of an item that was not reached came about in some other way, and is no part of the sample.
    """

    items: pd.Index
    chance: Floats
    reached: NDArray[np.bool_]
    labelled: NDArray[np.bool_]
    draw: Draw | None = None
    size: int = 0
    """How many labels the beginning of the queue has."""

    @property
    def stands_for(self) -> Floats:
        return np.asarray(self.reached / self.chance)

    @property
    def open(self) -> NDArray[np.bool_]:
        return self.reached & ~self.labelled

    def margin(self, sizes: Floats) -> float:
        """Roughly how far off a mean can be. It does not look at what the labels say, so choosing by it is fair."""
        variance = (np.square(sizes) * (1 / self.chance - 1)).sum()
        return float((sizes * self.stands_for)[self.open].sum() + _MARGIN * np.sqrt(variance))

    def describe(self) -> str:
        unlabelled, items = int((~self.labelled).sum()), len(self.labelled)
        if not unlabelled:
            return f"All {items:,} scored items are labelled."
        if self.draw is None:
            return (
                f"{unlabelled:,} of {items:,} scored items have no label from a person, and no sample from the "
                "labelling queue speaks for them, so intervals allow for any labels that they might have."
            )
        text = (
            f"{items - unlabelled:,} of {items:,} scored items have a label from a person. The first {self.size:,} of "
            "the labelling queue are a sample with known chances, by which estimates are weighted; intervals allow "
            "for its error."
        )
        if self.open.any():
            text += f" They also allow for any labels of {self.open.sum():,} items that it skipped or did not know of."
        return text


def find_sample(sizes: pd.Series, labelled: Collection[str], draws: Sequence[Draw]) -> Sample:
    """Of the queues that were handed out, the one that tells most; or none, if plain bounds are tighter."""
    known = sizes.index.isin(list(labelled))
    bare = Sample(sizes.index, np.ones(len(sizes)), np.ones(len(sizes), dtype=bool), known)
    if known.all():
        return bare
    samples = [sample for draw in draws if (sample := _sample_of(draw, sizes, known))]
    return min([bare, *samples], key=lambda sample: sample.margin(sizes.to_numpy()))


def reach(draw: Draw, sizes: pd.Series, known: NDArray[np.bool_], count: int) -> Sample:
    """The sample that the first `count` items of the queue are."""
    place, rates, keys = _queue(draw, sizes)
    chance, reached = np.ones(len(sizes)), np.ones(len(sizes), dtype=bool)
    if count < len(place):
        chance[place], reached[place[count:]] = np.minimum(1, keys[count] * rates), False
    return Sample(sizes.index, chance, reached, known, draw, int(known[place[:count]].sum()))


def _sample_of(draw: Draw, sizes: pd.Series, known: NDArray[np.bool_]) -> Sample | None:
    place, rates, keys = _queue(draw, sizes)
    if len(place) <= MINIMUM:
        return None
    # People skip items and disagree on some, so the sample goes on past a gap for as long as that pays.
    counts = np.unique(np.append(np.flatnonzero(~known[place]), len(place) - 1))
    counts = counts[counts >= MINIMUM]
    size, sure = sizes.to_numpy()[place], np.isinf(rates)
    gaps = np.where(known[place], 0, size)
    open_by_chance = _before(gaps / rates, counts) / keys[counts]
    error = np.sqrt(np.sum(np.square(size[~sure]) / rates[~sure]) / keys[counts])
    count = int(counts[np.argmin(np.maximum(open_by_chance, _before(gaps, counts)) + _MARGIN * error)])
    sample = reach(draw, sizes, known, count)
    return sample if sample.size >= MINIMUM else None


def _queue(draw: Draw, sizes: pd.Series) -> tuple[NDArray[np.intp], Floats, Floats]:
    """In the queue's order: where each of its items is among the study's, and its rate and key."""
    place = sizes.index.get_indexer(pd.Index(list(draw.sizes)))
    order = draw.places[place[draw.places] >= 0]
    return place[order], draw.rates[order], draw.keys[order]


def _before(values: Floats, counts: NDArray[np.intp]) -> Floats:
    return np.asarray(np.cumsum(values)[counts - 1])
