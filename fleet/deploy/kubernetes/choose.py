"""From the user's options and kubeconfig to a run's settings. Nothing is changed in the cluster here."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from kubernetes.utils import parse_quantity

from fleet.engines.kubernetes import placement
from fleet.engines.kubernetes.api import Api, Object, find_context
from fleet.engines.kubernetes.settings import FILE, Cluster
from fleet.engines.layout import SPARE
from fleet.errors import UserError
from fleet.plan.room import PUPPET_BYTES, RESERVED_BYTES
from fleet.store.manifest import Manifest

REGISTRY = "AUDIT_FLEET_REGISTRY"
# A run's volumes are in one cluster and namespace.
_FIXED = ("context", "namespace")
_REGISTRY_NAME = r"(localhost(:\d+)?|[\w-]+(\.[\w-]+)+(:\d+)?|[\w-]+:\d+)(/[a-z0-9]+([._-]+[a-z0-9]+)*)*"


def settle(options: Mapping[str, str], live: bool, state_folder: Path | None = None) -> Cluster:
    """A run that has begun remembers its options, and those given now replace them."""
    if state_folder and (state_folder / FILE).exists():
        cluster = Cluster.load(state_folder)
        find_context(cluster.kubeconfig, options.get("context", cluster.context))
        for key in _FIXED if cluster.image else ():  # Until there is an image, nothing has run.
            if options.get(key, had := getattr(cluster, key)) != had:
                raise UserError(f"--{key} {options[key]}: the run's volumes are in the {key} {had}")
    else:
        named = os.environ.get("KUBECONFIG") or "~/.kube/config"
        kubeconfig = os.pathsep.join(
            str(Path(path).expanduser().absolute()) for path in named.split(os.pathsep) if path
        )
        context, namespace = find_context(kubeconfig, options.get("context"))
        cluster = Cluster(run_id="", live=live, kubeconfig=kubeconfig, context=context, namespace=namespace)
    return checked(cluster, options)


def checked(cluster: Cluster, options: Mapping[str, str]) -> Cluster:
    cluster = cluster.model_copy(update=dict(options))
    cluster.registry = (cluster.registry or os.environ.get(REGISTRY, "")).rstrip("/")
    if not re.fullmatch(_REGISTRY_NAME, cluster.registry):
        raise UserError(f"--registry or {REGISTRY}: name a registry that the cluster pulls from, like ghcr.io/my-lab")
    if cluster.namespace is not None and not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", cluster.namespace):
        raise UserError(f"--namespace {cluster.namespace}: a namespace has only small letters, digits and hyphens")
    for key, least in (("cpu", "1m"), ("memory", "1Mi"), ("disk", "1Mi"), ("run_disk", "1Mi")):
        value = getattr(cluster, key)
        if not re.fullmatch(r"\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?", value) or parse_quantity(value) < parse_quantity(least):
            example = Cluster.model_fields[key].default
            raise UserError(f"--{key.replace('_', '-')} {value}: write a quantity of at least {least}, like {example}")
    return cluster


def offered(cluster: Cluster) -> dict[str, Object]:
    """The nodes that puppets may be put on, with their resources."""
    if nodes := placement.usable(Api(cluster).find("Node", cluster.nodes)):
        return nodes
    among = f" among those with {cluster.nodes}" if cluster.nodes else ""
    raise UserError(f"{cluster.context} has no node{among} that is ready, untainted and not cordoned")


def memory_bytes(cluster: Cluster) -> int:
    """The memory of one machine that would hold as many puppets. Every node gets the same number of them."""
    room = [placement.room(resources, cluster) for resources in offered(cluster).values()]
    return len(room) * min(room) * PUPPET_BYTES + RESERVED_BYTES


def placed(cluster: Cluster, manifest: Manifest) -> Cluster:
    """A puppet keeps its node for as long as that is part of the cluster, ready or not."""
    present = {node["metadata"]["name"] for node in Api(cluster).find("Node")}
    kept = {name: node for name, node in cluster.placement.items() if node in present}
    if any(puppet.name not in kept for puppet in manifest.puppets):
        kept = placement.place(manifest.puppets, list(offered(cluster)), manifest.experiment.seed, kept)
    if manifest.experiment.tree:
        kept.setdefault(SPARE, kept[manifest.puppets[0].name])
    return cluster.model_copy(update={"run_id": manifest.id, "placement": kept})
