"""Which of a card's small texts is its channel and which its view count, told by what they say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fleet.sites import cldr, nouns
from fleet.sites.numbers import Count, parse_count

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+(?:[., '’]\d+)*")
# A number, and at most a short unit on either side of it.
_WORDLESS = re.compile(r"[\d., '’]+(?:[^\d ]{1,4}\.?)?|[^\d ]{1,4} ?[\d.,]+")


class Part(NamedTuple):
    """One text, with its label for screen readers and what the card's structure says of it."""

    text: str
    label: str | None = None
    is_channel: bool = False
    is_views: bool = False


class Byline(NamedTuple):
    channel: str | None = None
    views: Count | None = None
    live: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class _Meaning:
    """What a part can be. `figure` says that it reads as a number of something, though `count` may be unknown."""

    part: Part
    row: int
    age: bool = False
    figure: bool = False
    count: Count | None = None
    noun: str | None = None
    marked: bool = False
    wordless: bool = False


def read_byline(rows: Sequence[Sequence[Part]], language: str | None) -> Byline:
    """Where two readings are possible, the field is None."""
    parts = [(row, part) for row, held in enumerate(rows) for part in held if part.text.strip()]
    languages = _languages([part for _, part in parts if not part.is_channel], language)
    dated = {row for row, part in parts if _is_age(part, languages)}
    meanings = [_meaning(part, row, languages, row in dated) for row, part in parts]
    counted = _counted(meanings, languages)
    channel = _channel([meaning for meaning in meanings if meaning is not counted], counted, languages)
    if counted is None:
        return Byline(channel)
    viewed = counted.noun is None or counted.noun in nouns.VIEWS
    return Byline(channel, counted.count if viewed else None, counted.noun in nouns.VIEWERS)


def _languages(parts: Sequence[Part], language: str | None) -> list[str]:
    """The page's language or, as a continuation names none, those that the card's own words allow."""
    texts = [text for part in parts for text in (part.label, part.text) if text]
    spoken = list(dict.fromkeys(filter(None, map(nouns.language_of, filter(_DIGIT.search, texts)))))
    known = cldr.known_language(language)
    for candidates in ([known], spoken) if known else (spoken, cldr.LANGUAGES):
        if dated := [name for name in candidates if any(cldr.is_age(text, name) for text in texts)]:
            return dated
    return [known] if known else spoken


def _is_age(part: Part, languages: Sequence[str]) -> bool:
    said = filter(None, (part.label, part.text))
    return not part.is_channel and any(cldr.is_age(text, name) for text in said for name in languages)


def _meaning(part: Part, row: int, languages: Sequence[str], beside_age: bool) -> _Meaning:
    if part.is_channel:
        return _Meaning(part, row)
    said = [text for text in (part.label, part.text) if text]
    if beside_age and _is_age(part, languages):
        return _Meaning(part, row, age=True)
    noun = _noun(said, languages, beside_age or part.is_views)
    wordless = _is_wordless(part, languages)
    marked = part.is_views or bool(noun and part.label not in (None, part.text) and wordless)
    count = _count(said, languages)
    if not (marked or noun) and (not count or count.exact) and _is_span(part, languages):
        return _Meaning(part, row, age=True)
    figure = bool(marked or count or (_DIGIT.search(part.text) and (noun or wordless)))
    return _Meaning(part, row, False, figure, count, noun, marked, wordless)


def _noun(said: Sequence[str], languages: Sequence[str], in_place: bool) -> str | None:
    """A word of another language than the card's is part of a name, unless it is `in_place` for a count."""
    noun = next(filter(None, map(nouns.noun_in, said)), None)
    own = cldr.base_of(nouns.language_of(noun) or "") in map(cldr.base_of, languages)
    return noun if own or in_place or noun in nouns.VIEWERS else None


def _count(said: Sequence[str], languages: Sequence[str]) -> Count | None:
    """The label spells its unit out, so it comes first."""
    for text in said:
        # A date, a time or a length is several numbers.
        if len(_NUMBER.findall(cldr.plain(text))) > 1:
            continue
        counts = {parse_count(text, name) for name in languages} or {parse_count(text)}
        if len(counts) == 1 and (count := counts.pop()):
            return count
    return None


