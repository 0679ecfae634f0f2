"""Bringing a copy of a file up to date by sending only the blocks that differ."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import zstandard

BLOCK = 2**16
WINDOW = 256
"""Blocks asked about at once, which bounds the memory of both sides."""


def inside(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise OSError(f"{name!r} lies outside {folder}")
    return folder / name


def copy_database(source: Path, target: Path) -> None:
    """One consistent state of `source`, written in one transaction: readers of `target` see the old or the new."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=rw", uri=True, timeout=120)) as old,
            closing(sqlite3.connect(target, timeout=120)) as new,
        ):
            old.backup(new)
    except sqlite3.Error as error:
        raise OSError(f"{source} cannot be copied to {target}: {error}") from error


def differences(path: Path, start: int, known: Sequence[str]) -> bytes:
    """The blocks of the window at `start` whose hashes are not the `known` ones."""
    blocks = _window(path, start)
    changed = [index for index, block in enumerate(blocks) if known[index : index + 1] != [_hash(block)]]
    head = json.dumps({"changed": changed, "bytes": sum(map(len, blocks))}).encode()
    return zstandard.ZstdCompressor(1, write_checksum=True).compress(
        b"".join([head, b"\n", *(blocks[i] for i in changed)])
    )


def update(path: Path, ask: Callable[[int, list[str]], bytes]) -> None:
    """Change the file in place; `ask` gives the original's `differences`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    start = 0
    with path.open("r+b") as file:
        while True:
            line, _, data = zstandard.decompress(ask(start, list(map(_hash, _window(path, start))))).partition(b"\n")
            head = json.loads(line)
            for number, index in enumerate(head["changed"]):
                file.seek(start + index * BLOCK)
                file.write(data[number * BLOCK : (number + 1) * BLOCK])
            start += head["bytes"]
            if head["bytes"] < WINDOW * BLOCK:
                file.truncate(start)
                os.fsync(file.fileno())
                return


def _window(path: Path, start: int) -> list[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        data = file.read(WINDOW * BLOCK)
    return [data[at : at + BLOCK] for at in range(0, len(data), BLOCK)]


def _hash(block: bytes) -> str:
    return hashlib.sha256(block).hexdigest()[:32]
