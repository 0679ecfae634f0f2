"""The services of compose/, started for one run with whichever Compose the machine has."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.errors import DockerException, NotFound
from docker.types import Mount

from fleet import toolchain
from fleet.deploy import grafana
from fleet.engines import daemon, image, networks, trees
from fleet.engines.docker import stop_roles
from fleet.files.assets import asset
from fleet.monitoring.provision import needs_host_network, provision
from fleet.store.manifest import Manifest
from fleet.store.private import Private
from fleet.store.run import read_manifest

SERVICES = ("supervisor", "prometheus", "alertmanager")


def up(
    run_id: str,
    run_folder: Path,
    state_folder: Path,
    live: bool,
    ports: Mapping[str, int],
    read_only: Iterable[Path],
    say: Callable[[str], None],
) -> None:
    """Start the services that are not running. Grafana comes last, as the run can do without it."""
    api, already = daemon.connect(timeout_s=1800), running(run_id)
    project, manifest = state_folder / "compose", routed_manifest(run_folder, state_folder)
    start = partial(_start, api, run_id, project, ports, needs_host_network(manifest.experiment.alerts))
    if wanted := [service for service in SERVICES if service not in already]:
        tag = image.ensure_image(api, say)
        networks.ensure_shared(api, run_id, state_folder, live)
        override = _override(run_folder, state_folder, read_only, trees.mounts(api, image.toolchain_of(tag)))
        _write_project(project, manifest, ports, override)
        start(wanted, tag)
    if "grafana" not in already:
        try:
            grafana.fetch(api, say)
            start(["grafana"])
        except (OSError, DockerException) as error:
            say(f"The run goes on without Grafana: {' '.join(str(error).split())[-300:]}")


def routed_manifest(run_folder: Path, state_folder: Path) -> Manifest:
    """The manifest with the real alert routes, for configuring the monitoring. It must not be stored."""
    manifest = read_manifest(run_folder)
    experiment = manifest.experiment.model_copy(
        update={"alerts": Private.load(state_folder).routes(manifest.experiment)}
    )
    return manifest.model_copy(update={"experiment": experiment})


def hand_over_key(run_id: str, key: str) -> None:
    """Put the API key in the supervisor's volume in memory. A container's variables would be stored by Docker."""
    entry, stream = tarfile.TarInfo("api-key"), io.BytesIO()
    entry.size, entry.mode, entry.uid, entry.gid = len(key.encode()), 0o600, os.getuid(), os.getgid()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        tar.addfile(entry, io.BytesIO(key.encode()))
    if container := supervisor(run_id):
        with contextlib.suppress(NotFound):  # A supervisor of an earlier release has no such volume, but has its key.
            daemon.connect().put_archive(container["Id"], "/run/memory", stream.getvalue())


def _write_project(project: Path, manifest: Manifest, ports: Mapping[str, int], override: Mapping[str, Any]) -> None:
    """A copy of compose/, so that the run outlives a moved checkout or an upgrade."""
    shutil.copytree(asset("compose"), project, dirs_exist_ok=True)
    provision(project, manifest, ports)
    for path in (project, *project.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)  # The services run as other users.
    # Compose would read a dollar sign in a path as a variable.
    (project / "run.yaml").write_text(json.dumps(override, ensure_ascii=False).replace("$", "$$"), encoding="utf-8")


def _start(
    api: APIClient,
    run_id: str,
    project: Path,
    ports: Mapping[str, int],
    on_host: bool,
    wanted: list[str],
    tag: str = "unused",
) -> None:
    for container in _containers(api, run_id):
        if container["Labels"][daemon.ROLE] in wanted:
            api.remove_container(container["Id"], force=True)
    socket = Path(daemon.address().removeprefix("unix://"))
    variables = {
        "DOCKER_HOST": daemon.address(),
        "COMPOSE_HTTP_TIMEOUT": "300",
        "FLEET_IMAGE": tag,
        "FLEET_GRAFANA_IMAGE": grafana.image(),
        "FLEET_BIND": "127.0.0.1" if on_host else "0.0.0.0",
        "FLEET_RUN": run_id,
        "FLEET_PREFIX": daemon.prefix(run_id),
        "FLEET_USER": f"{os.getuid()}:{os.getgid()}",
        # Docker Desktop puts a socket of its own, owned by root, in the place of the host's.
        "FLEET_SOCKET": str(socket) if sys.platform == "linux" else "/var/run/docker.sock",
        "FLEET_SOCKET_GROUP": str(socket.stat().st_gid if sys.platform == "linux" else 0),
        **{f"FLEET_{service.upper()}_PORT": str(port) for service, port in ports.items()},
    }
    files = ["-p", daemon.prefix(run_id), "-f", "compose.yaml", "-f", "run.yaml"]
    files += ["-f", "host.yaml" if on_host else "bridge.yaml"]
    done = subprocess.run(
        [*find_compose(), *files, "up", "-d", "--no-deps", *wanted],
        cwd=project,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise OSError(f"Compose could not start {' and '.join(wanted)}:\n{done.stderr[-2000:]}")


def find_compose() -> list[str]:
    for command in (["docker", "compose"], ["docker-compose"]):
        # Compose v1 often gives its version and yet cannot talk to the daemon.
        if shutil.which(command[0]) and _reaches_daemon(command):
            return command
    return [str(toolchain.program("docker-compose"))]


def running(run_id: str) -> set[str]:
    found = _containers(daemon.connect(), run_id)
    return {container["Labels"][daemon.ROLE] for container in found if container["State"] in ("running", "paused")}


def supervisor(run_id: str) -> dict[str, Any] | None:
    found = _containers(daemon.connect(), run_id, "supervisor")
    return found[0] if found else None


def down(run_id: str, purge: bool) -> None:
    api = daemon.connect()
    # The supervisor first, or it would start the others again.
    roles = {container["Labels"][daemon.ROLE] for container in _containers(api, run_id)}
    first = ["supervisor", "puppet", "sidecar"]
    stop_roles(api, run_id, [*first, *roles.difference(first)])

    def remove(container: Mapping[str, Any]) -> None:
        with daemon.unless_gone_or_busy():
            api.remove_container(container["Id"], force=True)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(remove, _containers(api, run_id)))
    ours = {"label": f"{daemon.RUN}={run_id}"}
    # The control network holds the run's claim to its addresses, so it goes last.
    for network in sorted(api.networks(filters=ours), key=lambda network: networks.BLOCK_LABEL in network["Labels"]):
        with daemon.unless_gone_or_busy():
            api.remove_network(network["Id"])
    if purge:
        for volume in api.volumes(ours)["Volumes"] or []:
            api.remove_volume(volume["Name"])


def _containers(api: APIClient, run_id: str, role: str | None = None) -> list[dict[str, Any]]:
    labels = [f"{daemon.RUN}={run_id}", f"{daemon.ROLE}={role}" if role else daemon.ROLE]
    return list(api.containers(all=True, filters={"label": labels}))


def _reaches_daemon(command: list[str]) -> bool:
    probe = subprocess.run(
        [*command, "-p", "audit-fleet-probe", "-f", "-", "ps", "-q"],
        input=b'{"services": {"probe": {"image": "none"}}}',
        env={**os.environ, "DOCKER_HOST": daemon.address()},
        capture_output=True,
        check=False,
    )
    return probe.returncode == 0


def _override(run_folder: Path, state_folder: Path, read_only: Iterable[Path], shared: list[Mount]) -> dict[str, Any]:
    """The part of the supervisor's service that depends on the run and the machine."""
    writable = [run_folder, state_folder]
    readable = sorted({path.resolve() for path in read_only if path.exists()}.difference(writable))
    volumes: list[dict[str, Any]] = [
        {"type": "bind", "source": str(path), "target": str(path), "read_only": path not in writable}
        for path in (*writable, *readable)
    ]
    volumes += [
        {"type": "volume", "source": tree["Source"], "target": tree["Target"], "read_only": True} for tree in shared
    ]
    command = ["python", "-m", "fleet.supervisor", str(run_folder), str(state_folder)]
    labels = daemon.origin_labels(run_folder, state_folder)
    return {
        "services": {"supervisor": {"command": command, "volumes": volumes, "labels": labels}},
        "volumes": {tree["Source"]: {"external": True} for tree in shared},
    }
