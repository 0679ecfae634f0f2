"""A quick form of `python -m analysis.calibration`: its limits are three standard errors wider."""

import pytest

from analysis.calibration import SCENARIOS, experiments_for, fails, rates


def past_limits(found, slack=0):
    return {key: value for key, value in found.items() if fails(*key, value, slack)}


@pytest.mark.parametrize("scenario", [name for name in SCENARIOS if "shift of" not in name and "normal" not in name])
@pytest.mark.slow
def test_our_methods_keep_their_error_rates(scenario):
    experiments = experiments_for(scenario, 60)
    found = rates(scenario, experiments)
    assert found
    assert not past_limits(found, 3 * (0.05 * 0.95 / experiments) ** 0.5)
    assert all(rate > 0.15 for (test, _), rate in found.items() if test.endswith(("signed", "similarity")))
    for (test, event), rate in found.items():
        if event == "promised":
            assert found[test, "finds"] == pytest.approx(rate, abs=0.15)


def test_a_shift_of_one_standard_deviation_is_usually_found():
    assert rates("trees, shift of 1, normal", 150)["mean:seed", "finds"] >= 0.78


@pytest.mark.long
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_error_rates_in_full(scenario):
    assert not past_limits(rates(scenario, experiments_for(scenario, 2000)))
