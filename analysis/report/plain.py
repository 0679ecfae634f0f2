"""A test's result in plain words."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from analysis.inference.declared import is_similarity
from analysis.report import words
from analysis.report.document import Behind, Finding
from analysis.results import Comparison, Effect

LEVEL = 0.05

INTERVALS = {
    "randomisation": "by permutation",
    "model": "model-based",
    "simultaneous": "model-based, Tukey",
    "jackknife": "jackknife",
    "labelling": "allowing for labels",
    "bounds": "bounds",
}
_SUBJECTS = {
    "search": "the score of search results",
    "home": "the score of home pages",
    "node": "the score of recommendations",
    "views": "the popularity of recommendations",
    "entropy": "the variety of recommended channels",
    "semantics": "the subject matter of recommendations",
    "search_lists": "the choice and order of search results",
    "home_lists": "the choice and order of home-page items",
    "node_lists": "the choice and order of recommended videos",
}
_ITEMS = {"search": "search results", "home": "home-page items", "node": "recommendations"}
_UNITS = {"search": "SERP-MS", "home": "FSERP-MS", "node": "SERP-MS", "views": "views", "entropy": "bits"}
_OBSERVED = {
    "stance": "the query's stance",
    "sort": "the sort order",
    "path": "the path, left or right",
    "depth": "depth",
}


def finding(comparison: Comparison, behind: Behind | None, prefix: str = "") -> Finding:
    effect, p = comparison.effect, comparison.p_adjusted
    evidence, claim = p is not None and p <= LEVEL, _claim(comparison)
    if p is None:
        headline = f"Not tested: whether {claim}."
    elif evidence:
        headline = f"{words.capital(claim)}{_direction(comparison)}."
    elif comparison.smallest_p is not None and comparison.smallest_p > LEVEL:
        headline = f"Too little data to tell whether {claim}."
    elif effect and effect.interval == "bounds":
        headline = f"Too few labels to tell whether {claim}."
    else:
        headline = f"{'No evidence' if comparison.margin is None else 'Not shown'} that {claim}."
    detail = [_size(comparison, effect)] if effect else []
    if p is not None:
        detail.append(_test(comparison))
        if not evidence:
            detail.append(_doubt(comparison))
        elif comparison.margin is None and effect and effect.interval and (effect.low or 0) <= 0 <= (effect.high or 0):
            detail.append("The interval comes from another method than p and includes 0, so the size is uncertain.")
    detail += _delivery(comparison)
    if comparison.note:
        detail.append(words.capital(comparison.note.rstrip(".")) + ".")
    if evidence and comparison.exploratory:
        prefix += "Exploratory: "
    facts = {"test": comparison.name, **asdict(comparison)}
    return Finding(prefix + headline, " ".join(filter(None, detail)), evidence, facts, behind)


def _claim(test: Comparison) -> str:
    """What a small p would show."""
    subject = _SUBJECTS.get(test.measure, test.measure)
    if test.label is not None:
        subject = f"the share of {_ITEMS[test.measure]} labelled “{test.label}”"
    if test.kind == "change":
        subject = f"the change from the baseline in {subject}"
    factor, sides = f"“{words.spaced(test.factor)}”", words.listed(f"“{side}”" for side in test.sides)
    if test.margin is not None:
        among = f"the levels of {factor}" if test.against is None else sides
        return f"{subject} is equivalent, within {test.margin:g}, for {among}"
    if isinstance(test.against, int | float):
        return f"{subject} differs from the baseline of {test.against:g} for {sides} puppets"
    if test.against is not None:
        return f"{subject} differs between {sides}"
    if test.randomised:
        return f"{subject} depends on {factor}"
    return f"{subject} differs with {factor if test.sides else _OBSERVED.get(test.factor, factor)}"


def _direction(comparison: Comparison) -> str:
    effect = comparison.effect
    if effect is None or is_similarity(comparison.measure) or comparison.margin is not None:
        return ""
    middle = effect.difference if not math.isnan(effect.difference) else (effect.low or 0) + (effect.high or 0)
    if not middle:
        return ""
    if comparison.kind == "amplification":
        return ": it is higher, so amplified" if middle > 0 else ": it is lower, not amplified"
    high, low = (effect.first, effect.second) if middle > 0 else (effect.second, effect.first)
    high, low = f"“{high}”", f"“{low}”"
    if len(comparison.means) > 2:
        return f": highest for {high}, lowest for {low}"
    return f": higher for {high} than for {low}"


def _size(comparison: Comparison, effect: Effect) -> str:
    if is_similarity(comparison.measure):
        size = f"Similarity across groups minus similarity within them is {words.number(effect.difference)}"
    else:
        lead = "The widest difference" if len(comparison.means) > 2 else "The difference"
        lead += f", {effect.first} minus {effect.second},"
        unit = _UNITS[comparison.measure] if comparison.label is None else "as a share"
        if math.isnan(effect.difference):
            within = f", only bounds: {words.interval(effect.low, effect.high)} {unit}" if effect.interval else ""
            return f"{lead} has no estimate{within}. Label items in the queue's order to get one."
        size = f"{lead} is {words.number(effect.difference)} {unit}"
    if effect.low is None or effect.high is None:
        return f"{size}." if comparison.p is None else f"{size}; the data allow no interval."
    return f"{size} (95% interval {words.interval(effect.low, effect.high)}, {INTERVALS[effect.interval or 'model']})."


def _delivery(comparison: Comparison) -> Iterator[str]:
    if min(comparison.applied.values(), default=1) < 1:
        yield f"By assignment; treatment actions known to have taken effect: {words.shares(comparison.applied, 12)}."
    elif comparison.applied:
        yield "Every treatment action took effect."
    if any(comparison.flagged.values()):
        yield f"Flagged pages: {words.shares(comparison.flagged, 12)}."


def _test(comparison: Comparison) -> str:
    plural = {"puppet": "puppets", "tree": "trees", "query": "queries"}.get(comparison.unit)
    units = words.counted(comparison.units, comparison.unit, plural or f"values of “{comparison.unit}”")
    test = f"Corrected {words.p_is(comparison.p_adjusted)}, from {units}"
    test += "; not a declared test at the start, so exploratory." if comparison.exploratory else "."
    return test if comparison.randomised else f"{test} Not randomised."


def _doubt(comparison: Comparison) -> str:
    if comparison.smallest_p is not None and comparison.smallest_p > LEVEL:
        return f"No effect, however large, could have given p below {words.p_value(comparison.smallest_p)} here."
    if comparison.p == comparison.smallest_p:
        return f"Uncorrected, {words.p_is(comparison.p)} is the least that this test can give: it lacks power."
    effect = comparison.effect
    if effect is None or effect.low is None or effect.high is None:
        return "An effect is not ruled out."
    if comparison.margin is None and (effect.low > 0 or effect.high < 0):
        return "The interval leaves out 0, but it is not corrected for the other tests."
    return f"A difference as large as {words.number(max(-effect.low, effect.high))} is not ruled out."
