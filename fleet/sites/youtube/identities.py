"""What a page or reply gives away of the viewer: the account's name and ids, and the address that the site saw."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

TOKEN_NAMES = ("visitor[-_]?(?:data|id)", "datasync[-_]?id", "remotehost", "gaia[-_]?id", "pageid", "sig", "sidt")

_TEXT = rb'("(?:[^"\\]|\\.){2,200}")'
_FIELDS = [
    *(re.compile(rb'"%s": ?%s' % (name, _TEXT)) for name in (b"USER_ACCOUNT_NAME", b"DELEGATED_SESSION_ID")),
    re.compile(rb'"remoteHost": ?' + _TEXT),
    *(
        re.compile(rb'"%s": ?\{"(?:simpleText"|runs": ?\[\{"text"): ?%s' % (name, _TEXT))
        for name in (b"accountName", b"channelHandle")
    ),
]


def identities(body: bytes) -> Iterator[str]:
    # Other people's handles are called channelHandle too, but only the viewer's comes with an account's name.
    fields = _FIELDS if b'"accountName"' in body else _FIELDS[:-1]
    for found in (found for pattern in fields for found in pattern.findall(body)):
        with suppress(ValueError):
            yield json.loads(found)
