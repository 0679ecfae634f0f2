"""Which certificate authorities may vouch for a site."""

import certifi


def trusted_authorities(own: str | None, *, rehearsal: bool) -> str:
    """As PEM. `own` is the stand-in's authority in a rehearsal, and otherwise the one that the experiment names."""
    pem = own if rehearsal and own else f"{certifi.contents()}\n{own or ''}"
    return pem.encode("ascii", errors="ignore").decode()  # `ssl` takes only ASCII, even in the comments.
