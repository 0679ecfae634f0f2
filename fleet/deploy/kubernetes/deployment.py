"""The user's side of a run in a cluster: put it there, look at it, and take it down."""

import json
import shutil
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from fleet.deploy.clusters import DEPLOYED
from fleet.deploy.compose import routed_manifest
from fleet.deploy.kubernetes import registry
from fleet.deploy.kubernetes.mirror import check_holds, is_away
from fleet.deploy.kubernetes.tunnel import FORWARDED, mirror_of
from fleet.deploy.kubernetes.user_files import given_files, given_folders
from fleet.engines.kubernetes import objects, pods
from fleet.engines.kubernetes.api import Api, Object
from fleet.engines.kubernetes.engine import PATIENCE_S, KubernetesEngine
from fleet.engines.kubernetes.health import health
from fleet.engines.kubernetes.settings import FILE, PORTS, Cluster
from fleet.engines.layout import GRACE_S
from fleet.engines.processes import Process, stop
from fleet.errors import UserError
from fleet.files.assets import asset
from fleet.integrity.verify import verify
from fleet.monitoring import receivers
from fleet.monitoring.provision import provision
from fleet.store.manifest import Manifest
from fleet.store.private import Private
from fleet.store.run import Run

MONITORING = (
    "prometheus/prometheus.yml",
    "prometheus/alerts.yml",
    "prometheus/heartbeat.yml",
    "alertmanager/alertmanager.yml",
    "alertmanager/web.yml",
    "tls/ca.pem",
    "tls/pair.pem",
)
PRIVATE = ("secrets.json", FILE)
FURNITURE = ("Service", "RoleBinding", "Role", "ServiceAccount", "Secret", "NetworkPolicy")


def furniture(cluster: Cluster, manifest: Manifest, private: Private) -> Iterator[Object]:
    """All but the pods, and the supervisor's Secrets."""
    proxies = [urlsplit(url) for url in private.proxies.values()]
    ports = {url.port or (443 if url.scheme == "https" else 80) for url in proxies}
    yield from objects.policies(cluster, manifest.experiment.pins.values(), ports)
    yield from objects.rights(cluster)
    yield from [] if cluster.live else [objects.stand_in_service(cluster)]
    yield objects.claim(cluster, "supervisor", "supervisor", cluster.run_disk)
    yield from objects.belongings(cluster)


