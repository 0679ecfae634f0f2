"""`fleet up --dry-run`. Neither the cluster nor Docker is asked anything."""

import json
from collections.abc import Mapping
from pathlib import Path

import yaml

from fleet.deploy.kubernetes import choose, deployment, registry, user_files
from fleet.engines.kubernetes import objects, pods
from fleet.engines.kubernetes.settings import FILE, Cluster
from fleet.store.manifest import Manifest
from fleet.store.private import Private

HEAD = """\
# What `fleet up` makes; the supervisor makes the puppets' pods. Secrets are shown empty.
# A new run gets its id, its image's digest and each puppet's node when it starts.
"""


def manifests(manifest: Manifest, private: Private, options: Mapping[str, str], state_folder: Path) -> str:
    if (state_folder / FILE).exists():
        cluster = choose.settle(options, not manifest.simulated, state_folder)
    else:
        cluster = choose.checked(Cluster(run_id=manifest.id, live=not manifest.simulated), options)
        cluster.placement = {puppet.name: "to-be-chosen" for puppet in manifest.puppets}
    cluster.image = cluster.image or f"{registry.repository_in(cluster.registry)}@sha256:{'0' * 64}"
    documents = [
        *deployment.supporting_objects(cluster, manifest, private),
        objects.secret(cluster, "monitoring", dict.fromkeys(map(pods.secret_key, deployment.MONITORING), b"")),
        objects.secret(cluster, "supervisor", dict.fromkeys(deployment.PRIVATE, b"")),
        pods.supervisor_set(cluster, deployment.MONITORING, user_files.folders_to_mount(user_files.named(manifest))),
        *(pods.pair_pod(cluster, name) for name in cluster.placement),
    ]
    unshared = json.loads(json.dumps(documents))  # YAML would show a shared part as an alias.
    return HEAD + str(yaml.safe_dump_all(unshared, sort_keys=False, width=120))
