"""Engines start puppets, nothing more."""

from pathlib import Path

from fleet.engines.base import Engine
from fleet.engines.local import LocalEngine
from fleet.errors import UserError

KINDS = ("docker", "kubernetes", "local")


def check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise UserError(f"no engine is called {kind!r}; there are {', '.join(KINDS)}")


def open_engine(kind: str, run_id: str, run_folder: Path, state_folder: Path, live: bool) -> Engine:
    """The engine of one run. It adopts whatever an earlier supervisor left running."""
    check_kind(kind)
    if kind == "docker":
        from fleet.engines.docker import DockerEngine  # Both clients are slow to import.

        return DockerEngine(run_id, run_folder.resolve(), state_folder.resolve(), live)
    if kind == "kubernetes":
        from fleet.engines.kubernetes.engine import KubernetesEngine

        return KubernetesEngine(run_folder.resolve(), state_folder.resolve())
    return LocalEngine(run_folder.resolve(), state_folder.resolve())
