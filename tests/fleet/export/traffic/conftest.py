"""A run folder whose traffic a test makes up, written by the sidecar's recorder and the supervisor's store."""

import time
import uuid

import pytest
from mitmproxy import http
from mitmproxy.test import tflow

from fleet.deploy.launch import Mode, create_run
from fleet.experiment.load import load_experiment
from fleet.sites import find_site
from fleet.store.captures import Record, pack, write_capture
from fleet.store.reading import read_record
from fleet.wire.link import Report, Sent
from proxy.records import Filing, Recorder
from proxy.scrub import Scrubber

EXPERIMENT = """
extends = "amazon-signed-out"
[search]
sorts = ["featured"]
[alerts]
webhook = "https://hooks.example.org/T0/marker-hook"
"""


class Scribe:
    def __init__(self, run):
        self.run, self.folder = run, run.folder
        self.searches = [step for step in run.plan.steps if step.query]

    def flow(self, puppet, step, url, status=200, body=b"", role=None, sent=(), got=(), form=b"", **how):
        """The flow's records: its request, and its response or failure if it has one."""
        flow = tflow.tflow()
        flow.id = str(uuid.uuid4())
        flow.request = http.Request.make("POST" if form else "GET", url, form, _raw(sent))
        flow.response = http.Response.make(status or 200, body, _raw([("Content-Type", "text/html"), *got]))
        recorder, filing = Recorder(puppet, Scrubber()), Filing(step and step.id, role=role)
        records = [recorder.request(flow, filing, time.time(), how.get("refused"))]
        records += [recorder.response(flow, filing, how.get("omitted"))] if status else []
        return records + ([recorder.failure(flow, filing, time.time(), how["error"])] if "error" in how else [])

    def store(self, step, traffic, page=b"<p>rendered</p>", also=()):
        """`traffic` gives each puppet's records; `also` are the earlier steps that they hold traffic of."""
        run, sent = self.run, (Sent("key", "GET", "https://www.amazon.com/s", time.time(), time.time(), 200),)
        report = Report((page,), b"\xff\xd8screenshot")
        records = [Record(task, True, report, sent, b"".join(traffic.get(task.puppet, ()))) for task in step.tasks]
        path, warc = f"captures/d01/{step.id}.warc.zst", b"".join(pack(step.id, records, True))
        capture = write_capture(run.folder, path, warc, 0, [each.id for each in (step, *also)])
        site, settings = find_site(run.experiment.site), run.manifest.puppets[0].settings
        with run.journal.transaction():
            run.journal.add_capture(capture, time.time())
            for record in records:
                read = read_record(site, settings, step.id, record)
                run.journal.set_result(step.id, record.task.puppet, read, sent, path, time.time())


def _raw(headers):
    return [(name.encode(), value.encode()) for name, value in headers]


@pytest.fixture
def scribe(tmp_path, monkeypatch):
    monkeypatch.setenv("AUDIT_FLEET_STATE", str(tmp_path / "state"))
    (tmp_path / "study.toml").write_text(EXPERIMENT)
    with create_run(load_experiment(tmp_path / "study.toml"), tmp_path / "the run", Mode(), "local") as run:
        yield Scribe(run)
