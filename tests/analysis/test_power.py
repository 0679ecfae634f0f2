from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.inference.declared import Declared, Shape
from analysis.inference.power import Planned
from analysis.inference.verdict import verdict
from analysis.measures.puppets import Measures
from analysis.papers.measures import FOUNDING, founding

VIEWS = Declared("views", factor="seed")
TREES = Planned(
    Shape(founding("trees"), {"seed": ["niche", "main"]}, (), ()), (), blocks=5, replicates=4, most_replicates=12
)
PAIR = Planned(Shape([each for each in FOUNDING if each.of == "search"], {"seed": ["a", "b"]}, (), ()), (), 1, 4, 100)


def power(planned, test, effect, replicates=None):
    return planned.power(test, planned.stated(test, effect)[0], replicates=replicates)


def test_power_is_close_to_that_of_students_test_at_the_level_that_the_report_applies():
    students = [stats.nct.sf(stats.t.ppf(1 - level / 2, 34), 34, np.sqrt(10)) for level in (0.05, 0.05 / 4)]
    assert power(TREES, VIEWS, 1) == pytest.approx(students, abs=0.03)
    assert power(replace(TREES, declared=[VIEWS]), VIEWS, 1)[1] == pytest.approx(students[0], abs=0.03)


def test_no_number_of_puppets_finds_no_effect():
    assert power(TREES, VIEWS, 0)[0] == pytest.approx(0.05, abs=0.015)
    assert TREES.replicates_needed(lambda replicates: power(TREES, VIEWS, 0, replicates)[1]) is None


def test_a_design_that_cannot_pass_the_correction_has_no_power():
    assert power(PAIR, PAIR.tests[0], 50) == (1, 0)
    assert verdict(PAIR).startswith("this design cannot find anything")
    assert verdict(PAIR).endswith("replicates = 5 gives 80% or more.")


def test_a_number_and_an_equivalence_have_the_power_of_students_tests():
    number = Declared("search", "amplification", against=0.1)
    alike = Declared("search", "equivalence", "seed", margin=0.1)
    critical = stats.t.ppf(0.975, 14)
    assert power(PAIR, number, 0.7, 8)[0] == pytest.approx(stats.nct.sf(critical, 14, 0.7 * 4), abs=0.03)
    expected = 2 * stats.nct.sf(stats.t.ppf(0.95, 38), 38, np.sqrt(10)) - 1
    assert power(PAIR, alike, 1, 20)[0] == pytest.approx(expected, abs=0.03)


def test_a_pilot_gives_effects_in_its_own_standard_deviations(tree_study):
    niche, main = TREES.from_pilot(VIEWS, Measures(tree_study)).shifts
    assert main - niche == pytest.approx(500 / (400 / np.sqrt(12 * 24)), rel=0.3)
    other = replace(TREES, shape=replace(TREES.shape, factors={"seed": ["main", "other"]}))
    assert other.from_pilot(VIEWS, Measures(tree_study)) is None
