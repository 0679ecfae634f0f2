"""Removes what can be told by its look: the value of anything named like a token, and e-mail addresses."""

import re
from collections.abc import Iterator, Sequence

from proxy.scrub import MASK

TOKEN_NAMES = (
    "token",
    "csrf",
    "xsrf",
    "session[-_]?id",
    "auth(?:orization)?",
    "passw(?:or)?d",
    "client[-_]secret",
    "signature",
    "api[-_]?key",
)
_SUFFIX = r"(?:[-_][a-z0-9]{1,8})?"
_QUOTE = r"(?:\\*+[\"']|&quot;|&#0?3[49];|\\++x22|\\++u0022|%22)"
_QUOTED = rf"{_QUOTE}?\s*+(?:[:=]|%3a)\s*+{_QUOTE}((?:(?!{_QUOTE})[^\s<>])++)(?={_QUOTE})"
_IN_URL = rf"(?:=|%3d|\\++u003d|\\++x3d)((?:(?!{_QUOTE}|%26)[\w%+/=.:~|*-]|\\++/)++)"
_TAG = re.compile(rb"<(?:input|meta)\s[^<>]*+>")
_TAG_VALUE = re.compile(rb"""\s(?:value|content)=(?:"([^"]++)"|'([^']++)'|([^\s"'>]++))""")

_NOT_A_FILE = rb"(?!(?:png|jpe?g|gif|svg|webp|avif|js|css|json)\b)"
_DOMAIN = rb"(?:[a-z0-9-]{1,63}\.){1,8}" + _NOT_A_FILE + rb"[a-z]{2,24}(?![a-z0-9])"
_AT_DOMAIN = [re.compile(at + _DOMAIN) for at in (b"@", b"%(?:25)?40", rb"\\u0040", rb"\\x40", b"&#(?:0?64|x40);")]
_MAILBOX_BACKWARDS = re.compile(rb"(?:b2%|[\w.+-]){1,64}")
_ESCAPE = re.compile(rb"\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|.)|%(?:25)?[0-9a-f]{2}")

Span = tuple[int, int]


class Shapes:
    """`token_names` are regular expressions for the lower-case end of a name."""

    def __init__(self, token_names: Sequence[str] = ()) -> None:
        names = (*TOKEN_NAMES, *token_names)
        any_name = f"(?:{'|'.join(names)}){_SUFFIX}"
        self._header = re.compile(f"{any_name}$")
        self._tag_name = re.compile(rf"""\s(?:name|id)=["']?[\w.-]*{any_name}["'\s>]""".encode())
        # One pattern a name: a search that starts with fixed letters is many times as fast.
        self._pairs = [re.compile(f"{name}{_SUFFIX}(?:{_QUOTED}|{_IN_URL})".encode()) for name in names]

    def names_a_token(self, header: str) -> bool:
        return bool(self._header.search(header.lower()))

    def remove(self, data: bytes) -> bytes:
        lower = data.lower()
        parts, done = [], 0
        for start, end in sorted([*self._tokens(lower), *_addresses(lower)]):
            if start >= done:
                parts += [data[done:start], MASK]
            done = max(done, end)
        return b"".join([*parts, data[done:]])

    def _tokens(self, lower: bytes) -> Iterator[Span]:
        for pattern in self._pairs:
            yield from (match.span(match.lastindex or 0) for match in pattern.finditer(lower))
        for tag in _TAG.finditer(lower):
            if self._tag_name.search(tag[0]) and (value := _TAG_VALUE.search(lower, *tag.span())):
                yield value.span(value.lastindex or 0)


def _addresses(lower: bytes) -> Iterator[Span]:
    for domain in (match for pattern in _AT_DOMAIN for match in pattern.finditer(lower)):
        at = domain.start()
        while lower[at : at + 1] == lower[at - 1 : at] == b"\\":
            at -= 1
        if mailbox := _MAILBOX_BACKWARDS.match(lower[max(at - 200, 0) : at][::-1]):
            start = at - mailbox.end()
            # The "n" of a \n before the address is not part of it, and JSON breaks without it.
            if start and (escape := _ESCAPE.match(lower, start - 1, at)):
                start = escape.end()
            if start < at:
                yield start, domain.end()
