"""The API server, through the official client. Objects are plain dictionaries, and every failure is an OSError."""

import json
import os
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import urllib3
import yaml
from kubernetes import client, config, dynamic, stream

from fleet.engines.kubernetes.settings import Cluster
from fleet.errors import UserError

Object = dict[str, Any]
KINDS = {
    "Pod": ("v1", "pods"),
    "Secret": ("v1", "secrets"),
    "Service": ("v1", "services"),
    "ServiceAccount": ("v1", "serviceaccounts"),
    "PersistentVolumeClaim": ("v1", "persistentvolumeclaims"),
    "Event": ("v1", "events"),
    "Node": ("v1", "nodes"),
    "StatefulSet": ("apps/v1", "statefulsets"),
    "NetworkPolicy": ("networking.k8s.io/v1", "networkpolicies"),
    "Role": ("rbac.authorization.k8s.io/v1", "roles"),
    "RoleBinding": ("rbac.authorization.k8s.io/v1", "rolebindings"),
}
IN_CLUSTER = "FLEET_IN_CLUSTER"
PATIENCE_S = (5, 30)
_BAD_CONFIG = (config.ConfigException, yaml.YAMLError, TypeError)  # The last is for YAML that is no mapping.


class Refused(OSError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the cluster refused: {message}")
        self.status = status


def find_context(kubeconfig: str | None, name: str | None) -> tuple[str, str]:
    """The context's name, which is the current one's unless given, and its namespace."""
    try:
        contexts, current = config.list_kube_config_contexts(kubeconfig)
    except _BAD_CONFIG as error:
        raise UserError(f"no kubeconfig can be read; KUBECONFIG names the file: {error}") from error
    known = {context["name"]: context["context"].get("namespace", "default") for context in contexts}
    if (name := name or current["name"]) not in known:
        raise UserError(f"--context {name}: the kubeconfig has only {', '.join(known)}")
    return name, known[name]


class Api:
    def __init__(self, cluster: Cluster) -> None:
        self._namespace = cluster.namespace
        self._configuration = settings = client.Configuration()
        try:
            if os.environ.get(IN_CLUSTER):
                config.load_incluster_config(settings)
            else:
                config.load_kube_config(cluster.kubeconfig, cluster.context, settings)
        except _BAD_CONFIG as error:
            raise OSError(f"the kubeconfig cannot be used: {error}") from error
        settings.retries, settings.connection_pool_maxsize = 1, 32
        plain = client.ApiClient(settings)
        if settings.verify_ssl and settings.ssl_ca_cert:
            # Python 3.13 refuses an authority without key identifiers or usages, as older EKS and MicroK8s have.
            # The chain, the dates and the name are still checked, as kubectl checks them.
            context = urllib3.util.create_urllib3_context()
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            plain.rest_client.pool_manager.connection_pool_kw["ssl_context"] = context
        # The kinds are known, so nothing is discovered.
        self._client = dynamic.DynamicClient(plain, discoverer=lambda *_: None)

    def version(self) -> str:
        return str(json.loads(self._ask("get", "/version"))["gitVersion"])

    def get(self, kind: str, name: str) -> Object | None:
        with _unless(404):
            return dict(json.loads(self._ask("get", self._path(kind, name))))
        return None

    def find(self, kind: str, labels: Mapping[str, str] | str = "", fields: str | None = None) -> list[Object]:
        found = self._ask("get", self._path(kind), label_selector=_selector(labels), field_selector=fields)
        return list(json.loads(found)["items"])

    def create(self, body: Object) -> None:
        """Leaves alone one of that name that is there."""
        with _unless(409):
            self._ask("post", self._path(body["kind"]), body)

    def apply(self, body: Object) -> Object:
        path, manner = self._path(body["kind"], body["metadata"]["name"]), "application/apply-patch+yaml"
        done = self._ask("patch", path, body, content_type=manner, field_manager="fleet", force_conflicts=True)
        return dict(json.loads(done))

    def patch(self, kind: str, name: str, changes: Object) -> None:
        self._ask("patch", self._path(kind, name), changes, content_type="application/merge-patch+json")

    def delete(self, kind: str, name: str, grace_s: int | None = None) -> None:
        with _unless(404):
            self._ask("delete", self._path(kind, name), grace_period_seconds=grace_s)

    def log(self, pod: str, container: str, lines: int) -> str:
        query = [("container", container), ("tailLines", lines)]
        with _unless(400, 404):
            return self._ask("get", f"{self._path('Pod', pod)}/log", query_params=query).decode(errors="replace")
        return ""

    def connect(self, pod: str, port: int) -> socket.socket:
        """A connection to a port on the pod's own loopback."""
        if self.get("Pod", pod) is None:  # Unlike the WebSocket, this gives up on a silent server.
            raise OSError(f"there is no pod {pod}")
        # A client of its own, since `portforward` alters the one that it is given.
        call = client.CoreV1Api(client.ApiClient(self._configuration)).connect_get_namespaced_pod_portforward
        try:
            return cast(socket.socket, stream.portforward(call, pod, self._namespace, ports=str(port)).socket(port))
        except client.ApiException as error:
            raise OSError(f"{pod} cannot be reached: {str(error.reason).partition(' -+-+- ')[0]}") from error

    def _path(self, kind: str, name: str | None = None) -> str:
        version, plural = KINDS[kind]
        scope = "" if kind == "Node" else f"/namespaces/{self._namespace}"
        return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural}" + (f"/{name}" if name else "")

    def _ask(self, method: str, path: str, body: Object | None = None, **options: Any) -> bytes:
        try:
            answer = self._client.request(method, path, body, serialize=False, _request_timeout=PATIENCE_S, **options)
            return bytes(answer.data)
        except client.ApiException as error:
            raise Refused(error.status or 0, _message(error)) from None  # The error would show a Secret's headers.
        except urllib3.exceptions.HTTPError as error:
            raise OSError(f"the cluster at {self._configuration.host} does not answer: {error}") from error


def _message(error: client.ApiException) -> str:
    try:
        return str(json.loads(error.body or "")["message"])
    except (ValueError, KeyError):
        return f"{error.status} {error.reason}"


def _selector(labels: Mapping[str, str] | str) -> str:
    return labels if isinstance(labels, str) else ",".join(f"{key}={value}" for key, value in labels.items())


@contextmanager
def _unless(*statuses: int) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.status not in statuses:
            raise
