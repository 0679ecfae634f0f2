"""Pages that are cut off, and cards whose parts are missing or out of order: right, null or refused, never wrong."""

import gzip
import json
import random
from datetime import timedelta

import pytest
from babel.dates import format_timedelta
from babel.numbers import format_compact_decimal
from selectolax.lexbor import LexborHTMLParser

from fleet.sites.cldr import LANGUAGES
from fleet.sites.youtube.byline import Part, read_byline
from fleet.sites.youtube.data import under
from fleet.sites.youtube.parse import parse

ROUNDS = [1, pytest.param(40, marks=pytest.mark.long)]
REPLIES = ("next_lockup_de", "next_lockup_collab", "next_lockup_music", "next_compact_mix_shelf", "search_all")
RENDERED = ("pages/dom_watch_lockup_40", "feeds/home_signed_in_2025", "feeds/home_signed_out_2024")
PRINTABLE = [name for name in LANGUAGES if name != "sw"]  # Babel misprints units that precede the number.
NAMES = ("Larkspur Workshop", "2040 Kites", "5-Minute Kites", "Kanal 7", "10 Years After", "4K Walks")


def saved(real, name):
    return gzip.decompress((real / "youtube" / f"{name}.gz").read_bytes())


def assert_never_wrong(page, whole):
    """Gives whether the page was read."""
    if page.outcome.usable:
        assert [item.id for item in page.ranked] == [item.id for item in whole.ranked]
        for item, true in zip(page.ranked, whole.ranked, strict=True):
            assert item.title in (true.title, None)
            rounded = true.fields["views_exact"] and not item.fields["views_exact"] and item.fields["views"]
            assert not rounded or 0.9 * true.fields["views"] < rounded <= true.fields["views"]
            for name in ("channel", "channel_id") if rounded else ("channel", "channel_id", "views"):
                assert item.fields.get(name) in (true.fields.get(name), None), (name, item, true)
    return page.outcome.usable


def disturb(parts, draw):
    draw.shuffle(parts)
    parts[:] = [part for part in parts if draw.random() > 0.25]


@pytest.mark.parametrize("rounds", ROUNDS)
def test_a_page_that_is_cut_off(real, rounds):
    draw, files = random.Random(0), sorted((real / "youtube").glob("[pf]*/*.gz"))
    assert len(files) >= 48
    for file in files:
        body = gzip.decompress(file.read_bytes())
        whole = parse(body)
        for _ in range(rounds):
            page = parse(body[: draw.randrange(len(body))])
            assert not page.outcome.usable or (page.outcome, page.lists) == (whole.outcome, whole.lists), file.name


@pytest.mark.parametrize("rounds", ROUNDS)
@pytest.mark.parametrize("name", REPLIES)
def test_cards_in_the_data(real, name, rounds):
    body, draw, read = saved(real, f"pages/{name}.json"), random.Random(name), 0
    whole = parse(body)
    for _ in range(rounds):
        data = json.loads(body)
        for rows in list(under(data["contents"], "metadataRows")):
            disturb(rows, draw)
            for row in rows:
                disturb(row.get("metadataParts", []), draw)
        for key in ("lockupMetadataViewModel", "compactVideoRenderer", "videoRenderer"):
            for card in list(under(data["contents"], key)):
                # A Short that loses its link cannot be told from a video.
                parts = [part for part in card.items() if part[0] != "navigationEndpoint"]
                disturb(parts, draw)
                kept = dict(parts) | {name: card[name] for name in card.keys() & {"navigationEndpoint"}}
                card.clear()
                card.update(kept)
        read += assert_never_wrong(parse(json.dumps(data).encode()), whole)
    assert read == rounds


@pytest.mark.parametrize("rounds", ROUNDS)
@pytest.mark.parametrize("name", RENDERED)
def test_cards_on_screen(real, name, rounds):
    body, draw, read = saved(real, f"{name}.html"), random.Random(name), 0
    whole = parse(body)
    for _ in range(rounds):
        page = LexborHTMLParser(body)
        for css in (
            "yt-content-metadata-view-model > div > span, #metadata-line > span",
            "yt-content-metadata-view-model > div, h3",
        ):
            for part in page.css(css):
                if (luck := draw.random()) < 0.3:
                    part.parent.insert_child(part)
                if luck < 0.5:
                    part.remove()
        read += assert_never_wrong(parse(page.html.encode()), whole)
    assert read == rounds


@pytest.mark.parametrize("count", [5, pytest.param(len(PRINTABLE), marks=pytest.mark.long)])
def test_bylines_in_any_language(count):
    draw, wrong, counted = random.Random(0), [], 0
    for language in draw.sample(PRINTABLE, count):
        for _ in range(40):
            name, views = draw.choice(NAMES), draw.choice((22_000, 310_000, 7_000_000, 15_000_000))
            width = draw.choice(("long", "short"))
            age = format_timedelta(
                timedelta(days=-draw.choice((3, 210, 800))), add_direction=True, format=width, locale=language
            )
            shown = format_compact_decimal(views, locale=language, fraction_digits=2)
            rows = [[Part(name)], [Part(shown), Part(age)]]
            whole = read_byline(rows, language)
            assert whole.channel == name and (not whole.views or whole.views.value == views), (language, rows)
            counted += bool(whole.views)
            for parts in (*rows, rows):
                disturb(parts, draw)
            found = read_byline(rows, draw.choice((language, None)))
            if found.channel not in (name, None) or (found.views and found.views.value != views):
                wrong.append((language, [[part.text for part in row] for row in rows], found))
    assert wrong == []
    assert counted > 0.9 * 40 * count


@pytest.mark.parametrize(
    ("language", "shown", "age"),
    [("ru", "310 тыс.", "2 года назад"), ("ar", "310 ألف", "قبل سنتين"), ("en", "310K views", "2 years ago")],
)
def test_a_channel_may_be_named_like_a_count(language, shown, age):
    found = read_byline([[Part("99 Views")], [Part(shown), Part(age)]], language)
    assert (found.channel, found.views.value) == ("99 Views", 310_000)
