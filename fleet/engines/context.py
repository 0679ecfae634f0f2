"""What goes into the image, gathered from the installed package, so that no checkout is needed."""

import hashlib
import importlib.util
import io
import re
import shutil
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import IO

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fleet.errors import UserError
from fleet.files.assets import asset

PACKAGES = ("fleet", "proxy", "analysis")
ASSETS = ("Dockerfile", "compose", "pyproject.toml", "requirements.lock")
PLUGIN_GROUPS = ("audit_fleet.sites", "audit_fleet.stand_ins", "audit_fleet.choosers")

Files = dict[str, bytes]
File = tuple[str, int, IO[bytes]]
"""A path within some folder, a size, and the content."""


def source() -> Files:
    files: Files = {}
    for package in PACKAGES:
        files.update(_module(package))
    for name in ASSETS:
        files.update(_read(asset(name), name))
    return files | {f"plugins/{name}": content for name, content in plugins().items()}


def code_hash() -> str:
    """Of all that a fleet runs: our packages, plug-ins, the libraries' versions and the services' set-up."""
    return digest(source())


def copy_packages(folder: Path) -> Path:
    """Our packages as they are now, with their bytecode, in a folder that `python -m` can be run in."""
    shutil.rmtree(folder, ignore_errors=True)
    for package in PACKAGES:
        shutil.copytree(Path(__file__).resolve().parents[2] / package, folder / package)
    return folder


def plugins() -> Files:
    """Installed plug-ins, and whatever they require that the image lacks."""
    present = {"audit-fleet", *re.findall(r"^([\w.-]+)==", asset("requirements.lock").read_text(), re.MULTILINE)}
    points = [point for group in PLUGIN_GROUPS for point in metadata.entry_points(group=group)]
    wanted = [Requirement(point.dist.name) for point in points if point.dist]
    files: Files = {}
    while wanted:
        requirement = wanted.pop()
        if canonicalize_name(requirement.name) in present:
            continue
        present.add(canonicalize_name(requirement.name))
        try:
            distribution = metadata.distribution(requirement.name)
        except metadata.PackageNotFoundError as error:
            raise UserError(f"a plug-in requires {requirement.name}, which is not installed") from error
        files.update(_distribution(distribution))
        wanted += [
            needed
            for needed in map(Requirement, distribution.requires or [])
            if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *requirement.extras))
        ]
    return files


def digest(files: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(name.encode() + b"\0" + hashlib.sha256(content).digest())
    return total.hexdigest()[:12]


def archive(files: Mapping[str, bytes], owner: tuple[int, int] | None = None) -> IO[bytes]:
    return pack(((name, len(data), io.BytesIO(data)) for name, data in sorted(files.items())), io.BytesIO(), owner)


def pack(files: Iterable[File], stream: IO[bytes], owner: tuple[int, int] | None) -> IO[bytes]:
    """A tar for Docker to unpack. With an `owner`, no other user can read the files or enter their folders."""
    folders: set[Path] = set()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, size, content in files:
            above = sorted(set(Path(name).parents[:-1]) - folders) if owner else []
            folders.update(above)
            for folder in above:
                entry = tarfile.TarInfo(folder.as_posix())
                entry.type, entry.mode, (entry.uid, entry.gid) = tarfile.DIRTYPE, 0o700, owner or (0, 0)
                tar.addfile(entry)
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, (entry.uid, entry.gid) = size, 0o600 if owner else 0o644, owner or (0, 0)
            tar.addfile(entry, content)
    stream.seek(0)
    return stream


def _distribution(distribution: metadata.Distribution) -> Iterator[tuple[str, bytes]]:
    for file in distribution.files or []:
        if file.suffix in (".so", ".pyd"):
            raise UserError(f"{distribution.name} holds compiled code ({file}); plug-ins must be pure Python")
        if file.parts[0] != ".." and file.suffix not in (".pyc", ".pth"):
            yield file.as_posix(), file.read_binary()
    # An editable install lists none of its code.
    for point in distribution.entry_points:
        if point.group in PLUGIN_GROUPS:
            yield from _module(point.module.partition(".")[0])


def _module(name: str) -> Iterator[tuple[str, bytes]]:
    spec = importlib.util.find_spec(name)
    if spec is None:
        raise UserError(f"the module {name} is named by an installed package but cannot be found")
    for place in spec.submodule_search_locations or [str(spec.origin)]:
        yield from _read(Path(place), name if Path(place).is_dir() else Path(place).name)


def _read(path: Path, name: str) -> Iterator[tuple[str, bytes]]:
    if not path.is_dir():
        yield name, path.read_bytes()
        return
    for child in path.iterdir():
        if child.name != "__pycache__" and not child.name.startswith(".") and f"{name}/{child.name}" != "fleet/_assets":
            yield from _read(child, f"{name}/{child.name}")
