"""Hidden markup that gives a page the weight of a real one, and varies as a real one does.

A fifth is the same on every page. The rest is a card for each product shown: its own facts in one of a few frames, with
tokens drawn for each request. Size, tokens and compressibility follow saved search pages
(docs/reference/benchmarks.md).
"""

import base64
import random
import string
from collections.abc import Sequence
from functools import cache, lru_cache
from uuid import UUID

CARDS = 24
"""A page of this many products has the weight that was asked for."""
LINKS = 30
"""How often a card repeats a token of the page."""
FRAMES, FACTS = 2, 24


def bulk(kilobytes: int, products: Sequence[str], rng: random.Random) -> str:
    size = kilobytes * 1000
    search, stamp = _opaque(rng, 240), rng.getrandbits(32)
    cards = (
        _card(product, size * 4 // 5 // CARDS).format(
            search=search, stamp=stamp, card=UUID(bytes=rng.randbytes(16)), advert=_opaque(rng, 80)
        )
        for product in products[: 2 * CARDS] or map(str, range(CARDS))
    )
    return "".join([*_common(size // 5), *cards])


@cache
def _common(size: int) -> list[str]:
    return _elements(random.Random("common"), size, kinds=size // 260)


@lru_cache(maxsize=2048)
def _card(product: str, size: int) -> str:
    own = random.Random(product)
    frame = list(_card_frame(size, own.randrange(FRAMES)))
    for place in range(0, len(frame), len(frame) // FACTS + 1):
        frame[place] += f"<span>{_word(own)} {own.randrange(1000)}</span>"
    return "".join(frame)


@cache
def _card_frame(size: int, number: int) -> list[str]:
    links = ['<i data-link="?at={stamp}&amp;search={search}"></i>'] * (LINKS // 3)
    links += ['<i data-link="?at={stamp}"></i>'] * (LINKS - len(links))
    parts = [*links, '<i data-card="{card}"></i>', '<i data-advert="{advert}"></i>']
    rng = random.Random(number)
    parts += _elements(rng, size - 4000, kinds=size // 400)
    rng.shuffle(parts)
    return parts


def _elements(rng: random.Random, size: int, kinds: int) -> list[str]:
    """As in real markup, an element is mostly like one of its neighbours."""
    words = [_word(rng) for _ in range(200)]
    known = [
        f'<div class="{" ".join(rng.choices(words, k=7))}"><span class="{" ".join(rng.choices(words, k=9))}">'
        f"{_word(rng)}</span></div>"
        for _ in range(kinds + 1)
    ]
    count = max(size, 0) // len(known[0])
    return [known[max(0, place * kinds // count - rng.randrange(4))] for place in range(count)]


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 12)))


def _opaque(rng: random.Random, size: int) -> str:
    return base64.urlsafe_b64encode(rng.randbytes(size)).decode()
