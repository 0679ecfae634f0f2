"""How well people agree with each other, and a model with them."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import krippendorff
import numpy as np

from fleet.labels.store import UNSIGNED
from fleet.labels.tally import Tally


@dataclass(frozen=True, slots=True)
class Pair:
    """Two people's agreement on the `items` that both have labelled."""

    authors: tuple[str, str]
    items: int
    agreed: float
    kappa: float | None


@dataclass(frozen=True, slots=True)
class Agreement:
    """Over the `items` that two or more people labelled, before any was settled. `kappa` is the pairs' mean.

    Neither measure is defined while only one class has been used.
    """

    items: int
    alpha: float | None
    kappa: float | None
    pairs: tuple[Pair, ...]


@dataclass(frozen=True, slots=True)
class ModelCheck:
    """The share of `compared` items on which the model gave people's label, and the share of their commonest one."""

    model: str | None
    model_accuracy: float | None
    baseline: float | None
    compared: int


def agreement(tally: Tally, items: Collection[str]) -> Agreement:
    """An unsigned file may be a copy of anyone's labels, so it is nobody's second opinion."""
    shared: list[list[str]] = []
    both: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    names: dict[str, str] = {}
    for item, given in tally.votes.items():
        signed = sorted(author for author in given if not author.startswith(UNSIGNED))
        if len(signed) > 1 and item in items:
            names |= {author: given[author].act.author for author in signed}
            shared.append([given[author].label for author in signed])
            for first, second in itertools.combinations(signed, 2):
                both[first, second].append((given[first].label, given[second].label))
    codes = sorted({label for labels in shared for label in labels})
    counts = np.array([[labels.count(code) for code in codes] for labels in shared])
    alpha = float(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")) if len(codes) > 1 else None
    pairs = tuple(_pair((names[first], names[second]), labels) for (first, second), labels in sorted(both.items()))
    # A pair that met on a few items must not weigh as much as one that shared the sample.
    known = [(pair.kappa, pair.items) for pair in pairs if pair.kappa is not None]
    kappa = sum(value * size for value, size in known) / sum(size for _, size in known) if known else None
    return Agreement(len(shared), alpha, kappa, pairs)


def _pair(authors: tuple[str, str], labels: Sequence[tuple[str, str]]) -> Pair:
    from statsmodels.stats.inter_rater import cohens_kappa

    codes, counts = sorted({code for pair in labels for code in pair}), Counter(labels)
    table = np.array([[counts[first, second] for second in codes] for first in codes])
    kappa = float(cohens_kappa(table, return_results=False)) if len(codes) > 1 else None
    return Pair(authors, len(labels), float(table.trace() / len(labels)), kappa)


def model_check(tally: Tally, items: Collection[str]) -> ModelCheck:
    suggested = {item: vote for item, vote in tally.suggested.items() if item in items}
    truth = {item: label for item, (label, _) in tally.by_people().items() if item in suggested}
    model = ", ".join(sorted({vote.act.author for vote in suggested.values()})) or None
    if not truth:
        return ModelCheck(model, None, None, 0)
    right = sum(suggested[item].label == label for item, label in truth.items())
    return ModelCheck(model, right / len(truth), max(Counter(truth.values()).values()) / len(truth), len(truth))


def label_quality(tally: Tally, items: Collection[str]) -> dict[str, Any]:
    """What the report says of the labels of `items`."""
    check, agreed = model_check(tally, items), agreement(tally, items)
    return {
        "model": check.model,
        "model_accuracy": check.model_accuracy,
        "compared": check.compared,
        "alpha": agreed.alpha,
        "kappa": agreed.kappa,
        "disputed": sum(item in items for item in tally.disputed),
    }
