"""What the report calls a study's measures, groups and pages, and how it writes their values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from analysis.inference.declared import Declared
from analysis.measures.definition import SHARE, Measure
from analysis.papers import marketplace, trees
from analysis.papers.measures import about_misinformation
from analysis.report import words
from analysis.results import Comparison
from analysis.study import Study

MOST_LEVELS = 5
_SITES = {"amazon": "Amazon", "youtube": "YouTube"}
_ITEMS = {
    "search": "search results",
    "results": "search results",
    "home": "home-page items",
    "node": "recommendations",
    "up_next": "“up next” recommendations",
}
SORTS = {"price_up": "lowest price", "price_down": "highest price", "review": "best reviews"}
_OF_MISINFORMATION = {
    "treatment": "items opened",
    "pro": "pro-misinformation",
    "anti": "anti-misinformation",
    "mix": "mixed",
    "wishlist": "wish list",
}
_OF_TREES = {
    "seed_video": "first video",
    "main": "mainstream",
    "watch": "watch time",
    "interaction": "way of opening videos",
    "get": "load address",
    "full": "signed in",
    "cookies": "signed out",
    "clear": "history cleared",
}
_OBSERVED = {
    "stance": "the query's stance",
    "sort": "the sort order",
    "path": "which recommendation is followed",
    "depth": "the number of steps taken",
}
_SIDES = {"left": "always the first", "right": "always the last"}
_PLAIN = {
    "views": "popularity of recommendations",
    "entropy": "variety of recommended channels",
    "semantics": "subject matter of recommendations",
}
_EXPLAINED = {
    "entropy": "Variety is in bits: one bit more is like having twice as many kinds, all equally common.",
    "overlap": "Overlap is the share of items that two pages have in common.",
    "similarity": "Similarity is 1 for identical pages, and lower the less they share.",
    "rank_of": "Rank 1 is the top of the list.",
}


@dataclass(frozen=True)
class Names:
    """The experiment's own names come first. The keys of the two papers' designs have plain ones ready."""

    study: Study
    measures: Mapping[str, Measure]

    @cached_property
    def misinformation(self) -> bool:
        return about_misinformation(self.study)

    @cached_property
    def _known(self) -> dict[str, str]:
        known = dict(SORTS)
        known |= _OF_TREES if trees.fits(self.study) else {}
        if marketplace.fits(self.study) and not self.study.imported:
            known |= _OF_MISINFORMATION if self.misinformation else {}
        return known | dict(self.study.names)

    @words.textual
    def of(self, key: Any) -> str:
        """Of a factor, level, control, phase or sort order."""
        return words.text(self._known[key]) if not words.unknown(key) and key in self._known else words.spaced(key)

    def quoted(self, key: Any) -> str:
        return f"“{self.of(key)}”"

    @cached_property
    def _arms(self) -> dict[str, str]:
        arms = self.study.puppets.drop_duplicates("arm").to_dict("records")
        levels = {row["arm"]: [row[f] for f in self.study.factors if not words.unknown(row[f])] for row in arms}
        return {arm: ", ".join(map(self.of, own)) for arm, own in levels.items() if own}

    @words.textual
    def arm(self, arm: Any) -> str:
        return self._arms.get(arm) or self.of(arm)

    @words.textual
    def factor(self, key: str) -> str:
        """Also of who is compared with a control or a level, and of what pages differ in."""
        if key in _OBSERVED and key not in self.study.factors:
            return _OBSERVED[key].removeprefix("the ")
        who, _, against = key.partition(" vs ")
        return f"{self.of(who.rpartition('=')[2])} against {self.of(against)}" if against else self.of(key)

    def cause(self, test: Comparison) -> str:
        """Completes "depends on" and "differs with"."""
        return self.quoted(test.factor) if test.sides else _OBSERVED.get(test.factor, self.of(test.factor))

    def factors(self, keys: Sequence[str]) -> str:
        said = []
        for key in keys:
            levels = [self.of(level) for level in self.study.factors[key]]
            few = words.listed(levels, "or") if len(levels) <= MOST_LEVELS else f"{len(levels)} kinds"
            said.append(f"{self.of(key)} ({few})")
        return words.listed(said)

    @words.textual
    def group(self, factor: str | None, level: str | None) -> str:
        if words.unknown(factor):
            return "all"
        return f"{self.of(level)} (control)" if factor == "arm" else f"{self.of(factor)}: {self.of(level)}"

    def side(self, test: Comparison, side: str) -> str:
        return self.level(test.factor, side)

    @words.textual
    def level(self, factor: str, level: Any) -> str:
        if factor in self.study.factors or factor not in _OBSERVED or words.unknown(level):
            return self.of(level)
        if factor == "stance":
            return self.stance(level)
        return _SIDES.get(level) or self.of(level).replace("depth ", "step ")

    @words.textual
    def minus(self, first: Any, second: Any) -> str:
        return words.UNKNOWN if words.unknown(first) else f"{self.of(first)} − {self.of(second)}"

    @words.textual
    def stance(self, name: str) -> str:
        """The papers' words for the ends and middle of the scale, or else the codebook's own."""
        sign = next((sign for sign, word in marketplace.STANCES.items() if word == name), None)
        if sign is None or self.misinformation:
            return self.of(name)
        scores = {code: score for code, (_, score) in self.study.codebook.items() if score is not None}
        classes = [self.label(code) for code, score in scores.items() if (score > 0) - (score < 0) == sign]
        return words.listed(classes if sign else classes[:1], "or") or words.signed(sign)

    def site(self) -> str:
        name = self.study.methods.get("site")
        return _SITES.get(name or "") or (self.of(name) if name else "the site")

    @words.textual
    def items(self, observation: Any) -> str:
        own = self.study.names.get(observation)
        return own or _ITEMS.get(observation) or f"items on “{words.spaced(observation)}” pages"

    @words.textual
    def pages(self, observation: Any) -> str:
        kinds = {"search": "searches", "home": "home pages", "node": "video pages"}
        return kinds.get(observation) or f"“{self.of(observation)}” pages"

    def label(self, code: str) -> str:
        return self.study.codebook[code][0]

    def extreme_classes(self) -> list[str]:
        """The class with the highest score and that with the lowest, unless it is 0. With no scores, the first."""
        scores = {code: score for code, (_, score) in self.study.codebook.items() if score}
        ends = [end(scores, key=scores.__getitem__) for end in (max, min)] if scores else list(self.study.codebook)[:1]
        return list(dict.fromkeys(ends))

    def definition(self, name: str, label: str | None = None) -> Measure:
        """With a label, of that class's share."""
        measure = self.measures.get(name) or Measure(name, name, "mean", words.spaced(name))
        if label is None or words.unknown(label):
            return measure
        title = f"share of {self.items(measure.of)} labelled “{self.label(label)}”"
        return replace(measure, reducer="share", title=title, unit=SHARE, origin="")

    def measure(self, name: str, label: str | None = None) -> str:
        """A noun phrase that needs no paper to be understood."""
        measure = self.definition(name, label)
        if not measure.origin:
            what = "subject matter " if measure.field == "text" else "choice and order of items "
            return (
                re.sub("^similarity of the (text|items) ", what, measure.title) if measure.pairwise else measure.title
            )
        if measure.scored:
            return f"{'misinformation ' * self.misinformation}score of {self.items(measure.of)}"
        return _PLAIN.get(name) or f"choice and order of {self.items(measure.of)}"

    @words.textual
    def heading(self, name: str, label: str | None = None) -> str:
        return words.capital(self.measure(name, label))

    def test(self, test: Declared | Comparison) -> str:
        who = self.factor(test.subject if isinstance(test, Declared) else test.factor)
        kind = f" ({test.kind}{f', margin {test.margin:g}' if test.margin else ''})" * (test.kind != "difference")
        link = "by" if test.against is None else "against" if who == self.of(test.against) else "for"
        return f"the {self.measure(test.measure, test.label)}, {link} {who}{kind}"

    def _unit(self, name: str, label: str | None) -> str:
        measure = self.definition(name, label)
        return measure.unit or ("views" if measure.field == "views" and measure.reducer != "entropy" else "")

    def scale(self, name: str, label: str | None = None) -> float:
        """By which a figure multiplies the values."""
        return 100 if self._unit(name, label) == SHARE else 1

    def axis(self, name: str, label: str | None = None) -> str:
        unit, change = self._unit(name, label), self.definition(name, label).change
        unit = ("percentage points" if change else "%") if unit == SHARE else unit
        unit = f"{unit} a day".strip() if change == "per_day" else unit
        return self.heading(name, label) + f" ({unit})" * bool(unit)

    def effect_axis(self, name: str, label: str | None = None, pairwise: bool = False) -> str:
        if pairwise:
            return f"{self.heading(name)}: how unlike the groups are"
        return self.axis(name, label).replace(" (%)", " (percentage points)")

    def amount(self, name: str, label: str | None, value: Any, gap: bool = False, bare: bool = False) -> str:
        """In the measure's own unit. A `gap` is a difference, and a `bare` one leaves out a unit that follows."""
        if words.unknown(value):
            return words.UNKNOWN
        measure, unit = self.definition(name, label), self._unit(name, label)
        daily = " a day" * (measure.change == "per_day")
        if abs(value) >= 1e6 and not measure.of_money:
            said = f"{value / 1e6:,.2f} million {unit}".strip() + daily
        elif unit == SHARE and abs(value) >= 0.001:
            said = f"{100 * value:.1f}{' percentage points' if gap or measure.change else '%'}{daily}"
        elif measure.scored:
            said = (f"{value:.2f}" if abs(value) >= 0.1 else words.number(value)) + daily
        else:
            said = (replace(measure, unit=unit).gap if gap else replace(measure, unit=unit).amount)(value)
        if bare:
            said = " ".join(word for n, word in enumerate(said.split()) if n == 0 or word == "million")
        return f"−{said[1:]}" if said.startswith("-") else said

    def span(self, name: str, label: str | None, low: Any, high: Any, gap: bool = False) -> str:
        if words.unknown(low) or words.unknown(high):
            return words.UNKNOWN
        return " to ".join(self.amount(name, label, end, gap, bare=True) for end in (low, high))

    def explained(self, name: str, pairwise: bool = False) -> str:
        """What a reader must be told before the measure's values mean anything."""
        measure = self.definition(name)
        scores = sorted((score, meaning) for meaning, score in self.study.codebook.values() if score is not None)
        if pairwise or not (measure.scored and scores):
            return _EXPLAINED.get("similarity" if pairwise else measure.reducer, "")
        (low, lowest), (high, highest) = scores[0], scores[-1]
        return (
            f"A page's score runs from {words.signed(low)} (every item is labelled “{lowest}”) to {words.signed(high)} "
            f"(every item “{highest}”){'; items near the top count for more' * (measure.reducer == 'rank_weighted')}."
        )
