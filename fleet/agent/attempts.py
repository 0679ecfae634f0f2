"""Which attempts were begun, and their reports, kept on disk so that a restart repeats and loses nothing."""

import hashlib
import os
from pathlib import Path

from fleet.wire.link import Report
from fleet.wire.reports import pack


class Attempts:
    """One file each. It says "interrupted" until there is something else to say."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def begin(self, attempt: str) -> bool:
        """False if it was begun before."""
        if self._path(attempt).exists():
            return False
        self.finish(attempt, Report(error="interrupted"))
        return True

    def finish(self, attempt: str, report: Report) -> None:
        path = self._path(attempt)
        with (part := path.with_suffix(".part")).open("wb") as file:
            file.write(pack(report))
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)

    def packed_report(self, attempt: str) -> bytes:
        try:
            return self._path(attempt).read_bytes() or pack(Report(error="forgotten"))
        except FileNotFoundError:
            return pack(Report(error="not_begun"))

    def forget(self, attempt: str) -> None:
        if (path := self._path(attempt)).exists():
            path.write_bytes(b"")

    def _path(self, attempt: str) -> Path:
        return self._folder / hashlib.sha256(attempt.encode()).hexdigest()[:32]
