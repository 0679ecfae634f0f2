"""The queue as a priority sample (Duffield, Lund and Thorup 2007), of which every beginning is a sample too.

Each item has a size and a seeded random number u, and the queue is sorted by u / size. If it is labelled up to
the key t, an item was reached with probability min(1, t * size).
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

MINIMUM = 50
"""How many items from the start of the queue an estimate needs."""
CENSUS, CENSUS_SIZE = 20, 0.01
"""The queue starts with the items that have this share of the weight, up to this many."""


@dataclass(frozen=True)
class Draw:
    """The queue as it was handed out. `sizes` has the items that had no label when its series began.

    A run that grows gets a further draw with the same `seed`, so that what was labelled stays in the sample.
    """

    seed: str
    sizes: Mapping[str, float]

    @cached_property
    def rates(self) -> NDArray[np.float64]:
        """The sizes, but infinite in the census."""
        rates = np.fromiter(self.sizes.values(), float, len(self.sizes))
        heaviest = np.argsort(-rates, kind="stable")[:CENSUS]
        rates[heaviest[rates[heaviest] >= CENSUS_SIZE]] = np.inf
        return rates

    @cached_property
    def keys(self) -> NDArray[np.float64]:
        return _random_numbers(self.seed, self.sizes) / self.rates

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """The indices of the items, in the queue's order."""
        return np.lexsort((-np.array([*self.sizes.values()]), self.keys))

    def order(self) -> list[str]:
        items = list(self.sizes)
        return [items[index] for index in self.places]


def draw(sizes: Mapping[str, float], seed: str, known: Collection[str] = ()) -> Draw:
    """A queue of the items that are not `known`."""
    return Draw(seed, {item: size for item, size in sizes.items() if item not in known})


def _random_numbers(seed: str, items: Iterable[str]) -> NDArray[np.float64]:
    """From a hash, so that an item keeps its number whatever other items there are, in any version of numpy."""
    digests = b"".join(hashlib.blake2b(f"{seed}/{item}".encode(), digest_size=8).digest() for item in items)
    return np.asarray((np.frombuffer(digests, ">u8") + 0.5) / 2.0**64)
