"""The console's own virtual environment: selenium-wire needs older libraries than mitmproxy can live with."""

import hashlib
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from fleet.errors import UserError
from fleet.home import cache_folder

LOCK = Path(__file__).with_name("requirements.lock")


def console_python(say: Callable[[str], None]) -> Path:
    key = hashlib.sha256(LOCK.read_bytes() + f"{sys.base_prefix} {sys.version}".encode()).hexdigest()[:12]
    folder = cache_folder() / "console" / key
    python, done = folder / "bin" / "python", folder / "installed"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not done.exists():
            say("Installing selenium-wire into an environment of its own (once)")
            _run(sys.executable, "-m", "venv", "--clear", folder)
            _run(python, "-I", "-m", "pip", "install", "--no-compile", "--no-deps", "--require-hashes", "-r", LOCK)
            done.touch()
    return python


def _run(*command: str | Path) -> None:
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise UserError(f"the console's environment could not be made:\n{(ran.stdout + ran.stderr)[-1500:]}")
