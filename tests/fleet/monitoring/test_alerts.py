"""Each rule under promtool: it alone fires for its fault, and nothing does in a sound or a finished run."""

import json
import re
import subprocess

import pytest
import yaml

from fleet import toolchain
from fleet.files.assets import asset
from fleet.monitoring import dashboards

RULES = asset("compose") / "prometheus/alerts.yml"
ALERTS = {rule["alert"]: rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"] if "alert" in rule}
FINISHED = 'fleet_state{state="finished"}'

# A sample a minute, for 45 minutes.
SOUND = {
    'up{job="supervisor"}': "1x45",
    "fleet_heartbeat_timestamp_seconds": "0+60x45",
    "fleet_step_deadline_timestamp_seconds": "0+60x45",
    FINISHED: "0x45",
    'fleet_state{state="failing"}': "0x40 1 0x4",
    'fleet_state{state="paused"}': "0x35 1x9",
    'fleet_held{kind="site"}': "0x42 1 0 0",
    'fleet_puppet_absent{puppet="p01",reason="with_person"}': "0x35 1x9",
    'fleet_outcome_last_timestamp_seconds{outcome="unknown_layout"}': "-7200x45",
    'fleet_event_last_timestamp_seconds{kind="retry"}': "0+60x45",
    'fleet_page_items_ratio{puppet="p01",kind="search"}': "0.9x45",
    'fleet_pages_total{arm="a",outcome="ok"}': "0+10x45",
    'fleet_pages_total{arm="b",outcome="ok"}': "0+10x45",
    'fleet_pages_total{arm="b",outcome="missed"}': "4x45",
    'fleet_pages_total{arm="a",outcome="missed"}': "0x45",
    'fleet_pages_total{arm="a",outcome="skipped"}': "0+10x45",
    'fleet_tasks_total{puppet="p01",outcome="skipped"}': "0+4x45",
    'fleet_pages_total{arm="of a later wave",outcome="ok"}': "0x45",
    'fleet_pages_total{arm="of a later wave",outcome="missed"}': "0x45",
    'fleet_tasks_total{puppet="p01",outcome="ok"}': "0+10x45",
    'fleet_tasks_total{puppet="p01",outcome="missed"}': "0+1x45",
    "fleet_disk_free_bytes": "9e9x45",
    "fleet_disk_reserve_bytes": "1e9x45",
    "fleet_disk_needed_bytes": "1e8x45",
}


def absent(reason):
    return {f'fleet_puppet_absent{{puppet="p01",reason="{reason}"}}': "1x45"}


def happened(kind):
    return {f'fleet_event_last_timestamp_seconds{{kind="{kind}"}}': "60x45"}


GONE = dict.fromkeys(SOUND, "_x45") | {'up{job="supervisor"}': "1x9 0x35"}
FAULTS = [
    ("PuppetBlocked", absent("blocked")),
    ("PuppetSignedOut", absent("signed_out")),
    ("PuppetDown", absent("unreachable")),
    ("PuppetDown", absent("setup_failed")),
    ("PuppetHistoryLost", absent("ledger_lost")),
    ("TreatmentFailing", absent("history_off")),
    ("SiteDown", {'fleet_held{kind="site"}': "0x38 1 1 0 1 1 1 1"}),
    ("AmendmentNeeded", {'fleet_held{kind="end date"}': "0x42 1x2"}),
    ("DayPostponed", happened("postponed")),
    ("HandOverLeftOpen", absent("with_person")),
    ("BlockDropped", happened("block_dropped")),
    ("UnknownLayout", {'fleet_outcome_last_timestamp_seconds{outcome="unknown_layout"}': "60x45"}),
    ("FewerItemsThanUsual", {'fleet_page_items_ratio{puppet="p01",kind="search"}': "0.5x45"}),
    ("ArmsLosingUnevenly", {'fleet_pages_total{arm="b",outcome="missed"}': "0+1x45"}),
    ("TasksFailing", {'fleet_tasks_total{puppet="p01",outcome="missed"}': "0+5x45"}),
    ("SlotMissed", happened("missed_slot")),
    ("SlotMissed", happened("late_slot")),
    ("DiskLow", {"fleet_disk_free_bytes": "1.2e9x45"}),
    ("DiskTooSmall", {"fleet_disk_needed_bytes": "8.5e9x45"}),
    ("RunHeld", {'fleet_state{state="paused"}': "1x45"}),
    ("RunFailing", {'fleet_state{state="failing"}': "0x35 1 1 0 1 1 0 1 1 1 0"}),
    ("StepOverdue", {"fleet_step_deadline_timestamp_seconds": "60x45"}),
    ("SupervisorSilent", {"fleet_heartbeat_timestamp_seconds": "60x45"}),
    ("SupervisorSilent", GONE | {FINISHED: "0x9 stale"}),
]


def promtool(tmp_path, changes, firing):
    case = {
        "interval": "1m",
        "input_series": [{"series": series, "values": values} for series, values in (SOUND | changes).items()],
        "promql_expr_test": [
            {
                "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": "44m",
                "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
            }
        ],
    }
    (tmp_path / "case.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    command = [toolchain.program("promtool"), "test", "rules", tmp_path / "case.yml"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("alert", "changes"), FAULTS, ids=[alert for alert, _ in FAULTS])
@pytest.mark.slow
def test_a_fault_fires_its_alert_and_no_other(tmp_path, alert, changes):
    promtool(tmp_path, changes, [alert])


def test_a_sound_run_is_quiet_and_so_is_an_even_loss(tmp_path):
    promtool(tmp_path, {}, [])
    promtool(tmp_path, {f'fleet_pages_total{{arm="{arm}",outcome="missed"}}': "0+1x45" for arm in "ab"}, [])


def test_a_finished_run_is_quiet_with_or_without_its_supervisor(tmp_path):
    # A finished run is in no other state and has no step due.
    lasting = [changes for alert, changes in FAULTS[:-1] if alert not in ("RunHeld", "StepOverdue")]
    everything = {series: values for changes in lasting for series, values in changes.items()}
    promtool(tmp_path, everything | {FINISHED: "0x9 1x35"}, [])
    promtool(tmp_path, GONE | {FINISHED: "0x8 1 stale"}, [])


def test_every_alert_has_a_case_says_what_to_do_and_is_in_the_manual():
    assert {alert for alert, _ in FAULTS} == set(ALERTS)
    manual = (asset("compose").parent / "docs/reference/alerts.md").read_text()
    for name, rule in ALERTS.items():
        assert rule["annotations"]["summary"] and "`fleet " in rule["annotations"]["action"]
        assert f"`{name}`" in manual


async def test_rules_dashboards_and_manual_name_the_metrics_that_exist(make_world, watch):
    world = make_world()
    world.order("blocked", "p01", "search")
    await world.go(until="d01-q02-newest")
    _, text = await (await watch(world)).get("/metrics")
    offered = set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))
    used = re.findall(r"(?<!:)\bfleet_(?!sidecar)\w+", RULES.read_text() + "".join(dashboards.generate().values()))
    assert {name.removesuffix("_bucket") for name in used} <= offered
    manual = (asset("compose").parent / "docs/reference/alerts.md").read_text()
    assert set(re.findall(r"`(fleet_(?!sidecar)\w+)", manual)) == offered
