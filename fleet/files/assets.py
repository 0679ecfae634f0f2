"""Files that ship beside the code: at the top of a checkout, or in fleet/_assets of an installed wheel."""

from pathlib import Path

import fleet


def asset(name: str) -> Path:
    """A file or folder by its path in the repository, such as "schedules" or "compose/compose.yaml"."""
    package = Path(fleet.__file__).resolve().parent
    bundled = package / "_assets"
    return (bundled if bundled.is_dir() else package.parent) / name