def _counted(meanings: Sequence[_Meaning], languages: Sequence[str]) -> _Meaning | None:
    """The part that counts views or viewers."""
    if marked := [meaning for meaning in meanings if meaning.marked]:
        return marked[0] if len(marked) == 1 else None
    dated = {meaning.row for meaning in meanings if meaning.age}
    named = any(not meaning.age and not meaning.figure for meaning in meanings)
    figures = [m for m in meanings if m.figure and _may_count(m, m.row in dated, named, languages)]
    # The count says what it counts, and stands beside the age. If two parts have one sign each, neither is taken.
    best = [
        meaning
        for meaning in figures
        if (meaning.noun or not any(other.noun for other in figures))
        and (meaning.row in dated or not any(other.row in dated for other in figures))
    ]
    if len(best) != 1:
        return None
    found = best[0]
    others = [meaning for meaning in meanings if meaning is not found]
    # In "15M" and "4K Walks", nothing says which is the name.
    if not (found.noun or found.row in dated) and any(m.figure and m.wordless >= found.wordless for m in others):
        return None
    if any(not meaning.age for meaning in others):
        return found
    # With no other part left to be the channel, this one may be a name such as "2040".
    certain = found.noun or (found.count and not found.count.exact and found.wordless)
    return found if certain and (found.row in dated or not dated) else None


def _may_count(meaning: _Meaning, beside_age: bool, named: bool, languages: Sequence[str]) -> bool:
    if meaning.noun:
        return True
    if not beside_age and _is_span(meaning.part, languages):
        return False
    return not _lacks_noun(meaning, languages) or (beside_age and named and cldr.base_of(languages[0]) != "en")


def _lacks_noun(meaning: _Meaning, languages: Sequence[str]) -> bool:
    """Whether it has words, but not the one for views, in a language whose word we know: "2040 Kites"."""
    listed = bool(languages) and all(cldr.base_of(name) in nouns.LANGUAGES_WITH_VIEWS for name in languages)
    return listed and not meaning.noun and not meaning.wordless


def _is_wordless(part: Part, languages: Sequence[str]) -> bool:
    text = cldr.plain(part.text)
    around = tuple(map(cldr.bare, _NUMBER.split(text)))
    return bool(_WORDLESS.fullmatch(text)) or any(unit[:2] == around for n in languages for unit in cldr.units(n))


def _channel(others: Sequence[_Meaning], counted: _Meaning | None, languages: Sequence[str]) -> str | None:
    if linked := [meaning for meaning in others if meaning.part.is_channel]:
        return linked[0].part.text
    dated = {meaning.row for meaning in others if meaning.age}
    taken = dated | ({counted.row} if counted else set())
    names = [meaning for meaning in others if not meaning.age and not meaning.figure]
    figures = [meaning for meaning in others if meaning.figure and not meaning.marked]
    ages = [meaning for meaning in others if meaning.age]
    ranked = (
        [meaning for meaning in names if meaning.row not in taken],
        # A name may read as a count or as an age, which shows where the card has the real one elsewhere.
        [m for m in figures if m.row not in taken and (counted or (dated and not m.noun))],
        [m for m in ages if counted and counted.row in dated and m.row != counted.row],
        [meaning for meaning in names if not _is_unread(meaning, counted, others)],
        [m for m in figures if (counted or _lacks_noun(m, languages)) and not _is_span(m.part, languages)],
    )
    return next((found[0].part.text for found in ranked if found), None)


def _is_span(part: Part, languages: Sequence[str]) -> bool:
    return bool(_DIGIT.search(part.text)) and any(cldr.is_duration(part.text, n) for n in languages or cldr.LANGUAGES)


def _is_unread(meaning: _Meaning, counted: _Meaning | None, others: Sequence[_Meaning]) -> bool:
    """Whether it may be a count in words that we cannot read, such as "no views", as it stands where one would."""
    return counted is None and any(other.age and other.row == meaning.row for other in others)
