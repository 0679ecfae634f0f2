import json
from dataclasses import replace

import pytest

from analysis.inference.verdict import verdict
from fleet.cli import init, plan
from fleet.cli.power import command
from fleet.errors import UserError
from fleet.experiment.load import load_experiment
from fleet.experiment.planned import planned
from fleet.files.assets import asset
from tests.analysis.report.studies import tree_study


def rows(capsys, experiment, **options):
    capsys.readouterr()
    command(str(experiment), as_json=True, **options)
    return json.loads(capsys.readouterr().out)["tests"]


def test_the_shipped_tree_audit(fleet):
    found = json.loads(fleet("power", "youtube", "--effect", 1, "--json").stdout)
    (test,) = found["tests"]
    assert (found["puppets"], test["corrected_over"], test["puppets_needed"]) == (40, 4, 50)
    assert 0.6 < test["power_adjusted"] < 0.8 < test["power"] < 0.9


@pytest.mark.parametrize("template", sorted(path.name for path in (asset("schedules") / "templates").iterdir()))
@pytest.mark.slow
def test_every_template_finds_three_standard_deviations(template, tmp_path, capsys):
    init.command(tmp_path, template)
    assert min(row["power_adjusted"] for row in rows(capsys, tmp_path / "study.toml", effect=3)) >= 0.8


def test_the_plan_says_that_the_shop_is_weak_when_one_level_moves():
    assert "as when one level alone moves; replicates = 2" in verdict(planned(load_experiment("amazon")))


@pytest.mark.long
def test_the_shop_is_weak_when_one_level_moves_and_the_plan_says_so(capsys):
    _, treatment = rows(capsys, "amazon", effect=50)
    assert treatment["power_adjusted_one_level"] == pytest.approx(0.2, abs=0.04)
    assert treatment["replicates_needed"] == 2
    plan.command("amazon")
    (line,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Power: ")]
    assert line.endswith("as when one level alone moves; replicates = 2 gives 80% or more.")


@pytest.mark.slow
def test_a_pilot_gives_a_row_for_each_measure(monkeypatch, tmp_path, capsys):
    study = tree_study(loss=0)
    puppets = study.puppets.rename(columns={"seed": "seed_video"})
    pilot = replace(study, puppets=puppets, factors={"seed_video": ("main", "niche")})
    monkeypatch.setattr("fleet.results.tables.load_study", lambda _: pilot)
    views, entropy = rows(capsys, "youtube", pilot=tmp_path)
    assert (views["measure"], entropy["measure"]) == ("views", "entropy")
    assert views["power_adjusted"] > 0.95 > entropy["power_adjusted"]
    with pytest.raises(UserError, match="activity or treatment"):
        command("amazon", pilot=tmp_path)


@pytest.mark.parametrize("options", [{"effect": 1, "pilot": "run"}, {"effect": float("nan")}])
def test_bad_options(options):
    with pytest.raises(UserError, match="--effect"):
        command("youtube", **options)
