import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.inference.power import Planned, pilot_shifts, stated_shifts
from fleet.cli.power import command
from fleet.errors import UserError

TREES = Planned({"seed": ["main", "niche"]}, blocks=5, replicates=4, most_replicates=12)


def test_power_is_close_to_that_of_students_test():
    found = TREES.power("seed", stated_shifts(1, 2))
    assert found.power == pytest.approx(stats.nct.sf(stats.t.ppf(0.975, 34), 34, np.sqrt(10)), abs=0.03)
    assert found.replicates_needed == 4


def test_no_number_of_puppets_finds_no_effect():
    found = TREES.power("seed", stated_shifts(0, 2))
    assert (found.power, found.replicates_needed) == (pytest.approx(0.05, abs=0.015), None)


def test_a_design_that_cannot_reach_the_level_has_no_power():
    found = Planned({"seed": ["a", "b"]}, 1, 3, 100).power("seed", stated_shifts(50, 2))
    assert (found.power, found.smallest_p, found.replicates_needed) == (0, 0.1, 4)


def test_a_pilot_gives_effects_in_its_own_standard_deviations(tree_study):
    niche, main = pilot_shifts(tree_study, "seed", ["niche", "main"])["views"]
    assert main - niche == pytest.approx(500 / (400 / np.sqrt(12 * 24)), rel=0.3)
    assert pilot_shifts(tree_study, "seed", ["main", "other"]) == {}


def test_a_pilot_gives_a_row_for_each_measure(monkeypatch, tree_study, tmp_path, capsys):
    puppets = tree_study.puppets.rename(columns={"seed": "seed_video"})
    pilot = replace(tree_study, puppets=puppets, factors={"seed_video": ("main", "niche")})
    monkeypatch.setattr("fleet.tables.load_study", lambda _: pilot)
    (tmp_path / "small.toml").write_text('extends = "youtube"\nname = "small"\nreplicates = 2\n')
    command(str(tmp_path / "small.toml"), pilot=tmp_path, as_json=True)
    views, entropy = json.loads(capsys.readouterr().out)["tests"]
    assert (views["measure"], views["power"], views["puppets_needed"]) == ("views", 1, 20)
    assert entropy["power"] < 0.8
    with pytest.raises(UserError, match="activity or treatment"):
        command("amazon", pilot=tmp_path)
