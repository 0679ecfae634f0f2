"""The contrasts that the generating model implies, and how far its noise can carry an estimate from them."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from fleet.experiment.model import Experiment, Search
from fleet.plan.steps import Puppet
from fleet.rehearsal.base import Planted
from fleet.rehearsal.shop.catalogue import SCORES
from fleet.rehearsal.shop.ranking import HOME_MIX, HOME_ROWS, PERSONAL_ROWS, ROW_LENGTH, Ranking
from fleet.rehearsal.shop.vocabulary import ACTIVITY_PULL, SORT_VALUES

CONTRASTS = (("treatment", "pro", "anti"), ("treatment", "pro", "neutral"), ("activity", "cart", "browse"))
STANDARD_ERRORS = 4.0
"""Normal noise takes one of six contrasts this far once in 2,600 runs."""
DRAWS = 600


@dataclass(frozen=True, slots=True)
class Mean:
    """A puppet's expected mean score, and that mean's variance."""

    value: float
    variance: float


def planted_contrasts(experiment: Experiment, ranking: Ranking, puppets: Sequence[Puppet]) -> list[Planted]:
    """`experiment` is furnished. Nothing is known of scores under another codebook."""
    search = experiment.search
    if not search or {c.code: c.score for c in experiment.codebook} != SCORES:
        return []
    interests = {puppet.name: _interests(search, puppet) for puppet in puppets}
    measures = {}
    if search.home:
        measures["home"] = {name: _home(search, ranking, liked) for name, liked in interests.items()}
    if experiment.analysis.adverts == "organic":
        kinds = {name: tuple(liked) if ranking.effects.search_bubble else () for name, liked in interests.items()}
        of_kind = {liked: _search(search, ranking, liked) for liked in set(kinds.values())}
        measures["search"] = {name: of_kind[liked] for name, liked in kinds.items()}
    rows = []
    for measure, means in measures.items():
        for setting, *values in CONTRASTS:
            for factor, levels in experiment.factors.items():
                named = {changes.get(setting): level for level, changes in levels.items()}
                pair = [named.get(value, "") for value in values]
                first, second = ([means[p.name] for p in puppets if p.levels.get(factor) == level] for level in pair)
                if first and second:
                    value = fmean(mean.value for mean in first) - fmean(mean.value for mean in second)
                    error = math.sqrt(sum(m.variance / len(group) ** 2 for group in (first, second) for m in group))
                    rows.append(Planted(measure, factor, pair[0], pair[1], value, STANDARD_ERRORS * error))
    return rows


def _interests(search: Search, puppet: Puppet) -> dict[str, float]:
    """Every item has been dealt with before a treated day's first page is saved, so these hold on all of them."""
    if not puppet.settings.activity:
        return {}
    items = search.items.get(puppet.settings.treatment or "", ())[: search.items_per_treatment]
    return dict.fromkeys(items, ACTIVITY_PULL[puppet.settings.activity])


def _treated_days(search: Search) -> int:
    """Arms are compared on these alone."""
    return search.days - search.baseline_days


def _weights(count: int) -> list[float]:
    return [(count - place) / (count * (count + 1) / 2) for place in range(count)]


def _home(search: Search, ranking: Ranking, interests: Mapping[str, float]) -> Mean:
    """Exact, since each place on the page draws its class independently."""
    personal = dict.fromkeys(SCORES, 0.0)
    for item, pull in interests.items():
        personal[ranking.catalogue.products[item].label] += ranking.effects.home_bubble * pull / len(interests)
    rest = 1 - sum(personal.values())
    personal = {label: chance + rest * HOME_MIX.get(label, 0) for label, chance in personal.items()}
    within_row = sum(weight**2 for weight in _weights(min(search.top, ROW_LENGTH)))
    value = spread = 0.0
    for row, weight in enumerate(_weights(HOME_ROWS)):
        mix = personal if row < PERSONAL_ROWS else HOME_MIX
        scored = [(score, chance) for label, chance in mix.items() if (score := SCORES[label]) is not None]
        total = sum(chance for _, chance in scored)
        first, second = (sum(score**power * chance for score, chance in scored) / total for power in (1, 2))
        value += weight * first
        spread += weight**2 * within_row * (second - first**2)
    return Mean(value, spread / (_treated_days(search) * (3 if interests else 2)))


def _search(search: Search, ranking: Ranking, liked: Sequence[str]) -> Mean:
    """The value leaves out what all puppets share, which cancels. The noise has no closed form, so it is drawn."""
    scores = [score for item in liked if (score := SCORES[ranking.catalogue.products[item].label]) is not None]
    cells = [(query.query, SORT_VALUES[sort]) for query in search.queries for sort in search.sorts]
    rng, interests = random.Random(0), dict.fromkeys(liked, 1.0)

    def draw(query: str, sort: str) -> float:
        top = ranking.search(query, sort, interests, rng)[: search.top]
        kept = [score for product in top if (score := SCORES[product.label]) is not None]
        return sum(weight * score for weight, score in zip(_weights(len(kept)), kept, strict=True))

    sample = rng.sample(cells, min(len(cells), DRAWS // 4))
    spread = fmean(variance(draw(*cell) for _ in range(DRAWS // len(sample))) for cell in sample)
    return Mean(ranking.effects.search_bubble * fmean(scores or [0]), spread / (_treated_days(search) * len(cells)))
