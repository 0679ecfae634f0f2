"""`make soak`: all 14 days on the short clock with one real 20-minute gap, watching each container for leaks."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from fleet.engines import daemon
from fleet.integrity.verify import verify
from tests.chaos.rig import running

EXPERIMENT = """
extends = "amazon"
factors = { activity = ["wishlist", "cart"], treatment = ["pro"] }
controls = {}
[search]
items_per_treatment = 1
sorts = ["featured", "newest"]
queries = ["vaccine", "vaccine dangers", "how vaccines work"]
[rehearsal]
speedup = 28
real_gap = "d07-q02"
"""
USAGE = """
import contextlib, json, os
memory = files = processes = 0
for pid in filter(str.isdigit, os.listdir("/proc")):
    if int(pid) != os.getpid():
        processes += 1
        with contextlib.suppress(OSError):
            memory += sum(int(line.split()[1]) for line in open(f"/proc/{pid}/smaps_rollup") if "Pss_Anon" in line)
            files += len(os.listdir(f"/proc/{pid}/fd"))
print(json.dumps({"memory_mib": memory // 1024, "files": files, "processes": processes}))
"""
SAMPLE_S = 30
# Flat means that the last days' median is within a fifth of the early days', plus this much.
SLACK = {"memory_mib": 10, "files": 10, "processes": 1}
EARLY, LATE = ("d03", "d04", "d05"), ("d12", "d13", "d14")


def soak(folder):
    samples, began = defaultdict(list), time.time()
    with running(folder, EXPERIMENT, ["--full"]) as rig:
        journal = rig.run.journal
        while journal.note("verdict") is None:
            day = journal.note("doing", {}).get("step", "")[:3]
            for container in [each for role in ("supervisor", "sidecar", "puppet") for each in rig.containers(role)]:
                labels = container["Labels"]
                if day in EARLY + LATE and (usage := rig.execute(container, "python", "-c", USAGE)).startswith("{"):
                    for measure, value in json.loads(usage).items():
                        name = " ".join(filter(None, (labels[daemon.ROLE], labels.get(daemon.PUPPET), measure)))
                        samples[name, day in LATE].append(value)
            time.sleep(SAMPLE_S)
        problems = list(journal.note("verdict")["problems"])
        real_gap_s = journal.value(
            "SELECT (SELECT min(sent_at) FROM requests WHERE step LIKE 'd07-q02%')"
            " - (SELECT max(sent_at) FROM requests WHERE step LIKE 'd07-q01%')"
        )
        restarts = journal.value(
            "SELECT count(*) FROM events WHERE kind IN ('restart', 'retry', 'supervisor_restarted')"
        )
        found = verify(rig.run)
    usage = {name: [statistics.median(samples[name, late]) for late in (False, True)] for name, _ in list(samples)}
    problems += [f"{name} grew: {a} -> {b}" for name, (a, b) in usage.items() if b > 1.2 * a + SLACK[name.split()[-1]]]
    problems += [f"the real gap was {real_gap_s} s"] * (real_gap_s < 1200)
    figures = {"minutes": round((time.time() - began) / 60), "real_gap_s": real_gap_s, "restarts": restarts}
    return figures | {"verify": found, "days_3_to_5_and_12_to_14": usage, "problems": problems}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="A new folder for the run.")
    result = soak(parser.parse_args().out or Path(tempfile.mkdtemp(prefix="soak-")) / "soak")
    print(json.dumps(result, indent=1))
    sys.exit(bool(result["problems"]))
