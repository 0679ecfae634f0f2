"""The user's files that an experiment names. The supervisor sees copies of them at the same paths."""

from collections.abc import Iterable
from pathlib import Path

from fleet.deploy.base import user_files
from fleet.engines.kubernetes.pods import USER_FILES
from fleet.errors import UserError
from fleet.store.manifest import Manifest
from fleet.store.run import MANIFEST

# Folders of the supervisor's pod that no folder of the user's may hide, and those that none may lie in.
NEEDED = ("/", "/data", "/data/run", "/data/state", "/opt", "/run", "/tmp", "/var")
TAKEN = ("/app", "/dev", "/etc", "/proc", "/secret", "/usr")


def named(manifest: Manifest) -> list[Path]:
    """The stand-in runs beside the supervisor, so the pages that it replays are among them."""
    return user_files(manifest, manifest.experiment.rehearsal.replay if manifest.simulated else None)


def folders_to_mount(paths: Iterable[Path]) -> list[str]:
    """The user's folders that the supervisor's pod must have, for the files that the experiment names."""
    folders = {path if path.is_dir() else path.parent for path in paths}
    for folder in folders:
        if str(folder) in NEEDED or any(map(folder.is_relative_to, TAKEN)):
            raise UserError(f"{folder}: the supervisor's pod cannot have this folder; move the experiment's files")
    return sorted(map(str, folders))


def files_to_send(paths: Iterable[Path]) -> dict[str, Path]:
    """By their names on the volume. Of a pilot's run folder, its labels are enough."""
    files = (each for path in paths for each in _files(path) if each.is_file())
    return {f"{USER_FILES}{file}": file for file in files}


def _files(path: Path) -> Iterable[Path]:
    return [path] if path.is_file() else path.iterdir() if (path / MANIFEST).exists() else path.rglob("*")
