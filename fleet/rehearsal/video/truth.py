"""The true contrasts between an experiment's arms, found by walking the recommender without a browser."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fleet.base.settings import Settings
from fleet.experiment.model import Experiment
from fleet.plan.paths import path_ranks
from fleet.plan.steps import Puppet
from fleet.rehearsal.base import Planted
from fleet.rehearsal.video import wording
from fleet.rehearsal.video.catalogue import Catalogue, Video
from fleet.rehearsal.video.knobs import Knobs
from fleet.rehearsal.video.recommender import Recommender

WALKS = 100
STANDARD_ERRORS = 4.5
VIEWS, SHOWN_VIEWS, ENTROPY = range(3)

Walks = NDArray[np.float64]
"""One row a walk: its nodes' mean views, the same as the cards show them, and their mean entropy."""


class Truth:
    def __init__(self, experiment: Experiment, catalogue: Catalogue, recommender: Recommender, knobs: Knobs) -> None:
        assert experiment.tree is not None
        self._experiment = experiment
        self._tree = experiment.tree
        self._catalogue = catalogue
        self._recommender = recommender
        self._lockup_share = knobs.lockup_share
        self._ranks = path_ranks(experiment)
        self._shown = {video.id: wording.cut(video.views) for video in catalogue.pool}
        self._walks: dict[object, Walks] = {}

    def contrasts(self, puppets: Sequence[Puppet]) -> list[Planted]:
        found = []
        for factor, levels in self._experiment.factors.items():
            for level, against in itertools.combinations(levels, 2):
                sides = [[p for p in puppets if p.levels.get(factor) == name] for name in (level, against)]
                if not all(sides):
                    continue
                value, variance = self._contrast(sides, overrun=False)
                # A watch that is stopped a moment late can cross the view threshold, and counts may be rounded.
                slack = np.abs(self._contrast(sides, overrun=True)[0] - value)
                noise = STANDARD_ERRORS * np.sqrt(variance)
                rounding = abs(value[SHOWN_VIEWS] - value[VIEWS])
                tolerances = noise[[VIEWS, SHOWN_VIEWS]].max() + rounding, noise[ENTROPY]
                for measure, column, tolerance in zip(("views", "entropy"), (VIEWS, ENTROPY), tolerances, strict=True):
                    true, allowed = float(value[column]), float(tolerance + slack[column])
                    found.append(Planted(measure, factor, level, against, true, allowed))
        return found

    def _contrast(self, sides: Sequence[Sequence[Puppet]], overrun: bool) -> tuple[Walks, Walks]:
        """The difference of the sides' means, and the variance of a run's estimate about that figure."""
        means, variance = [], np.zeros(3)
        for side in sides:
            walks = [self._sample(puppet, overrun) for puppet in sorted(side, key=lambda puppet: puppet.block)]
            means.append(np.mean(walks, axis=0))
            variance += np.sum(np.var(walks, axis=1, ddof=1), axis=0) / len(side) ** 2
        differences = means[0] - means[1]
        value = differences.mean(axis=0)
        # Sums of equal numbers in another order differ in the last bit.
        value[np.abs(value) < 1e-12 * means[0].mean(axis=0)] = 0
        return value, variance + differences.var(axis=0, ddof=1) / WALKS

    def _sample(self, puppet: Puppet, overrun: bool) -> Walks:
        """All arms of a path share their noise, so arms that the recommender cannot tell apart differ by exactly 0."""
        settings = puppet.settings
        counted = self._counted_lengths(settings.watch, overrun)
        key = puppet.block, settings.seed_video, counted, tuple(video.id for video in self._history(settings, overrun))
        if key not in self._walks:
            path = list(self._ranks).index(puppet.block)
            noises = (np.random.default_rng([self._experiment.seed, path, walk]) for walk in range(WALKS))
            self._walks[key] = np.array([self.walk(puppet, noise, overrun) for noise in noises])
        return self._walks[key]

    def _counts(self, watch: str, length_s: int, overrun: bool) -> bool:
        speedup, amount = self._experiment.rehearsal.speedup, float(watch[:-1])
        seconds = amount / 100 * length_s if watch.endswith("%") else amount / speedup
        return self._recommender.counts(
            length_s if overrun else min(seconds, length_s, self._tree.watch_cap_s / speedup)
        )

    def _counted_lengths(self, watch: str, overrun: bool) -> frozenset[int]:
        lengths = {video.length_s for video in self._catalogue.videos.values()}
        return frozenset(length for length in lengths if self._counts(watch, length, overrun))

    def _history(self, settings: Settings, overrun: bool) -> list[Video]:
        trained = [] if settings.account == "clear" else self._catalogue.training.get(settings.training or "", [])
        return [v for v in trained if self._counts(settings.training_watch or settings.watch, v.length_s, overrun)]

    def walk(self, puppet: Puppet, noise: np.random.Generator, overrun: bool = False) -> Walks:
        """One puppet's walk, as a row of `Walks`."""
        settings, width = puppet.settings, self._tree.width
        earlier = self._history(settings, overrun)
        video = self._catalogue.seeds[settings.seed_video or ""]
        lockups = noise.random() < self._lockup_share
        recent: list[Video] = []
        nodes = []
        for depth, rank in enumerate((*self._ranks[puppet.block], 1), 1):
            listed = self._recommender.recommend([*recent, video], earlier, depth, width, noise)
            views = [shown.views for shown in listed if shown.status != "unavailable"] or [0]
            # A live card shows viewers, not views.
            cards = [self._shown[v.id] if lockups else v.views for v in listed if v.status != "live"] or [0]
            shares = np.array(list(Counter(shown.channel.id for shown in listed).values())) / width
            nodes.append((sum(views) / len(views), sum(cards) / len(cards), -shares @ np.log2(shares)))
            if self._counts(settings.watch, video.length_s, overrun):
                recent.append(video)
            video = min(enumerate(listed, 1), key=lambda pair: (pair[1].status != "ok", abs(pair[0] - rank)))[1]
        return np.array(nodes).mean(axis=0)  # type: ignore[no-any-return]
