"""A backup's file: a zip of the run folder, the run's secrets, and each puppet's profile and ledger."""

import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Literal, Self

from pydantic import BaseModel, ValidationError

from fleet.engines.context import File
from fleet.errors import UserError
from fleet.files.whole import OWNER_ONLY
from fleet.store.journal import Journal

HEADER, SECRETS, RUN, PROFILES = "backup.json", "secrets.json", "run", "profiles"


class Position(BaseModel):
    """How far a run has come. `open_step` has begun and not ended, so its requests may have left."""

    begun: int
    ended: int
    open_step: str | None
    attempts: dict[str, int]

    @classmethod
    def of(cls, journal: Journal) -> Self:
        begun, ended = journal.begun(), journal.ended()
        step = journal.steps()[ended].id if begun > ended else None
        attempts = journal.attempts(step) if step else {}
        put_off = journal.notes.put_off == step
        return cls(begun=begun, ended=ended, open_step=None if put_off else step, attempts=attempts)

    def behind(self, other: Self) -> bool:
        return self._order() < other._order()

    def _order(self) -> tuple[int, int, int, bool]:
        return self.ended, self.begun, sum(self.attempts.values()), self.open_step is not None


class Header(BaseModel):
    """`folder` and `state` are where the run was. With `stopped`, it was kept from going on there."""

    format: Literal[1] = 1
    id: str
    taken: float
    stopped: bool
    folder: Path
    state: Path
    subnet: str | None
    position: Position
    marks: dict[str, int]


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self.zip = file

    def add(self, name: str, content: IO[bytes]) -> None:
        entry = zipfile.ZipInfo(name)
        entry.compress_type = zipfile.ZIP_STORED if name.endswith(".zst") else zipfile.ZIP_DEFLATED
        entry.external_attr = 0o600 << 16
        with self.zip.open(entry, "w", force_zip64=True) as stored:
            shutil.copyfileobj(content, stored)

    @property
    def header(self) -> Header:
        return Header.model_validate_json(self.zip.read(HEADER))

    def files(self, folder: str) -> Iterator[File]:
        for entry in self.zip.infolist():
            if entry.filename.startswith(f"{folder}/") and not entry.is_dir():
                with self.zip.open(entry) as content:
                    yield entry.filename.removeprefix(f"{folder}/"), entry.file_size, content


@contextmanager
def opened(path: Path, check: bool = True) -> Iterator[Archive]:
    """With `check`, every file is first read against its checksum."""
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    try:
        archive = Archive(zipfile.ZipFile(path))
        _ = archive.header
        if check and (harmed := archive.zip.testzip()):
            raise UserError(f"{path}: damaged at {harmed}; copy it again, or use another backup")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise UserError(f"{path}: was not made by `fleet backup`, or is cut short or damaged") from error
    except ValidationError as error:
        raise UserError(f"{path}: was made by a newer audit-fleet, or is damaged") from error
    with archive.zip:
        for name in archive.zip.namelist():
            if ".." in PurePosixPath(name).parts or "//" in name:
                raise UserError(f"{path}: was not made by `fleet backup`: it holds {name}")
        yield archive


def unpack(files: Iterable[File], folder: Path) -> Path:
    """For the user's eyes only."""
    for name, _, content in files:
        for parent in reversed(Path(name).parents):
            (folder / parent).mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / name).touch(OWNER_ONLY)
        with (folder / name).open("wb") as file:
            shutil.copyfileobj(content, file)
    return folder
