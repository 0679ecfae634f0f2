"""A test's result in words: a claim, its size for any reader, and the statistics for one who wants them."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace

from analysis.measures.definition import SHARE
from analysis.report import words
from analysis.report.document import Behind, Finding
from analysis.report.names import Names
from analysis.report.run import Analysed
from analysis.results import Comparison, Effect

LEVEL = 0.05
LONGEST_LIST = 50
"""Up to this length, a share is also given as so many items of a list."""

INTERVALS = {
    "randomisation": "by permutation",
    "model": "model-based",
    "simultaneous": "model-based, Tukey",
    "jackknife": "jackknife",
    "labelling": "allowing for labels",
    "bounds": "bounds",
}


def has_evidence(test: Comparison) -> bool:
    return test.p_adjusted is not None and test.p_adjusted <= LEVEL


def finding(run: Analysed, test: Comparison, prefix: str = "", behind: Behind | None = None) -> Finding:
    names, effect, p, evidence = run.names, test.effect, test.p_adjusted, has_evidence(test)
    claim = _claim(names, test)
    if p is None:
        headline = f"Not tested: whether {claim}."
    elif evidence:
        headline = f"{words.capital(claim)}{_direction(names, test)}."
    elif test.smallest_p is not None and test.smallest_p > LEVEL:
        headline = f"Too little data to tell whether {claim}."
    elif effect and effect.interval == "bounds":
        headline = f"Too few labels to tell whether {claim}."
    else:
        headline = f"{'No evidence' if test.margin is None else 'Not shown'} that {claim}."
    note = [words.capital(test.note.rstrip(".")) + "."] if test.note else []
    plain = [*(_in_everyday_words(run, test, _higher_first(test, effect)) if effect else note)]
    detail = [*_in_classes(run, test), _size(names, test, effect)] if effect else []
    if p is not None:
        detail.append(_test(test))
        if not evidence:
            detail.append(_doubt(names, test))
        elif test.margin is None and effect and effect.interval and (effect.low or 0) <= 0 <= (effect.high or 0):
            detail.append("The interval comes from another method than p and includes 0, so the size is uncertain.")
    detail += [*_days(test), *_delivery(names, test), *note]
    if evidence and test.exploratory:
        prefix += "Exploratory: "
    facts = {"test": test.name, **asdict(test)}
    return Finding(
        prefix + headline, " ".join(plain), " ".join(detail), evidence, facts, behind or run.behind_test(test)
    )


def _claim(names: Names, test: Comparison) -> str:
    """What a small p would show."""
    subject = f"the {names.measure(test.measure, test.label)}"
    if test.kind == "change":
        subject = f"the change from the baseline in {subject}"
    sides = words.listed(map(names.quoted, test.sides))
    if test.margin is not None:
        among = f"the levels of {names.quoted(test.factor)}" if test.against is None else sides
        return f"{subject} is equivalent, within {_gap(names, test, test.margin)}, for {among}"
    if isinstance(test.against, int | float):
        who = "" if test.sides == ("all",) else f" for {sides} puppets"
        if not test.against:
            return f"{subject} differs from 0{who}"
        return f"{subject} differs from the baseline of {names.amount(test.measure, test.label, test.against)}{who}"
    if test.against is not None:
        return f"{subject} differs between {sides}"
    return f"{subject} {'depends on' if test.randomised else 'differs with'} {names.cause(test)}"


def _higher_first(test: Comparison, effect: Effect) -> Effect:
    if isinstance(test.against, int | float) or not (effect.difference < 0 or test.pairwise):
        return effect
    low, high = (None if end is None else -end for end in (effect.high, effect.low))
    return replace(effect, first=effect.second, second=effect.first, difference=-effect.difference, low=low, high=high)


def _direction(names: Names, test: Comparison) -> str:
    effect = test.effect
    if effect is None or test.pairwise or test.margin is not None:
        return ""
    middle = effect.difference if not math.isnan(effect.difference) else (effect.low or 0) + (effect.high or 0)
    if not middle:
        return ""
    if test.kind == "amplification" and not names.definition(test.measure).change:
        return ": it is higher, so amplified" if middle > 0 else ": it is lower, not amplified"
    if isinstance(test.against, int | float):
        return ": it is higher" if middle > 0 else ": it is lower"
    high, low = (effect.first, effect.second) if middle > 0 else (effect.second, effect.first)
    high, low = f"“{names.side(test, high)}”", f"“{names.side(test, low)}”"
    return f": highest for {high}, lowest for {low}" if len(test.means) > 2 else f": higher for {high} than for {low}"


def _gap(names: Names, test: Comparison, value: float | None) -> str:
    if test.pairwise:
        return words.number(value)
    return names.amount(test.measure, test.label, value, gap=True)


def _span(names: Names, test: Comparison, effect: Effect) -> str:
    if test.pairwise:
        return f"{words.number(effect.low)} to {words.number(effect.high)}"
    return names.span(test.measure, test.label, effect.low, effect.high, gap=True)


def _in_everyday_words(run: Analysed, test: Comparison, effect: Effect) -> Iterator[str]:
    names, known = run.names, effect.low is not None and effect.high is not None
    if math.isnan(effect.difference):
        bounds = f" It lies in the range {_span(names, test, effect)}." if known else ""
        yield f"Too few items have labels to estimate the difference.{bounds}"
        return
    yield from _in_classes(run, test)
    gap = _gap(names, test, effect.difference) + f" (95% interval {_span(names, test, effect)})" * known
    means = [test.means.get(side, math.nan) for side in (effect.first, effect.second)]
    if any(map(math.isnan, means)):
        yield f"The difference is {gap}."
    elif test.pairwise:
        within, across = map(words.number, means)
        yield f"Similarity was {within} within a group and {across} between groups, a gap of {gap}."
    else:
        measure = names.definition(test.measure, test.label)
        first, second = (names.amount(test.measure, test.label, mean, gap=test.kind == "change") for mean in means)
        sides = [f"“{names.side(test, side)}”" for side in (effect.first, effect.second)]
        of_list = _of_a_list(run, test, means) if measure.reducer == "share" and measure.unit == SHARE else ""
        # The headline of a result has named the two sides already.
        told = has_evidence(test) and test.margin is None and test.kind != "amplification"
        both = f"{first} against {second}" if told else f"{first} for {sides[0]} against {second} for {sides[1]}"
        yield f"{'The score was' if measure.scored else 'It was'} {both}{of_list}, a gap of {gap}."
    yield from _days(test)
    if known and test.p_adjusted is not None and test.margin is None:
        includes_zero = (effect.low or 0) <= 0 <= (effect.high or 0)
        if has_evidence(test) and includes_zero:
            yield "Its size is uncertain."
        elif not (has_evidence(test) or includes_zero):
            few = (test.smallest_p or 0) > LEVEL or test.p == test.smallest_p
            yield f"With {f'only {_units(test)}' if few else 'so many tests'}, that could still be chance."


def _of_a_list(run: Analysed, test: Comparison, shares: list[float]) -> str:
    measure = run.measure(test.measure)
    length = measure.top or run.study.top
    first, second = (round(share * length) for share in shares)
    apart = has_evidence(test) and abs(shares[0] - shares[1]) * length >= 1
    if measure.change or test.kind == "change" or not (apart and 2 < length <= LONGEST_LIST):
        return ""
    return f" (about {first} in {length}, against {second})"


def _in_classes(run: Analysed, test: Comparison) -> Iterator[str]:
    """A score means little to most readers, so this gives the share of a class at its end of the scale."""
    measure, names = run.measure(test.measure), run.names
    if not (test.effect and measure.scored and has_evidence(test)) or test.label or test.kind == "change" or test.days:
        return
    effect = _higher_first(test, test.effect)
    groups = [run.group_of(test, side) for side in (effect.first, effect.second)]
    known = {
        (one.label, *next(iter(one.group.items()))): one.value
        for one in run.found.estimates
        if one.measure == test.measure and one.group and one.value is not None
    }
    pairs = {
        code: [known[code, *group] for group in groups if group and (code, *group) in known]
        for code in names.extreme_classes()
    }
    # How far each class moves the score, in the direction that it moved.
    gaps = {
        code: (shares[0] - shares[1]) * math.copysign(1, run.study.codebook[code][1] or 0)
        for code, shares in pairs.items()
        if len(shares) == 2
    }
    if code := next((code for code, gap in gaps.items() if gap > 0 and gap >= max(gaps.values()) / 3), None):
        first, second = (f"{share:.0%}" if gaps[code] > 0.03 else words.share(share) for share in pairs[code])
        yield (
            f"For {names.quoted(effect.first)}, {first} of {names.items(measure.of)} were labelled "
            f"“{names.label(code)}”, against {second} for {names.quoted(effect.second)}"
            f"{_of_a_list(run, test, pairs[code])}."
        )


def _size(names: Names, test: Comparison, effect: Effect) -> str:
    lead = "Similarity across groups minus similarity within them"
    if not test.pairwise:
        lead = "The widest difference" if len(test.means) > 2 else "The difference"
        lead += f", {names.side(test, effect.first)} minus {names.side(test, effect.second)},"
    if math.isnan(effect.difference):
        within = f", only bounds: {_span(names, test, effect)}" if effect.interval else ""
        return f"{lead} has no estimate{within}. Label items in the queue's order to get one."
    size = f"{lead} is {_gap(names, test, effect.difference)}"
    if effect.low is None or effect.high is None:
        return f"{size}." if test.p is None else f"{size}; the data allow no interval."
    return f"{size} (95% interval {_span(names, test, effect)}, {INTERVALS[effect.interval or 'model']})."


def _days(test: Comparison) -> Iterator[str]:
    if test.days:
        days = f"day {test.days[0]}" if test.days[0] == test.days[1] else "days {} to {}".format(*test.days)
        yield f"This is of {days}, when one group had begun and another had not."


def _delivery(names: Names, test: Comparison) -> Iterator[str]:
    applied, flagged = ({names.of(side): n for side, n in each.items()} for each in (test.applied, test.flagged))
    if min(applied.values(), default=1) < 1:
        yield f"By assignment; treatment actions known to have taken effect: {words.shares(applied, 12)}."
    elif applied:
        yield "Every treatment action took effect."
    if any(flagged.values()):
        yield f"Flagged pages: {words.shares(flagged, 12)}."


def _units(test: Comparison) -> str:
    plural = {"puppet": "puppets", "tree": "trees", "query": "queries", "city": "cities"}.get(test.unit)
    return words.counted(test.units, test.unit, plural or f"values of “{words.spaced(test.unit)}”")


def _test(test: Comparison) -> str:
    said = f"Corrected {words.p_is(test.p_adjusted)}, from {_units(test)}"
    said += "; not a declared test at the start, so exploratory." if test.exploratory else "."
    return said if test.randomised else f"{said} Not randomised."


def _doubt(names: Names, test: Comparison) -> str:
    if test.smallest_p is not None and test.smallest_p > LEVEL:
        return f"No effect, however large, could have given p below {words.p_value(test.smallest_p)} here."
    if test.p == test.smallest_p:
        return f"Uncorrected, {words.p_is(test.p)} is the least that this test can give: it lacks power."
    effect = test.effect
    if effect is None or effect.low is None or effect.high is None:
        return "An effect is not ruled out."
    if test.margin is None and (effect.low > 0 or effect.high < 0):
        return "The interval leaves out 0, but it is not corrected for the other tests."
    return f"A difference as large as {_gap(names, test, max(-effect.low, effect.high))} is not ruled out."