class Deployment:
    def __init__(self, state_folder: Path) -> None:
        self._state = state_folder
        self._cluster = Cluster.load(state_folder)
        self._api = Api(self._cluster)
        self._tunnel = Process(state_folder / "tunnel")

    def start(self, run_folder: Path, given: Sequence[Path], say: Callable[[str], None], api_key: str | None) -> None:
        """A supervisor that is there is left as it is, with its image."""
        cluster, api, manifest = self._cluster, self._api, routed_manifest(run_folder, self._state)
        folders = given_folders(given)
        fresh = api.get("StatefulSet", cluster.name("supervisor")) is None
        (self._state / DEPLOYED).touch()
        if fresh:
            monitoring = self._monitoring(manifest, say)
            self.furnish(furniture(cluster, manifest, Private.load(self._state)))
            api.apply(objects.secret(cluster, "monitoring", monitoring))
            cluster.image = registry.publish(cluster.registry, say)  # It takes minutes, so a refusal comes first.
        cluster.save(self._state)
        own = {name: (self._state / name).read_bytes() for name in PRIVATE}
        api.apply(objects.secret(cluster, "supervisor", own))
        if fresh:
            api.apply(pods.supervisor_set(cluster, MONITORING, folders))
        self._await_keeper(say)
        if api_key:
            mirror_of(api, cluster, self._state).hand_over_key(api_key)
        mirror_of(api, cluster, self._state).send(given_files(given))
        self.open_tunnel()

    def furnish(self, wanted: Iterable[Object]) -> None:
        for each in wanted:
            if each["kind"] == "PersistentVolumeClaim":
                self._api.create(each)  # A claim cannot be changed.
            elif (done := self._api.apply(each))["kind"] == "Service":
                self._cluster.stand_in = done["spec"]["clusterIP"]

    def open_tunnel(self) -> None:
        self._tunnel.start("fleet.deploy.kubernetes.tunnel", [self._state])
        port = json.loads((self._state / "ports.json").read_bytes())[FORWARDED[-1]]
        while self._tunnel.alive():
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.1)
        raise OSError(f"the tunnel to the cluster did not start:\n{self._tunnel.log(10)}")

    def forwarded(self) -> set[str]:
        return set(FORWARDED) if self._tunnel.alive() else set()

    def running(self) -> bool:
        pod = self._api.get("Pod", self._cluster.supervisor_pod)
        if pod is None or health(pod, "supervisor").state != "running":
            return False
        return mirror_of(self._api, self._cluster, self._state).status()["running"]

    def returning(self) -> bool:
        """Whether Kubernetes is putting a new pod in the place of the supervisor's."""
        pod = self._api.get("Pod", self._cluster.supervisor_pod)
        wanted = self._api.get("StatefulSet", self._cluster.name("supervisor")) is not None
        return wanted and (pod is None or health(pod, "supervisor").state != "running")

    def pull(self) -> None:
        mirror_of(self._api, self._cluster, self._state).pull()

    def log(self, lines: int) -> str:
        return "\n".join([*self.troubles(), self._api.log(self._cluster.supervisor_pod, "supervisor", lines)])

    def troubles(self) -> list[str]:
        """Why each pod that should run does not, unless it is merely on its way."""
        found = {pod["metadata"]["name"]: health(pod) for pod in self._api.find("Pod", self._cluster.labels())}
        return [f"{name}: {each.why}" for name, each in found.items() if each.state in ("unplaced", "stuck", "lost")]

    def down(self, run_folder: Path, purge: bool) -> None:
        cluster, api = self._cluster, self._api
        mirror, failure = mirror_of(api, cluster, self._state), "its supervisor is not running"
        present = api.get("StatefulSet", cluster.name("supervisor")) is not None
        if present:
            try:
                mirror.halt()  # The supervisor first, or it would start the others again.
                KubernetesEngine(run_folder, self._state).stop_pairs(cluster.placement)
                mirror.bring_home()
            except OSError as error:
                failure = str(error)
        stop([self._tunnel])
        api.delete("StatefulSet", cluster.name("supervisor"))
        left = self._await_no_pods()
        # A pod that may still run keeps the policies that confine it.
        for kind in FURNITURE[:-1] if left else FURNITURE:
            self._delete_all(kind)
        if not left:
            (self._state / DEPLOYED).unlink(missing_ok=True)
        if is_away(self._state):
            raise OSError(
                f"stopped, but {run_folder} may lack the last steps ({failure}). The cluster's volumes are kept:"
                " `fleet up` resumes from them, and `fleet down` then fetches the rest"
            )
        if left:
            raise OSError(f"{', '.join(left)} may still run on a node that does not answer; repeat this once it does")
        if purge:
            _check_whole(run_folder, cluster.run_id)
            self._delete_all("PersistentVolumeClaim")

    def _delete_all(self, kind: str) -> None:
        for each in self._api.find(kind, self._cluster.labels()):
            self._api.delete(kind, each["metadata"]["name"])

    def _await_no_pods(self) -> list[str]:
        deadline = time.monotonic() + GRACE_S + PATIENCE_S["leaving"]
        while (left := self._api.find("Pod", self._cluster.labels())) and time.monotonic() < deadline:
            for pod in left:
                self._api.delete("Pod", pod["metadata"]["name"], GRACE_S)
            time.sleep(0.5)
        return [pod["metadata"]["name"] for pod in left]

    def _await_keeper(self, say: Callable[[str], None]) -> None:
        name, began, said = self._cluster.supervisor_pod, time.monotonic(), False
        while True:
            pod = self._api.get("Pod", name)
            found = health(pod, "supervisor") if pod else None
            if found and found.state == "running":
                with suppress(OSError):
                    mirror_of(self._api, self._cluster, self._state).status()
                    return
            waited = time.monotonic() - began
            if waited > PATIENCE_S["starting" if found and found.state == "starting" else "unplaced"]:
                why = found.why or "it cannot be reached by a port-forward" if found else "it was not created"
                advice = "The same command waits again. To change an option, `fleet down` the run first."
                raise UserError("\n".join([f"the pod {name} does not run: {why}", *self._warnings(), advice]))
            if waited > 20 and not said:
                say(f"Waiting for the pod {name}; the first pull of the image takes minutes")
                said = True
            time.sleep(1)

    def _warnings(self) -> list[str]:
        events = self._api.find("Event", fields="type=Warning")
        own = [e for e in events if e["involvedObject"].get("name", "").startswith(self._cluster.name("supervisor"))]
        return list(dict.fromkeys(event.get("message", "") for event in own))[-5:]

    def _monitoring(self, manifest: Manifest, say: Callable[[str], None]) -> dict[str, bytes]:
        project = self._state / "compose"
        shutil.copytree(asset("compose"), project, dirs_exist_ok=True)
        provision(project, manifest, PORTS | {"grafana": 0}, together=True)
        if receivers.on_this_machine(manifest.experiment.alerts):
            say("[alerts] names a receiver on this machine. The cluster cannot reach it, so no alert will arrive.")
        return {pods.secret_key(path): (project / path).read_bytes() for path in MONITORING}


def _check_whole(run_folder: Path, run_id: str) -> None:
    try:
        check_holds(run_folder, run_id)
        with Run(run_folder) as run:
            harmed = ", ".join(verify(run)["harmed_captures"])
    except (UserError, OSError) as error:
        harmed = str(error)
    if harmed:
        raise OSError(f"stopped, but nothing is purged, as the cluster may hold the only whole copy: {harmed}")
