"""Reading a user's file without trusting its size."""

import gzip
import zlib
from pathlib import Path

from fleet.errors import UserError


def read_limited(path: Path, most_mb: int) -> bytes:
    """The file's bytes, unpacked if its name ends in .gz."""
    limit = most_mb * 2**20
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            data: bytes = stream.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path}: the gzip data is damaged or cut short ({error})") from error
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > limit:
        raise UserError(f"{path}: larger than the limit of {most_mb} MB")
    return data
