from dataclasses import replace

import pytest

from analysis.findings import findings
from analysis.report import plain
from analysis.report.run import Analysed
from analysis.results import Comparison, Effect
from tests.analysis.report.studies import tree_study

EFFECT = Effect("main", "niche", -1.5e6, -2e6, -1e6, "randomisation")
TEST = Comparison(
    "views",
    "seed",
    units=40,
    means={"main": 1e6, "niche": 2.5e6},
    sides=("main", "niche"),
    effect=EFFECT,
    p=0.001,
    p_adjusted=0.003,
)


@pytest.fixture(scope="module")
def finding():
    study = tree_study(trees=1, middle=0, depth=1, loss=0)
    run = Analysed(study, findings(study, 99, model="no_such_model"), "run", 0)
    return lambda test: plain.finding(run, test)


def test_a_finding_gives_direction_size_interval_and_corrected_p(finding):
    found = finding(TEST)
    assert found.evidence
    assert (
        found.headline
        == "The popularity of recommendations depends on “seed”: higher for “niche” than for “mainstream”."
    )
    assert found.plain == (
        "It was 2.50 million views against 1.00 million views, a gap of 1.50 million views "
        "(95% interval 1.00 million to 2.00 million)."
    )
    assert (
        "minus niche, is −1.50 million views (95% interval −2.00 million to −1.00 million, by permutation)"
        in found.detail
    )
    assert "Corrected p = 0.0030, from 40 puppets." in found.detail


def test_the_corrected_p_decides(finding):
    found = finding(replace(TEST, p=0.02, p_adjusted=0.06))
    assert not found.evidence
    assert found.headline.startswith("No evidence that")
    assert "not corrected for the other tests" in found.detail


def test_no_evidence_says_what_is_not_ruled_out(finding):
    found = finding(replace(TEST, effect=replace(EFFECT, high=0.5e6), p=0.3, p_adjusted=0.9))
    assert "A difference as large as 2.00 million views is not ruled out." in found.detail


def test_a_design_too_small_to_find_anything_says_so(finding):
    assert "however large" in finding(replace(TEST, p=0.25, p_adjusted=0.5, smallest_p=0.25)).detail
    assert "lacks power" in finding(replace(TEST, p=0.03, p_adjusted=0.09, smallest_p=0.03)).detail


def test_an_undeclared_test_is_exploratory_from_its_first_word(finding):
    found = finding(replace(TEST, exploratory=True))
    assert found.headline.startswith("Exploratory: ")
    assert "not a declared test" in found.detail


def test_what_was_not_randomised_claims_no_cause(finding):
    found = finding(replace(TEST, factor="depth", randomised=False, unit="tree", sides=()))
    assert "differs with the number of steps taken" in found.headline
    assert "Not randomised" in found.detail


def test_an_impossible_test_is_not_reported_as_no_evidence(finding):
    found = finding(Comparison("home", "activity", note="one level has no page"))
    assert found.headline.startswith("Not tested")
    assert found.detail == "One level has no page."
