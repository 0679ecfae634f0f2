"""Short-lived puppets pass through Docker, and the supervisor is killed after the first wave. `-s` prints figures."""

import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import psutil
import pytest

from fleet.engines import daemon
from fleet.store.run import MANIFEST, Run, read_manifest

STUDY = """
site = "amazon"
seed = 1
replicates = {replicates}
at_once = {at_once}
factors.language = {languages}
phases = [{{ name = "probe", steps = [{{ do = "search", query = "vaccine", top = 10, record = "results" }}] }}]
"""
MIB = 2**20


def look(api, run_id):
    """What the run has in Docker just now, and the memory of its supervisor and of all its containers."""
    label = {"label": f"{daemon.RUN}={run_id}"}
    containers, memory = api.containers(all=True, filters=label), Counter()
    counts = {
        "containers": sum(daemon.PUPPET in container["Labels"] for container in containers),
        "volumes": sum(daemon.PUPPET in volume["Labels"] for volume in api.volumes(label)["Volumes"] or ()),
        "networks": sum(".pair" in network["Name"] for network in api.networks(filters=label)),
        "machine": psutil.virtual_memory().used // MIB,
    }

    def weigh(container):
        with daemon.unless_gone_or_busy(), suppress(ValueError):  # One that is ending answers with nothing.
            used = api.stats(container["Id"], stream=False, one_shot=True)["memory_stats"].get("stats", {})
            return {container["Labels"][daemon.ROLE]: used.get("anon", used.get("total_rss", 0)) // MIB}

    with ThreadPoolExecutor(32) as pool:
        for used in pool.map(weigh, containers):
            memory.update(used or {})
    return counts | {"supervisor": memory["supervisor"], "all": memory.total()}


@pytest.mark.docker
@pytest.mark.browser
@pytest.mark.timeout(7200)
@pytest.mark.long
@pytest.mark.parametrize(("puppets", "at_once"), [(2, 1), (200, 10)])
def test_puppets_pass_through_in_waves_and_leave_nothing_behind(docker_api, study_files, puppets, at_once):
    api = docker_api
    arms = ["en-US", "es-US"][:at_once]
    study, folder = study_files(STUDY.format(replicates=puppets // len(arms), at_once=at_once, languages=arms))
    command = [sys.executable, "-m", "fleet", "up", study, "--full", "--engine", "docker", "--run", folder]
    waves, killed = {}, False
    with (study.parent / "said").open("w+") as said, subprocess.Popen(command, stdout=said, stderr=said) as up:
        while up.poll() is None:
            time.sleep(1)
            if (folder / MANIFEST).exists():
                with Run(folder) as run:
                    if run.journal.notes.retired and not killed:
                        killed = True
                        labels = [f"{daemon.RUN}={run.manifest.id}", f"{daemon.ROLE}=supervisor"]
                        print("killed, with profiles to remove:", run.journal.notes.to_remove, flush=True)
                        api.restart(api.containers(filters={"label": labels})[0]["Id"], timeout=0)
                    doing = run.journal.note("doing", {})
                    if doing.get("state") == "stepping" and "probe" in doing["step"] and doing["step"] not in waves:
                        notes = run.journal.value("SELECT sum(length(value)) FROM notes WHERE key NOT GLOB 'wave *'")
                        waves[doing["step"]] = look(api, run.manifest.id) | {"notes": notes}
                        print(time.strftime("%X"), doing["step"], waves[doing["step"]], flush=True)
        said.seek(0)
        assert up.returncode == 0, said.read()

    manifest = read_manifest(folder)
    left = look(api, manifest.id)
    assert (left["containers"], left["volumes"], left["networks"]) == (0, 0, 0)
    assert set(Counter((puppet.wave, puppet.arm) for puppet in manifest.puppets).values()) == {at_once // len(arms)}
    with Run(folder) as run:
        outcomes = "SELECT outcome FROM results JOIN tasks USING (step, puppet) WHERE observation NOT NULL"
        assert Counter(outcome for (outcome,) in run.journal.rows(outcomes)) == {"ok": puppets}
    seen = list(waves.values())
    assert killed and all(max(w["containers"], w["volumes"], 2 * w["networks"]) <= 2 * at_once for w in seen)
    if len(seen) >= 10:
        for key, slack in (("supervisor", 1.1), ("all", 1.2)):
            assert median(w[key] for w in seen[-4:]) < slack * median(w[key] for w in seen[1:5]), key
