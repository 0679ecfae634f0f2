"""The host's side of a run: start its supervisor and services, look at them, and take everything down."""

import contextlib
import json
import shutil
import socket
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from filelock import FileLock

from fleet import toolchain
from fleet.deploy import compose
from fleet.deploy.clusters import AWAY, DEPLOYED
from fleet.deploy.started import PURGED, VARIABLE, Started
from fleet.engines import check_kind, context, daemon
from fleet.engines.local import LocalEngine
from fleet.engines.processes import Process, stop
from fleet.files.whole import OWNER_ONLY, write_whole
from fleet.store.private import API_KEY
from fleet.store.run import read_manifest

if TYPE_CHECKING:
    from fleet.deploy.kubernetes.deployment import Deployment

PORTS = ("supervisor", "prometheus", "alertmanager", "grafana")


def choose_engine(asked: str | None, say: Callable[[str], None] = print) -> str:
    """The engine that was asked for; failing that Docker if a daemon answers, and otherwise plain processes."""
    if asked:
        check_kind(asked)
    if asked in ("local", "kubernetes"):
        return asked
    try:
        daemon.connect(timeout_s=30).ping()
    except OSError as error:
        if asked:
            raise
        say(f"Running the puppets as plain processes, without network isolation: {error}")
        return "local"
    return "docker"


def memory_bytes(kind: str) -> int:
    """The memory that puppets can have, which under Docker Desktop is that of its virtual machine."""
    return int(daemon.connect().info()["MemTotal"] if kind == "docker" else psutil.virtual_memory().total)


def start(
    kind: str,
    run_id: str,
    run_folder: Path,
    state_folder: Path,
    live: bool,
    say: Callable[[str], None],
    read_only: Iterable[Path] = (),
    api_key: str | None = None,
) -> dict[str, str]:
    """Build what is missing and start the supervisor, detached, unless it runs. Gives each service's address."""
    check_kind(kind)
    run_folder, state_folder = run_folder.resolve(), state_folder.resolve()
    run_folder.mkdir(parents=True, exist_ok=True)
    state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(state_folder / "appliance.lock"):
        record = Started(run_id, kind, run_folder, state_folder)
        record.save()
        ports = _ports(state_folder / "ports.json", in_use=_running(kind, run_id, state_folder))
        if kind == "docker":
            compose.up(run_id, run_folder, state_folder, live, ports, read_only, say)
            if api_key:
                compose.hand_over_key(run_id, api_key)
        elif kind == "kubernetes":
            deployment(state_folder).start(run_folder, list(read_only), say, api_key)
        else:
            # Here, so that a failed download is seen by the user and not by thirteen puppets.
            for name in ("firefox", "geckodriver"):
                toolchain.program(name)
            variables = {"FLEET_LISTEN": f"127.0.0.1:{ports['supervisor']}", API_KEY: api_key or ""}
            if not (supervisor := _supervisor(state_folder)).alive():
                # Puppets are restarted for weeks, and must not meet code that was edited or upgraded meanwhile.
                code = context.copy_packages(state_folder / "code")
                variables[VARIABLE] = record.text()
                supervisor.start("fleet.supervisor", [run_folder, state_folder], environment=variables, code=code)
            alerts = read_manifest(run_folder).experiment.alerts
            if alerts.webhook or alerts.email:
                say("The local engine starts no Prometheus, so no alert will be sent. Watch `fleet status`.")
    return {"supervisor": f"http://127.0.0.1:{ports['supervisor']}"} | addresses(kind, run_id, state_folder)


def running(kind: str, run_id: str, state_folder: Path) -> bool:
    """Whether the supervisor lives. One that Docker is about to restart does not."""
    if kind == "local":
        return _supervisor(state_folder).alive()
    if kind == "kubernetes":
        return (state_folder / DEPLOYED).exists() and deployment(state_folder).running()
    container = compose.supervisor(run_id)
    return container is not None and container["State"] in ("running", "paused")


def addresses(kind: str, run_id: str, state_folder: Path) -> dict[str, str]:
    """Where the services that are running can be reached."""
    ports = json.loads((state_folder / "ports.json").read_text())
    shown = [service for service in PORTS if service != "alertmanager"]  # It answers only Prometheus.
    up = _running(kind, run_id, state_folder)
    return {service: f"http://127.0.0.1:{ports[service]}" for service in shown if service in up}


def supervisor_log(kind: str, run_id: str, state_folder: Path, lines: int = 40) -> str:
    if kind == "local":
        return _supervisor(state_folder).log(lines)
    if kind == "kubernetes":
        return deployment(state_folder).log(lines)
    container = compose.supervisor(run_id)
    return daemon.connect().logs(container["Id"], tail=lines).decode(errors="replace") if container else ""


def down(kind: str, run_id: str, state_folder: Path, purge: bool = False) -> None:
    """Stop everything. With `purge`, also delete profiles, spools and metrics; never the run folder."""
    _down(kind, run_id, state_folder, purge)
    if purge and state_folder.is_dir():
        (state_folder / PURGED).touch(OWNER_ONLY)


def _down(kind: str, run_id: str, state_folder: Path, purge: bool) -> None:
    if kind == "docker":
        compose.down(run_id, purge)
        return
    if kind == "kubernetes":
        if purge or (state_folder / DEPLOYED).exists() or (state_folder / AWAY).exists():
            folder = Path(json.loads((state_folder / "run.json").read_bytes())["folder"])
            deployment(state_folder).down(folder, purge)
        return
    stop([_supervisor(state_folder)])
    LocalEngine(Path(), state_folder.resolve()).stop_all()
    for folder in (state_folder / "pairs", state_folder / "stand-in"):
        if purge and folder.exists():
            shutil.rmtree(folder)


def refresh(state_folder: Path) -> None:
    """For a run in a cluster: pull its folder, and open its ports again if this machine has restarted."""
    if (state_folder / DEPLOYED).exists():
        cluster = deployment(state_folder)
        cluster.pull()
        if not cluster.forwarded():
            with FileLock(state_folder / "appliance.lock"):
                _ports(state_folder / "ports.json", in_use=cluster.forwarded())
                cluster.open_tunnel()


def deployment(state_folder: Path) -> "Deployment":
    from fleet.deploy.kubernetes.deployment import Deployment  # Its client takes most of a second to import.

    return Deployment(state_folder.resolve())


def _running(kind: str, run_id: str, state_folder: Path) -> set[str]:
    if kind == "docker":
        return compose.running(run_id)
    if kind == "kubernetes":
        return deployment(state_folder).forwarded()
    return {"supervisor"} if _supervisor(state_folder).alive() else set()


def _supervisor(state_folder: Path) -> Process:
    return Process(state_folder / "supervisor")


def _ports(path: Path, in_use: set[str]) -> dict[str, int]:
    """The run's ports. They last, unless another program took one while its service was down."""
    ports: dict[str, int] = json.loads(path.read_text()) if path.exists() else {}
    for service in ports.keys() - in_use:
        try:
            socket.create_server(("127.0.0.1", ports[service])).close()
        except OSError:
            del ports[service]
    with contextlib.ExitStack() as held:
        for service in set(PORTS) - set(ports):
            ports[service] = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    _write(path, ports)
    return ports


def _write(path: Path, value: Any) -> None:
    write_whole(path, json.dumps(value, sort_keys=True).encode(), mode=OWNER_ONLY)
