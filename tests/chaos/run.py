"""`make chaos`: seeded faults at random moments in rehearsals of three designs, judged by the sites' own logs."""

import argparse
import contextlib
import itertools
import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from docker.errors import APIError

from fleet.integrity.verify import verify
from fleet.page import Outcome
from fleet.rehearsal.faults import SITE_WIDE
from fleet.rehearsal.log import read_log
from fleet.supervisor.finish import audit_site_log
from tests.chaos.faults import FAULTS
from tests.chaos.mishaps import MISHAPS
from tests.chaos.rig import running

POLICY = "[policy]\nstraggler_s = 30\nstep_s = 30\npause_when_blocked = 1\n"
EXPERIMENTS = {
    "amazon": """
        extends = "amazon"
        factors = {{ activity = ["wishlist", "cart"], treatment = ["pro"] }}
        controls = {{}}
        rehearsal.short = {{ queries = 2, search = {{ days = {size}, items_per_treatment = 2, sorts = {sorts} }} }}
    """,
    "youtube": """
        extends = "youtube"
        factors = {{ interaction = ["click"] }}
        [rehearsal.short]
        replicates = 1
        tree = {{ middle_paths = 0, training_videos = {videos}, depth = {videos} }}
    """,
    "choices": """
        site = "amazon"
        replicates = 2
        [[phases]]
        days = {size}
        for_each = {{ query = ["vaccine", "vaccine hoax"] }}
        steps = [
            {{ do = "search", query = "{{query}}", record = "results" }},
            {{ do = "add_to_cart", choose = {{ from = "results", draw = "uniform", unseen = true }} }},
        ]
    """,
}
FAULTS_PER_STEP = (1, 2, 2)
STUCK_S = 600


def disturb(rig, site, draw, wanted, mishaps):
    """Strike during every step after set-up until `wanted` faults have landed, then let the run end.

    Every third step meets one of `mishaps`, which is taken off that list. Each kind of fault comes before any repeats.
    """
    faults, struck, seen, turns = FAULTS[site], [], {}, itertools.cycle(range(3))
    puppets = [puppet.name for puppet in rig.run.manifest.puppets]
    step, since = None, time.monotonic()
    while not rig.run.finished:
        journal, doing = rig.run.journal, rig.doing
        assert time.monotonic() - since < STUCK_S, f"stuck: {doing}"
        for row in journal.rows("SELECT * FROM results"):
            assert seen.setdefault((row["step"], row["puppet"]), tuple(row)) == tuple(row), "a result was rewritten"
        for row in journal.rows("SELECT * FROM choices"):
            assert seen.setdefault(("choice", *row[:2]), tuple(row)) == tuple(row), "a choice was made again"
        for name in journal.note("absent", {}):  # What the person on call would do.
            rig.fleet("resume", name, "--run", rig.folder)
        if journal.note("paused"):
            rig.fleet("resume", "--run", rig.folder)
        if doing.get("step") in (None, step) or doing["step"].startswith(("setup", "baseline")):
            time.sleep(0.1)
            continue
        step, since = doing["step"], time.monotonic()
        if mishaps and next(turns) == 2:
            mishap, began = mishaps.pop(0), time.time()
            mishap(rig, draw.choice(puppets))
            struck.append({"kind": mishap.__name__, "from": began, "to": time.time(), "victims": puppets})
            continue
        for _ in range(min(draw.choice(FAULTS_PER_STEP), wanted - len(struck))):
            kinds = sorted(faults.keys() - {fault["kind"] for fault in struck}) or list(faults)
            name = draw.choices(kinds, [faults[kind][1] for kind in kinds])[0]
            puppet = draw.choice(puppets)
            time.sleep(draw.uniform(0, 2))
            began = time.time()
            with contextlib.suppress(APIError, OSError):  # Its target was down already.
                if not rig.run.finished and faults[name][0](rig, puppet, draw):
                    victims = (puppets if name in (*SITE_WIDE, "kill_machine") else [puppet]) * faults[name][2]
                    struck.append({"kind": name, "from": began, "to": time.time(), "victims": victims})
    return struck


