"""What tests need to run an engine, or a whole rehearsal, on the test cluster."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from fleet.deploy.kubernetes import registry
from fleet.deploy.kubernetes.deployment import KubernetesDeployment
from fleet.deploy.started import Started
from fleet.engines import open_engine
from fleet.engines.kubernetes import objects
from fleet.engines.kubernetes.settings import Cluster
from fleet.store.run import MANIFEST, Run, read_manifest
from tests.cluster.daemons import until
from tests.cluster.places import HOST, KUBECONFIG, NAMESPACE, NODES, REGISTRY, kubectl


def prepare(run_id, state, names):
    """Prepare for an engine that runs on the host, as does its stand-in."""
    cluster = Cluster(
        run_id=run_id,
        live=False,
        kubeconfig=str(KUBECONFIG),
        namespace=NAMESPACE,
        image=registry.publish(REGISTRY, print),
        placement=dict(zip(names, NODES, strict=True)),
        stand_in=HOST,
    )
    cluster.save(state)
    KubernetesDeployment(Started(run_id, "kubernetes", state, state)).create(objects.puppet_storage(cluster))


def clear(run_id, folder, state):
    if state.exists():
        open_engine("kubernetes", run_id, folder, state, False).stop_all()
    remove(run_id)


def remove(run_id):
    kinds = "statefulsets,pods,pvc,secrets,services,networkpolicies,roles,rolebindings,serviceaccounts"
    kubectl("delete", kinds, "-l", f"audit-fleet.run={run_id}")


class Rehearsal:
    def __init__(self, experiment, folder):
        self.experiment, self.folder = experiment, folder

    def fleet(self, *arguments, code=0, **options):
        command = [sys.executable, "-m", "fleet", *map(str, arguments)]
        environment = os.environ | {"KUBECONFIG": str(KUBECONFIG)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False, **options)
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def up(self, *flags, code=0):
        where = ("--engine", "kubernetes", "--registry", REGISTRY)
        return self.fleet("up", self.experiment, "--run", self.folder, *where, *flags, code=code)

    @property
    def id(self):
        return read_manifest(self.folder).id

    def pod(self, part):
        return f"fleet-{self.id}-{part}"

    def rows(self, sql, *values):
        with Run(self.folder) as run:
            return [tuple(row) for row in run.journal.rows(sql, *values)]

    def note(self, key):
        with Run(self.folder) as run:
            return run.journal.note(key)

    def await_steps(self, count):
        until(f"{count} steps", lambda: self.rows("SELECT count(DISTINCT step) FROM results")[0][0] >= count, 900)

    def await_verdict(self):
        until("the verdict", lambda: self.note("verdict"), 900)

    def audit(self):
        return json.loads((self.folder / "rehearsal/audit.json").read_text())


@contextmanager
def rehearsal(experiment, folder):
    rig = Rehearsal(experiment, folder)
    try:
        yield rig
    finally:
        if (folder / MANIFEST).exists():
            subprocess.run([sys.executable, "-m", "fleet", "down", folder], check=False)
            remove(rig.id)
