import json
import time
from dataclasses import asdict
from typing import Annotated

import typer


def command(
    experiment: Annotated[str, typer.Argument(metavar="EXP", help="A shipped experiment's name, or a file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Check an experiment, and show its timetable, requests, memory, disk and power."""
    import psutil
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Table

    from analysis.inference.declared import digest
    from analysis.inference.verdict import verdict
    from fleet.deploy.accounts import check_columns
    from fleet.deploy.readiness import missing_for_live
    from fleet.experiment.load import load_experiment
    from fleet.experiment.planned import planned
    from fleet.experiment.short import shortened
    from fleet.plan import room
    from fleet.plan.build import compile_plan
    from fleet.plan.estimate import check_fit, check_limits, estimate, waves_for
    from fleet.sites import find_site

    written = load_experiment(experiment)
    site = find_site(written.site)
    check_columns(written)
    memory_bytes = psutil.virtual_memory().total
    waves = waves_for(written, memory_bytes)
    plan = compile_plan(written, site, waves=waves)
    needs = estimate(plan)
    check_fit(written, needs.stretches)
    check_limits(written, plan, time.time())
    missing = missing_for_live(written, site)
    expected, live = room.expected(plan), room.allowed(plan)
    short = shortened(written)
    short_plan = compile_plan(short, site, waves=waves_for(short, memory_bytes))
    rehearsal = room.expected(short_plan, short.rehearsal.planted.get("page_kb", 0))
    design = planned(written)
    power, tests_sha256 = verdict(design), digest(design.declared) if design.declared else None
    if as_json:
        summary = {
            "puppets": len(plan.puppets),
            "days": plan.days,
            "query_gap_s": int(plan.gap_s) if plan.gap_s == int(plan.gap_s) else plan.gap_s,
            "observations": needs.observations,
            "waves": waves,
            "requests": needs.requests,
            **asdict(expected),
            "short_rehearsal": asdict(rehearsal),
            "keep_free": asdict(live),
            "power": power,
            "tests_sha256": tests_sha256,
            "missing_for_live": missing,
        }
        print(json.dumps(summary))
        return

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(written.title or written.name, style="bold")
    title = f"Assignment (seed {written.seed})" if written.seeded else "An example: each run draws its own arms"
    arms = Table("puppet", "arm", "block", "replicate", "wave", title=title)
    for puppet in plan.puppets:
        arms.add_row(puppet.name, puppet.arm, puppet.block, str(puppet.replicate), str(puppet.wave))
    title = f"Timetable ({written.timezone})" + (f", each of {plan.days} days" if plan.days > 1 else "")
    timetable = Table("starts", "steps", "actions", "takes up to", title=title)
    for stretch in (stretch for stretch in needs.stretches if stretch.day <= 1):
        actions = ", ".join(dict.fromkeys(task.action for step in stretch.steps for task in step.tasks))
        starts = f"{stretch.at:%H:%M}" if stretch.at else "at once"
        hours, minutes = divmod(round(stretch.seconds / 60), 60)
        timetable.add_row(starts, str(len(stretch.steps)), actions, f"{hours} h {minutes:02} min")
    console.print(arms, timetable)
    if written.search:
        console.print("Queries: " + "; ".join(query.query for query in written.search.queries))
    for name, counts in (("Observations", needs.observations), ("Requests, before follow-ups", needs.requests)):
        console.print(f"{name}: " + ", ".join(f"{count:,} {kind}" for kind, count in counts.items()))
    sizes = Table("", "memory", "disk")
    for name, taken in (
        ("The short rehearsal", rehearsal),
        (f"The study, with pages of {room.REAL_PAGE_KB} kB", expected),
        ("To keep free for a live site", live),
    ):
        sizes.add_row(name, f"{taken.memory_bytes / 2**30:.1f} GiB", decimal(taken.disk_bytes))
    console.print(sizes)
    if design.declared:
        console.print(f"Declared tests: {'; '.join(test.name for test in design.declared)} (SHA-256 {tests_sha256})")
    console.print(f"Power: {power}", soft_wrap=True)
    if missing:
        console.print("A live run still needs:", *(f"\n- {line}" for line in missing))
