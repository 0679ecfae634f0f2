"""The manifests of all that a run needs besides its pods: claims, Secrets, rights and network policies."""

import base64
from collections.abc import Collection, Iterator, Mapping

from fleet.engines import layout
from fleet.engines.kubernetes.api import Object
from fleet.engines.kubernetes.pods import manifest
from fleet.engines.kubernetes.settings import Cluster

NOT_PUBLIC = ("10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16")


def encoded(files: Mapping[str, bytes]) -> dict[str, str]:
    return {key: base64.b64encode(content).decode() for key, content in files.items()}


def secret(cluster: Cluster, part: str, files: Mapping[str, bytes]) -> Object:
    return manifest(cluster, "Secret", part, "supervisor", data=encoded(files))


def claim(cluster: Cluster, part: str, role: str, size: str) -> Object:
    spec: Object = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    spec |= {"storageClassName": cluster.storage_class} if cluster.storage_class else {}
    return manifest(cluster, "PersistentVolumeClaim", part, role, spec=spec)


def puppet_storage(cluster: Cluster) -> Iterator[Object]:
    """Each puppet's claim, and a Secret for the supervisor to fill, which then needs no right to make or read one."""
    for name in cluster.placement:
        yield claim(cluster, name, "pair", cluster.disk)
        yield manifest(cluster, "Secret", name, "pair")


def rights(cluster: Cluster) -> Iterator[Object]:
    pairs, own = [cluster.name(name) for name in cluster.placement], cluster.name("supervisor")
    rules = [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["create"]},  # RBAC cannot limit this by name.
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "delete"], "resourceNames": pairs},
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["patch"], "resourceNames": pairs},
    ]
    subjects = [{"kind": "ServiceAccount", "name": own, **cluster.in_namespace}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": own}
    yield manifest(cluster, "ServiceAccount", "supervisor", "supervisor", automountServiceAccountToken=False)
    yield manifest(cluster, "Role", "supervisor", "supervisor", rules=rules)
    yield manifest(cluster, "RoleBinding", "supervisor", "supervisor", subjects=subjects, roleRef=role)


def stand_in_service(cluster: Cluster) -> Object:
    """An address that outlives the supervisor's pod, where the stand-in runs."""
    spec = {"selector": cluster.labels("supervisor"), "ports": _ports(layout.STAND_IN), "ipFamilies": ["IPv4"]}
    return manifest(cluster, "Service", "stand-in", "supervisor", spec=spec | {"publishNotReadyAddresses": True})


def policies(cluster: Cluster, pins: Collection[str], proxy_ports: Collection[int]) -> Iterator[Object]:
    """`pins` are the addresses that the experiment gives, which may be private; so may its proxies be."""
    pairs, supervisor = ({"podSelector": {"matchLabels": cluster.labels(role)}} for role in ("pair", "supervisor"))
    outward: list[Object] = [{"to": [supervisor], "ports": _ports(layout.STAND_IN)}]
    to_supervisor: list[Object] = [{"from": [pairs, supervisor], "ports": _ports(layout.STAND_IN)}]
    if cluster.live:
        public = {"cidr": "0.0.0.0/0", "except": list(NOT_PUBLIC)}
        pinned = [{"cidr": f"{address}/{128 if ':' in address else 32}"} for address in sorted(set(pins))]
        outward = [
            {"to": [{"ipBlock": block} for block in (public, *pinned)]},
            {"ports": [{"protocol": "UDP", "port": 53}, *_ports(53, *sorted(proxy_ports))]},
        ]
        to_supervisor = []
    inward = [{"from": [supervisor], "ports": _ports(layout.CONTROL, layout.AGENT_RELAY, layout.SCREEN_RELAY)}]
    both = {"policyTypes": ["Ingress", "Egress"], "ingress": inward, "egress": outward}
    yield manifest(cluster, "NetworkPolicy", "pairs", "pair", spec=pairs | both)
    only_in = {"policyTypes": ["Ingress"], "ingress": to_supervisor}
    yield manifest(cluster, "NetworkPolicy", "supervisor", "supervisor", spec=supervisor | only_in)


def _ports(*numbers: int) -> list[Object]:
    return [{"protocol": "TCP", "port": number} for number in numbers]
