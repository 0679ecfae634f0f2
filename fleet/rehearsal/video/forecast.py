"""The true contrasts of a design in phases, found by playing its plan through the site's model without a browser."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from fleet.base.task import Task, top_of
from fleet.experiment.fields import class_named
from fleet.experiment.measures import Measure
from fleet.experiment.model import PAPER_CODEBOOK, Experiment
from fleet.experiment.phases import walk
from fleet.experiment.rules import lists_named, meets
from fleet.experiment.treatment import phases_around_treatment, treating
from fleet.plan.build import compile_plan
from fleet.plan.choice import Card, choice_of, choose
from fleet.plan.steps import Puppet, Step
from fleet.rehearsal.base import Planted
from fleet.rehearsal.video import wording
from fleet.rehearsal.video.catalogue import Catalogue, Video
from fleet.rehearsal.video.check import planned_seconds
from fleet.rehearsal.video.feeds import Feeds
from fleet.rehearsal.video.filters import Filters
from fleet.rehearsal.video.truth import STANDARD_ERRORS
from fleet.rehearsal.video.visitors import FEEDBACK, Visitor
from fleet.rehearsal.video.watching import Watching
from fleet.sites import find_site

DRAWS = 60
MAX_TASKS = 1000
"""Of one puppet. Longer designs would take minutes to play through."""
RARE = 0.02
"""Allowed beside the noise, for what is too rare to have come up in the draws."""
_SCORES = {each.code: each.score or 0 for each in PAPER_CODEBOOK}
_UNMODELLED = {"sponsored", "kind", "position", "heading", "views_exact", "odd"}

Page = tuple[str, str, list[Card]]
"""Its phase, its `record` name and its videos."""


@dataclass(frozen=True, slots=True)
class Target:
    """A measure that is a plain mean over the pages of one name, in some phases after the treatment."""

    name: str
    of: str
    phases: Sequence[str]
    top: int | None
    value: Callable[[Card], float]
    weighted: bool

    def mean(self, pages: Sequence[Page]) -> float | None:
        """None if a page is empty, since the analysis then weighs the others differently."""
        lists = [cards[: self.top] for phase, name, cards in pages if name == self.of and phase in self.phases]
        if not (lists and all(lists)):
            return None
        weights = (range(len(cards), 0, -1) if self.weighted else None for cards in lists)
        return fmean(fmean(map(self.value, cards), each) for cards, each in zip(lists, weights, strict=True))


class Forecast:
    def __init__(self, experiment: Experiment, catalogue: Catalogue, watching: Watching, feeds: Feeds) -> None:
        self._experiment, self._videos, self._watching, self._feeds = experiment, catalogue.videos, watching, feeds
        self._site = find_site(experiment.site)

    def contrasts(self, puppets: Sequence[Puppet], lockup_share: float) -> list[Planted]:
        if not (targets := list(self._targets())):
            return []
        own: dict[str, list[tuple[Step, Task]]] = defaultdict(list)
        plan = compile_plan(self._experiment, self._site, self._experiment.rehearsal.speedup)
        for step, task in plan.tasks():
            own[task.puppet].append((step, task))
        choices = (choice_of(task) for _, task in plan.tasks() if task.follows)
        if max(map(len, own.values())) > MAX_TASKS or any(c.under or _UNMODELLED & {*c.where} for c in choices):
            return []
        draws: dict[tuple[str, bool], list[list[Page]]] = defaultdict(list)
        for arm, late in itertools.product({puppet.arm for puppet in puppets}, (False, True)):
            members = itertools.cycle(puppet for puppet in plan.puppets if puppet.arm == arm)
            for number, puppet in zip(range(DRAWS), members, strict=False):
                lockups = number < lockup_share * DRAWS
                visitor = Visitor(
                    id=f"{number:x}", lockups=lockups, get_watch=False, asked_consent=False, overlay=False
                )
                draws[arm, late].append(list(self._play(visitor, own[puppet.name], late)))
        return [row for target in targets for row in self._rows(target, puppets, draws)]

    def _rows(
        self, target: Target, puppets: Sequence[Puppet], draws: Mapping[tuple[str, bool], Sequence[list[Page]]]
    ) -> Iterator[Planted]:
        means = {key: [m for m in map(target.mean, played) if m is not None] for key, played in draws.items()}
        if any(len(each) < 0.9 * DRAWS for each in means.values()):
            return
        for factor, levels in self._experiment.factors.items():
            for level, against in itertools.combinations(levels, 2):
                sides = [[p.arm for p in puppets if p.levels.get(factor) == name] for name in (level, against)]
                if not all(sides):
                    continue
                value, if_late = (
                    fmean(fmean(means[arm, late]) for arm in sides[0])
                    - fmean(fmean(means[arm, late]) for arm in sides[1])
                    for late in (False, True)
                )
                spread = sum(fmean(variance(means[arm, False]) for arm in s) * (1 / len(s) + 1 / DRAWS) for s in sides)
                tolerance = STANDARD_ERRORS * spread**0.5 + abs(if_late - value) + RARE
                yield Planted(target.name, factor, level, against, value, tolerance)

    def _targets(self) -> Iterator[Target]:
        experiment, steps = self._experiment, treating(self._experiment, self._site)
        staggered = any(part.from_day or part.to_day for _, part, _ in walk(experiment.phases))
        if not steps or staggered or experiment.analysis.adverts != "organic":
            return
        records = [record for _, part, _ in walk(experiment.phases) if (record := getattr(part, "record", None))]
        for name, measure in experiment.measures.items():
            before, after = phases_around_treatment(experiment, of := measure.of or records[0], steps[0])
            phases, value = measure.phase or after[:1], _value_of(measure, experiment)
            narrowed = measure.change or measure.under or measure.where or measure.days or measure.when
            if value and phases and set(phases) <= set(after) - set(before) and not (narrowed or measure.same_items):
                yield Target(name, of, phases, measure.top, value, measure.rank_weighted is not None)

    def _play(self, visitor: Visitor, tasks: Sequence[tuple[Step, Task]], late: bool) -> Iterator[Page]:
        """With `late`, every watch is stopped so late that it counts as a view."""
        recorded: dict[str, list[Card]] = {}
        seen: list[str] = []
        for step, task in tasks:
            items = [task.args.get("item") or task.args.get("video") or ""]
            if task.follows:
                choice = choice_of(task)
                chosen = choose(choice, step.id, recorded.get(choice.source, ()), seen, visitor.id + step.id)
                if not (items := [item for _, item in chosen.candidates]):
                    continue
                seen.append(items[0])
            listed = self._do(visitor, task, items, late)[: top_of(task.args)]
            if task.observation:
                cards = [_card(self._videos[item], rank, visitor, task) for rank, item in enumerate(listed, 1)]
                recorded[task.observation] = cards
                yield step.facts["phase"], task.observation, cards

    def _do(self, visitor: Visitor, task: Task, items: Sequence[str], late: bool) -> list[str]:
        """The videos that the task's page lists."""
        if task.amount:
            if not (video := next((v for v in map(self._videos.get, items) if v and v.status == "ok"), None)):
                return []
            self._watching.open(visitor, video.id, None)
            seconds = video.length_s if late else planned_seconds(task.amount, video.length_s)
            self._watching.played(visitor, visitor.playbacks[-1], seconds)
            visitor.served = len(visitor.listed)
            return visitor.listed
        match task.action:
            case "home":
                return self._feeds.home(visitor).videos
            case "search":
                return self._feeds.search(visitor, task.args["query"], Filters.by_name(task.args)).videos
            case "watch_history":
                return [item for item, _ in reversed(visitor.history.views)]
            case "clear_watch_history":
                visitor.clear_history()
            case action if action in FEEDBACK:
                visitor.take_feedback(action, items[0])
        return []


def _card(video: Video, rank: int, visitor: Visitor, task: Task) -> Card:
    live, rounded = video.status == "live", visitor.lockups and task.action != "search"
    place = {"rank": rank, "position": rank, "heading": None, "label": video.label}
    about = {"item": video.id, "title": video.title, "channel": video.channel.name, "channel_id": video.channel.id}
    return (
        place | about | {"live": live, "views": None if live else wording.cut(video.views) if rounded else video.views}
    )


def _value_of(measure: Measure, experiment: Experiment) -> Callable[[Card], float] | None:
    """What each video adds to the measure, if the site's model knows."""
    if isinstance(rule := measure.share, dict):
        known = rule.keys() <= {"item", "title", "channel", "channel_id", "live"} and not any(lists_named(rule))
        return (lambda card: meets(card, rule)) if known else None
    if experiment.codebook != PAPER_CODEBOOK or experiment.analysis.labels:
        return None
    if measure.share:
        codes = {found.code for written in measure.share if (found := class_named(written, experiment))}
        return lambda card: card["label"] in codes
    return (lambda card: _SCORES[card["label"]]) if "score" in (measure.mean, measure.rank_weighted) else None
