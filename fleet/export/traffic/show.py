"""What lies behind one page of the report, or one flow."""

import json
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fleet.errors import UserError
from fleet.export.traffic.entries import stored
from fleet.export.traffic.flows import Flow, Selection, select
from fleet.export.traffic.text import in_full, inert, one_line
from fleet.store import queries
from fleet.store.run import Run

_ID = re.compile(r"(?P<step>[\w.-]+)/(?P<puppet>\w+)(/(?P<flow>[0-9a-f-]{8,36}))?|(?P<uuid>[0-9a-f-]{8,36})")


@dataclass(frozen=True, slots=True)
class Found:
    """`flows` are shown in full, and `others` in a line each. `files` are the rendered pages and the screenshot."""

    heading: str
    flows: list[Flow]
    others: list[Flow]
    files: dict[str, bytes]


def find(run: Run, name: str) -> Found:
    if not (parts := _ID.fullmatch(name.strip())):
        raise UserError(f"{name!r} is neither a page's id (STEP/PUPPET) nor a flow's, as `fleet traffic` lists them")
    selection = Selection([parts["puppet"]], [parts["step"]]) if parts["step"] else Selection()
    if not (uuid := parts["flow"] or parts["uuid"]):
        return _page(run, parts["step"], parts["puppet"], selection)
    if flow := next((flow for flow in select(run, selection) if flow.uuid.startswith(uuid)), None):
        return Found(f"Flow {flow.uuid}", [flow], [], {})
    raise UserError(f"{run.folder}: has no flow {name}")


def _page(run: Run, step: str, puppet: str, selection: Selection) -> Found:
    flows = list(select(run, selection))
    if not (ended := queries.ended_tasks(run.journal, step)):
        raise UserError(f"{run.folder}: the step {step} has not been stored yet")
    if not (task := next((task for task in ended if task.puppet == puppet), None)):
        raise UserError(f"{run.folder}: {puppet} has no task in the step {step}")
    heading = f"{step}/{puppet}: {task.action} {json.dumps(task.args, ensure_ascii=False)}\nOutcome: {task.outcome}"
    heading += f"{f' ({task.reason})' if task.reason else ''}, {task.ranked} ranked items"
    pages, files = 0, {}
    for capture in stored(run, selection.needs):
        for entry in capture.entries():
            if entry.url == f"urn:audit-fleet:page:{step}/{puppet}":
                pages += 1
                files[f"page-{pages}.html"] = entry.body
            elif entry.url == f"urn:audit-fleet:screenshot:{step}/{puppet}":
                files["screenshot.jpg"] = entry.body
    keyed = [flow for flow in flows if flow.role]
    heading += "" if keyed else "\nNo key request left in this step."
    return Found(heading, keyed, [flow for flow in flows if not flow.role], files)


def lines(run: Run, found: Found, whole: bool) -> Iterator[str]:
    zone = run.experiment.zone
    yield inert(("SIMULATED. " if run.manifest.simulated else "") + found.heading)
    yield from ("\n" + in_full(flow, zone, whole) for flow in found.flows)
    if found.others:
        yield "\nOther requests of this puppet in this step:"
        yield from (one_line(flow, zone) for flow in found.others)


def save(found: Found, folder: Path) -> list[Path]:
    files = dict(found.files)
    for number, flow in enumerate(found.flows, 1):
        for entry in (entry for entry in flow.entries if entry.body):
            ending = mimetypes.guess_extension(entry.header("content-type").partition(";")[0].strip()) or ".bin"
            files[f"{entry.kind}-{number}{ending}"] = entry.body
    if taken := [name for name in files if (folder / name).exists()]:
        raise UserError(f"{folder}: already holds {', '.join(taken)}; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]
