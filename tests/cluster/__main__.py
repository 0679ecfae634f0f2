"""`python -m tests.cluster up|down`: a real Kubernetes of two nodes on this machine. It needs root."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.cluster import daemons, hub, network, node
from tests.cluster.daemons import until
from tests.cluster.places import KEPT, KUBECONFIG, LIVE, NAMESPACE, NODES, REGISTRY, kubectl

VOLUMES_PER_NODE = 60
PACKAGES = "containerd containernetworking-plugins docker-registry gcc iproute2 iptables"


def up():
    programs = ("containerd", "docker-registry", "gcc", "ip", "iptables")
    if not all(map(shutil.which, programs)) or not Path("/usr/lib/cni/bridge").exists():
        sys.exit(f"The test cluster needs more packages. On Debian: sudo apt-get install {PACKAGES}")
    down()
    LIVE.mkdir(mode=0o700, parents=True)
    network.create()
    hub.start_registry()
    hub.start_control_plane()
    until("the API server", lambda: kubectl("get", "--raw", "/readyz", stderr=subprocess.DEVNULL))
    for name in NODES:
        node.start_node(name)
    kubectl(
        "apply",
        "-f",
        "-",
        input=json.dumps({"apiVersion": "v1", "kind": "List", "items": list(_namespace_and_volumes())}),
    )
    ready = ["wait", "--for=condition=Ready", *(f"node/{name}" for name in NODES)]
    until("the nodes", lambda: kubectl(*ready, stderr=subprocess.DEVNULL))
    print(f"export KUBECONFIG={KUBECONFIG}\nfleet up amazon --engine kubernetes --registry {REGISTRY}")


def _namespace_and_volumes():
    """A namespace that admits only restricted pods, and folders on each node as volumes."""
    strict = {"pod-security.kubernetes.io/enforce": "restricted"}
    yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": strict}}
    yield {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "local", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
    }
    for name in NODES:
        here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [name]}]}
        for number in range(VOLUMES_PER_NODE):
            (LIVE / name / f"lib/volumes/{number}").mkdir(parents=True)
            spec = {
                "storageClassName": "local",
                "capacity": {"storage": "1Ti"},
                "accessModes": ["ReadWriteOnce"],
                "local": {"path": f"/var/lib/volumes/{number}"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
            }
            yield {
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": f"{name}-{number}"},
                "spec": spec,
            }


def down():
    daemons.stop_all()
    network.remove()
    for name in NODES:
        node.remove_cgroups(name)
    if LIVE.exists():
        shutil.rmtree(LIVE)


if __name__ == "__main__":
    if os.getuid():
        sys.exit("The test cluster makes network namespaces, so it needs root.")
    {"up": up, "down": down}[sys.argv[1]]()
    if sys.argv[1] == "down" and KEPT.exists():
        print(f"The cluster is gone. Its images are kept for the next one in {KEPT}", file=sys.stderr)
