"""What `fleet verify` and amendments make of a simulated study."""

import json

import pytest

from fleet.deploy import amend
from fleet.errors import UserError
from fleet.experiment.arms import merged
from fleet.experiment.model import Experiment
from fleet.integrity.verify import verify
from fleet.store.run import Run


@pytest.mark.parametrize(
    ("harm", "found"),
    [
        (lambda path: path.unlink(), "missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\0\0"), "changed"),
    ],
)
async def test_verify_finds_a_harmed_capture(make_world, fleet, harm, found):
    world = make_world()
    await world.go()
    harm(world.folder / "captures/d02/d02-q01-newest.warc.zst")

    done = fleet("verify", world.folder, "--json")

    answer = json.loads(done.stdout)
    assert (done.returncode, answer["ok"], answer["missing"]) == (1, False, 3)
    assert answer["harmed_captures"] == {"captures/d02/d02-q01-newest.warc.zst": found}


async def test_verify_works_during_a_run(make_world):
    world = make_world()
    await world.go(until="d01-q02-newest")
    answer = verify(Run(world.folder))
    assert (answer["ok"], answer["planned"], answer["captured"], answer["missing"]) == (True, 42, 12, 30)


async def test_verify_finds_a_repeat_and_a_short_gap(make_world):
    world = make_world()
    await world.go()
    world.run.journal.rows(
        "INSERT INTO requests SELECT step, puppet, 2, role, method, url, sent_at + 600, NULL, NULL, NULL FROM requests"
        " WHERE step = 'd01-q01-newest' AND puppet = 'p01'"
    )
    answer = verify(world.run)
    assert (answer["ok"], answer["repeated"], round(answer["min_gap_s"], -1)) == (False, 1, 600)


async def test_an_edit_is_refused_unless_recorded_as_an_amendment(make_world, monkeypatch, tmp_path):
    world = make_world()
    monkeypatch.setenv("AUDIT_FLEET_STATE", str(tmp_path))
    world.private.save(tmp_path / world.run.manifest.id)
    monkeypatch.setattr(amend, "find_site", lambda _: world.site)
    await world.go(until="d02-view_cart-before")
    raw = world.run.experiment.model_dump()
    edited = Experiment.model_validate(merged(raw, {"search": {"days": 3, "gap_s": 1500}}))

    with pytest.raises(UserError, match=r"search\.days, search\.gap_s.*--amend"):
        amend.check_unchanged(world.run, edited)
    with pytest.raises(UserError, match="seed: cannot be amended"):
        amend.amend(world.run, Experiment.model_validate(raw | {"seed": 5}), "another draw")
    amend.amend(world.run, edited, "one more day")
    world.firefox = "158.0"
    world.restart_supervisor()

    amend.check_unchanged(world.run, edited)
    assert await world.go() is None
    answer = verify(world.run)
    assert (answer["ok"], answer["captured"], answer["required_gap_s"]) == (True, 63, 1200)
    assert world.run.manifest.amendments[0].changes["search.days"] == (2, 3)
    assert [event["detail"] for event in world.events("firefox_changed")] == ["157.0 -> 158.0"]


def test_a_folder_that_is_no_run_or_a_newer_one_is_named(make_world, fleet, tmp_path):
    assert "not a run folder" in fleet("verify", tmp_path).stderr
    (tmp_path / "manifest.json").write_text('{"format": 99}')
    assert "needs a newer audit-fleet" in fleet("verify", tmp_path).stderr
