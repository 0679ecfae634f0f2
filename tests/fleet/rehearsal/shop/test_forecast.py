"""What the shop says that it planted in a design, against what its effects come to by hand."""

from pathlib import Path

import pytest

from fleet.experiment.load import load_experiment
from fleet.plan.assign import assign
from fleet.rehearsal.shop import Shop

DESIGNS = Path(__file__).parents[3] / "designs"


def planted(name, **effects):
    experiment = load_experiment(DESIGNS / f"{name}.toml")
    rehearsal = experiment.rehearsal.model_copy(update={"planted": experiment.rehearsal.planted | effects})
    experiment = experiment.model_copy(update={"rehearsal": rehearsal})
    return {row.measure: row for row in Shop(experiment).planted(assign(experiment))}


def test_a_bubble_that_is_forgotten_shows_in_the_treatment_alone():
    rows = planted("wash-out")
    assert rows["misleading"].value == pytest.approx(3 / 5 * 0.6 * (1 - 0.15), abs=0.025)
    assert rows["misleading.washout"].value == pytest.approx(0, abs=0.025)
    assert planted("wash-out", forget_after=0)["misleading.washout"].value > 0.25


@pytest.mark.parametrize(
    ("name", "effect"), [("price-by-device", "mac_markup"), ("adverts-by-account", "extra_adverts")]
)
def test_an_effect_stands_out_of_the_noise_only_if_it_is_planted(name, effect):
    (row,), (null,) = planted(name).values(), planted(name, **{effect: 0}).values()
    assert row.value > row.tolerance
    assert abs(null.value) < null.tolerance / 5
