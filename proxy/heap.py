"""Hands freed memory back to the system. Left alone, glibc keeps what the largest page ever took."""

import ctypes

_LIBC = ctypes.CDLL(None)
_trim = getattr(_LIBC, "malloc_trim", None)  # Other C libraries have no such call, and no need of it.
_M_ARENA_MAX = -8


def trim() -> None:
    if _trim:
        _trim(0)


def share_between_threads() -> None:
    """Call before any thread starts. Each would get a heap of its own, of which `trim` leaves the free end."""
    if _trim:
        _LIBC.mallopt(_M_ARENA_MAX, 1)
