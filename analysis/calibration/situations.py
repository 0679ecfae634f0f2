"""Designs and habits in which a plain analysis misleads."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from analysis.calibration.designs import SHOP_FACTORS
from analysis.calibration.layout import NORMAL, ROUGH, Layout, Outcomes, Scenario, judge, rejects
from analysis.inference.declared import Declared, Shape
from analysis.inference.family import Declaration, judged
from analysis.inference.headline import of_means
from analysis.inference.power import Planned
from analysis.papers.measures import FOUNDING
from analysis.results import Comparison
from analysis.simulate import Noise

TWO = {"group": ["a", "b"]}
GROUP = Declared("search", factor="group")
PAIR = Layout.of(TWO, 1, 5, 14)
LARGER = Layout.of(TWO, 1, 10, 6)
CONTROLLED = Layout.of({"treatment": ["pro", "neutral", "anti"]}, 1, 4, 12, "control")
_EVEN = Layout.of(TWO, 1, 12, 4)
UNEQUAL = replace(_EVEN, puppets=_EVEN.puppets.query("arm == 'b' or replicate <= 4").reset_index(drop=True))
_THIRTY = Layout.of(TWO, 1, 15, 4).puppets
CITIES = Layout(TWO, _THIRTY.assign(city=_THIRTY["arm"] + (_THIRTY["replicate"] % 5).astype(str)), 4, "city")
SHOPS = {replicates: Layout.of(SHOP_FACTORS, 1, replicates, 2) for replicates in (1, 2)}
SHOP_TESTS = tuple(Declared(measure, factor=factor) for measure in ("search", "home") for factor in SHOP_FACTORS)


def _shape(layout: Layout, *observations: str) -> Shape:
    measures = [each for each in FOUNDING if each.of in (observations or ["search"])]
    return Shape(measures, layout.factors, layout.assignment.controls, ())


def _noise_only(layout: Layout, test: Declared, rng: np.random.Generator) -> Comparison:
    return of_means(layout.assignment, test, layout.measured(NORMAL.values(rng, *layout.shape)))


@cache
def _promised(replicates: int | None) -> float:
    """What `fleet power` says of one level that moves by 3: in the shop, or with None in the template."""
    if replicates is None:
        planned, test = Planned(_shape(PAIR), (), 1, 5, 5), GROUP
    else:
        planned, test = Planned(_shape(SHOPS[1], "search", "home"), SHOP_TESTS, 1, replicates, 2), SHOP_TESTS[1]
    return planned.power(test, planned.stated(test, 3)[-1])[1]


def _template(rng: np.random.Generator) -> Outcomes:
    """The second test stands for that of lists."""
    other = _noise_only(PAIR, Declared("search_lists", factor="group"), rng)
    values, declaration = NORMAL.values(rng, *PAIR.shape), Declaration(_shape(PAIR))
    for shift in (0, 3):
        test = of_means(PAIR.assignment, GROUP, PAIR.measured(values + shift * PAIR.at("group", "a")))
        tests = judged([test, other], declaration, ended=True)
        if shift:
            yield "shift of 3, corrected", "finds", rejects(tests[0].p_adjusted)
            yield "shift of 3, corrected", "promised", _promised(None)
        else:
            yield "either test, corrected", "false alarm", any(rejects(test.p_adjusted) for test in tests)


def _one_level(replicates: int, rng: np.random.Generator) -> Outcomes:
    """The other three declared tests have no effect, so their p is uniform."""
    layout = SHOPS[replicates]
    values = NORMAL.values(rng, *layout.shape) + 3 * layout.at("treatment", "pro")
    test = of_means(layout.assignment, SHOP_TESTS[1], layout.measured(values))
    others = [Comparison(one.measure, one.subject, p=rng.random()) for one in SHOP_TESTS if one != SHOP_TESTS[1]]
    found = judged([test, *others], Declaration(_shape(layout), SHOP_TESTS), ended=True)[0]
    yield "shift of 3, corrected", "finds", rejects(found.p_adjusted)
    yield "shift of 3, corrected", "promised", _promised(replicates)


def _control(rng: np.random.Generator) -> Outcomes:
    """The control lacks every third step, as it has no page after an activity."""
    layout = CONTROLLED
    treated = 1 - layout.at("arm", "control")
    kept = ROUGH.kept(rng, *layout.shape) & ((treated > 0) | (np.arange(layout.steps) % 3 > 0))
    values = ROUGH.values(rng, *layout.shape)
    null, shifted = (
        of_means(
            layout.assignment, Declared("home", against="control"), layout.measured(values + shift * treated, kept)
        )
        for shift in (0, 2)
    )
    yield from judge(null, lambda _: 0, True, "no effect")
    yield from judge(shifted, lambda _: 2, False, "shift of 2")


def _amplification(rng: np.random.Generator) -> Outcomes:
    """Each puppet has its own chance, 10% on average, of being shown an item of the class."""
    shares = rng.binomial(20, rng.beta(4, 36, (len(LARGER.puppets), 1)), LARGER.shape) / 20
    test = Declared("search", "amplification", against=0.1)
    yield from judge(of_means(LARGER.assignment, test, LARGER.measured(shares)), lambda _: 0, null=True)


def _failed_treatments(rng: np.random.Generator) -> Outcomes:
    """The treatment adds 3, but takes for only 60% of puppets, so being assigned to it adds 1.8."""
    took = LARGER.at("group", "a") * (rng.random((len(LARGER.puppets), 1)) < 0.6)
    measured = LARGER.measured(NORMAL.values(rng, *LARGER.shape) + 3 * took)
    yield from judge(of_means(LARGER.assignment, GROUP, measured), lambda _: 1.8, False, "by assignment")


def _daily(rng: np.random.Generator) -> Outcomes:
    values, days = Noise(of_puppet=0).values(rng, *PAIR.shape), np.arange(1, PAIR.steps + 1)
    looks = [of_means(PAIR.assignment, GROUP, PAIR.measured(values, days <= day)) for day in days]
    declaration = Declaration(_shape(PAIR), [GROUP])
    shown = [judged([test], declaration, ended=day == PAIR.steps)[0] for day, test in enumerate(looks, 1)]
    yield "on any day", "false alarm", any(rejects(test.p_adjusted) for test in shown)
    yield "not used: a test on every day", "false alarm", any(rejects(test.p) for test in looks)


def _unequal(rng: np.random.Generator) -> Outcomes:
    noise = rng.standard_normal((len(UNEQUAL.puppets), 1)) + 0.1 * rng.standard_normal(UNEQUAL.shape)
    for level, name in (("a", "the 4 vary three times as much"), ("b", "the 12 vary three times as much")):
        test = of_means(UNEQUAL.assignment, GROUP, UNEQUAL.measured(noise * (1 + 2 * UNEQUAL.at("group", level))))
        yield from judge(test, lambda _: 0, True, name)


def _silent_control(rng: np.random.Generator) -> Outcomes:
    layout = CONTROLLED
    treated = 1 - layout.at("arm", "control")
    measured = layout.measured(rng.random(layout.shape) * treated, rng.random(layout.shape) < 0.7 + 0.3 * treated)
    test = of_means(layout.assignment, Declared("home", against="control"), measured)
    yield "its mean is shown as 0", "exact", test.means["control"] == 0


def _amended(rng: np.random.Generator) -> Outcomes:
    """One of four measures is declared at the start, and whichever looks best is declared afterwards."""
    tests = [Declared(measure, factor="group") for measure in ("search", "home", "views", "entropy")]
    made = [_noise_only(PAIR, test, rng) for test in tests]
    best = int(np.argmin([test.p or 1 for test in made]))
    found = judged(made, Declaration(_shape(PAIR), tests[:1], [tests[best]]), ended=True)
    yield "any declared test", "false alarm", any(rejects(test.p_adjusted) for test in found if not test.exploratory)
    yield "not used: the test as amended", "false alarm", rejects(made[best].p)


def _fresh_draw(rng: np.random.Generator) -> Outcomes:
    """Each puppet's place, such as its turn to start, has an effect that is the same in every study."""
    places = np.random.default_rng(0).standard_normal((len(PAIR.puppets), 1)) * 3
    measured = PAIR.measured(NORMAL.values(rng, *PAIR.shape) + rng.permutation(places))
    yield from judge(of_means(PAIR.assignment, GROUP, measured), lambda _: 0, null=True)