def judge(rig, struck):
    """The counts, and all that went wrong."""
    journal, audit, found = rig.run.journal, audit_site_log(rig.run), verify(rig.run)
    # A killed browser does cut its watch short, which the site's check of watch times then reports.
    problems = [problem for problem in audit["problems"] if not problem.startswith("site ")]
    problems += [f"{path}: {harm}" for path, harm in found["harmed_captures"].items()] + found["integrity"]["journal"]
    if unrecorded := journal.value("SELECT (SELECT count(*) FROM tasks) - (SELECT count(*) FROM results)"):
        problems.append(f"{unrecorded} tasks have no result")
    log, sources = read_log(rig.folder / "rehearsal/site-log.jsonl"), journal.note("sources")
    lost = Counter()
    for row in journal.rows(
        "SELECT *, (SELECT min(began_at) FROM attempts a WHERE a.step = r.step AND a.puppet = r.puppet) AS began_at"
        " FROM results r JOIN tasks USING (step, puppet)"
    ):
        if not Outcome(row["outcome"]).lost:
            continue
        where, began, ended = f"{row['step']}/{row['puppet']}", row["began_at"], row["ended_at"]
        lost[f"{row['outcome']}: {row['reason']}"] += 1
        if not row["reason"]:
            problems.append(f"{where} is {row['outcome']} with no reason")
        for fault in struck:  # The probe comes just before a step's start.
            if (
                fault["kind"] in SITE_WIDE
                and began
                and fault["from"] + 1 < began < fault["to"] - 1
                and row["observation"]
            ):
                problems.append(f"{where} was begun during {fault['kind']}, and lost")
        if row["observation"] and began:
            own = [line for line in log if line["source"] == sources[row["puppet"]] and began <= line["time"] <= ended]
            killed = any(row["puppet"] in f["victims"] and f["from"] <= ended and began <= f["to"] for f in struck)
            if own and not killed and not any(line["fault"] for line in own):
                problems.append(f"{where} was served whole and undisturbed, yet is {row['outcome']}: {row['reason']}")
    counts = {key: found[key] for key in ("planned", "captured")} | {"not_captured_or_done": dict(lost)}
    return counts | {key: audit[key] for key in ("key_requests", "min_gap_s", "required_gap_s")}, problems


def chaos(folder, faults, seed, sites=tuple(EXPERIMENTS)):
    """Rehearse the sites in turn until `faults` have landed, an equal share on each."""
    rounds, kinds, problems, mishaps = [], Counter(), [], list(MISHAPS)
    for site in sites:
        wanted = -(-faults // len(sites))
        for number in itertools.takewhile(lambda _: wanted > 0, itertools.count(1)):  # noqa: B023
            large = wanted > 10
            sorts = ["featured", "newest"] if large else ["newest"]
            text = EXPERIMENTS[site].format(size=2 if large else 1, videos=7 if large else 2, sorts=json.dumps(sorts))
            with running(folder / f"{site}-{number}", f"seed = {seed + number}\n{text}\n{POLICY}") as rig:
                struck = disturb(rig, site, random.Random(f"{seed}:{site}:{number}"), wanted, mishaps if large else [])
                counts, found = judge(rig, struck)
            (folder / f"{site}-{number}" / "faults.json").write_text(json.dumps(struck))
            wanted -= len(struck)
            kinds.update(fault["kind"] for fault in struck)
            rounds.append({"site": site, "faults": len(struck), **counts})
            problems += [f"{site}-{number}: {problem}" for problem in found]
            print(json.dumps(rounds[-1] | {"problems": found}), file=sys.stderr, flush=True)
    if mishaps and len(mishaps) < len(MISHAPS):
        problems.append(f"the runs ended before {', '.join(mishap.__name__ for mishap in mishaps)}")
    return {"faults": kinds.total(), "kinds": dict(kinds), "rounds": rounds, "problems": problems}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1, help="Fixes the faults and their order; timing still varies.")
    parser.add_argument("--site", action="append", choices=EXPERIMENTS)
    parser.add_argument("--out", type=Path, help="A new folder for the runs.")
    asked = parser.parse_args()
    out = asked.out or Path(tempfile.mkdtemp(prefix="chaos-"))
    result = chaos(out, asked.faults, asked.seed, asked.site or tuple(EXPERIMENTS))
    print(json.dumps(result | {"runs": str(out)}, indent=1))
    sys.exit(bool(result["problems"]))