def _equivalence(rng: np.random.Generator) -> Outcomes:
    values, test = NORMAL.values(rng, *LARGER.shape), replace(GROUP, kind="equivalence", margin=1.5)
    for shift, name in ((1.5, "a difference as large as the margin"), (0, "no difference")):
        found = of_means(LARGER.assignment, test, LARGER.measured(values + shift * LARGER.at("group", "a")))
        yield name, "false alarm" if shift else "finds", rejects(found.p)


def _change(rng: np.random.Generator) -> Outcomes:
    """A puppet's means over the three days before treatment and the three after it correlate by 0.9."""
    own = rng.standard_normal((len(LARGER.puppets), 1)) * 0.9**0.5
    values = own + rng.standard_normal(LARGER.shape) * 0.3**0.5
    shifted = LARGER.measured(values + 0.8 * LARGER.at("group", "a") * (np.arange(LARGER.steps) >= 3), baseline=3)
    change, assignment = replace(GROUP, kind="change"), LARGER.assignment
    yield from judge(of_means(assignment, change, LARGER.measured(values, baseline=3)), lambda _: 0, True, "no effect")
    yield from judge(of_means(assignment, change, shifted), lambda _: 0.8, False, "shift of 0.8")
    yield "shift of 0.8, without the baseline", "finds", rejects(of_means(assignment, GROUP, shifted).p)


def _nested(rng: np.random.Generator) -> Outcomes:
    values = NORMAL.values(rng, *CITIES.shape) + rng.standard_normal(10)[CITIES.assignment.unit_of, None]
    yield from judge(of_means(CITIES.assignment, GROUP, CITIES.measured(values)), lambda _: 0, True, "by city")


SCENARIOS: dict[str, Scenario] = {
    "the search template, 5 + 5": _template,
    "shop, one level moves, 1 replicate": partial(_one_level, 1),
    "shop, one level moves, 2 replicates": partial(_one_level, 2),
    "12 treated against 4 controls, rough": _control,
    "amplification against a share, 20 puppets": _amplification,
    "treatments that failed, 10 + 10": _failed_treatments,
    "the report is read each day of 14": _daily,
    "unequal variances, 4 + 12": _unequal,
    "a control whose every page scores 0": _silent_control,
    "tests amended after the data are seen": _amended,
    "seed left out, so each study has its own draw": _fresh_draw,
    "equivalence within 1.5, 10 + 10": _equivalence,
    "change from a baseline, 10 + 10": _change,
    "imported, 30 puppets in 10 cities": _nested,
}
