"""Counts, prices and ratings as sites print them, in any locale. What cannot be read for sure is None."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import is_currency

from fleet.sites import cldr
from fleet.sites.nouns import NOUN, language_of


class Count(NamedTuple):
    value: int
    exact: bool


_NO_COUNT = re.compile(r"(no|keine|aucune|nessuna|nenhuma|sin|geen|brak|ingen|inga|нет) ")
_NUMBER = re.compile(r"\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*")
_GROUPED = re.compile(r"\d+|(?!0)\d{1,3}([.,' ’])(?:\d{2,3}\1)*\d{3}")
_FRACTION = re.compile(r"(.+)([.,])(\d{1,2})")
_MONEY_WORDS = ("kr", "zł", "kč", "ft", "lei", "лв", "руб", "грн", "fr", "rs", "rp", "rm", "tl", "円", "元", "원")
_NO_DIGIT = re.compile(r"\D")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean put no space between a unit and the next word.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")


def parse_count(text: str | None, language: str | None = None) -> Count | None:
    """The count in "1,739 ratings", "(1.7K)" or "5,7 Mio. Aufrufe". `language` is the page's tag, if known.

    Without a language, a unit counts only if all languages that write it so agree: "22 B" is thousands in Turkish.
    """
    text = _plain(text)
    number = _NUMBER.search(text)
    if not number:
        return Count(0, True) if (none := _NO_COUNT.match(text)) and NOUN.match(text, none.end()) else None
    value = _decimal(number[0])
    if value is None:
        return None
    rest = text[number.end() :]
    around = _Around(cldr.bare(text[: number.start()]), cldr.bare(rest), rest.startswith(" "))
    fraction = _FRACTION.fullmatch(number[0])
    own = cldr.known_language(language)
    spoken = [name for name in (own, language_of(text)) if name]
    if around.before or around.after:
        scales = _scales(around, spoken) if spoken else _scales_anywhere(around, fraction[2] if fraction else None)
        if scales:
            return Count(int(value * scales.pop()), False) if len(scales) == 1 and 0 not in scales else None
    if fraction or _may_be_unit(around, rest, value, own):
        return None
    return Count(int(value), not rest.strip(" ()").startswith("+"))


def parse_price(text: str | None) -> float | None:
    """The first amount in "$25.18", "1 770,00 €" or "₹2,89,900", whatever the currency."""
    number = _NUMBER.search(_plain(text))
    value = _decimal(number[0]) if number else None
    return None if value is None else float(value)


def parse_currency(text: str | None) -> str | None:
    """The sign or code beside the first amount, as it is printed: "$", "CA$", "EUR" or "zł"."""
    text = " ".join((text or "").split())
    if not (number := _NUMBER.search(text)):
        return None
    beside = (*text[: number.start()].split()[-1:], *text[number.end() :].lstrip(".,-–").split()[:1])
    found = (word[0] for each in beside if (word := re.search(r"[^\d\s.,:;()*/]+(?!.*:)", each)))
    return next((word for word in found if _is_currency(word)), None)


def _is_currency(word: str) -> bool:
    return word.lower() in _MONEY_WORDS or is_currency(word) or "Sc" in map(unicodedata.category, word)


def parse_rating(text: str | None, out_of: int = 5) -> float | None:
    """The stars in "4,5 sur 5 étoiles" or "5つ星のうち4.3": languages differ in which number comes first."""
    values = [_decimal(number) for number in _NUMBER.findall(_plain(text))[:2]]
    if len(values) == 2:
        if out_of not in values:
            return None
        values.remove(Decimal(out_of))
    return float(values[0]) if values and values[0] is not None and values[0] <= out_of else None


class _Around(NamedTuple):
    """The words on either side of a number."""

    before: str
    after: str
    spaced: bool


def _scales(around: _Around, languages: Iterable[str]) -> set[int]:
    """What the number's unit can stand for, in the first of the languages that has it."""
    for language in languages:
        own = cldr.units(language)
        # A regional form can only add to the language's own units: Spain's "mil" is not Mexico's "mil M".
        words = {unit[:2] for unit in own}
        others = {unit for other in cldr.kindred(language) for unit in cldr.units(other) if unit[:2] not in words}
        if scales := _longest(around, own | others):
            return scales
    # Sites leave these two as they are in English, unless the language has its own use for the letter.
    return _longest(around, {unit for unit in cldr.units("en") if unit.after in ("k", "m") and not around.spaced})


def _scales_anywhere(around: _Around, mark: str | None) -> set[int]:
    if around.after.partition(" ")[0] == "k":
        return {1000}  # The commonest unit, which spares loading every language.
    languages = [name for name in cldr.LANGUAGES if mark in (None, cldr.decimal_mark(name))]
    known = {unit for name in languages for unit in cldr.units(name)}
    alike = {unit for unit in known if unit.spaced == around.spaced or not unit.after}
    return _longest(around, alike) or _longest(around, known)


def _longest(around: _Around, units: Iterable[cldr.Unit]) -> set[int]:
    """The scales of the longest units that fit. It holds 0 if one more unit follows, as in "2 thousand million"."""
    units = list(units)
    fitting = [unit for unit in units if _begins(around.after, unit.after) and _ends(around.before, unit.before)]
    longest = max((len(unit.before + unit.after) for unit in fitting), default=0)
    fitting = [unit for unit in fitting if len(unit.before + unit.after) == longest]
    rests = {around.after[len(unit.after) :].strip() for unit in fitting}
    stacked = any(unit.after and _begins(rest, unit.after) for rest in rests if not NOUN.match(rest) for unit in units)
    return {unit.scale for unit in fitting} | ({0} if stacked else set())


def _begins(text: str, word: str) -> bool:
    if not text.startswith(word):
        return False
    rest = text[len(word) :]
    return not word or not _is_letter(rest[:1]) or bool(_UNSPACED.match(word[-1]) or NOUN.match(rest))


def _ends(text: str, word: str) -> bool:
    if not text.endswith(word):
        return False
    return not word or not _is_letter(text[: -len(word)][-1:]) or bool(_UNSPACED.match(word))


def _is_letter(sign: str) -> bool:
    return bool(sign) and unicodedata.category(sign)[0] in "LM"


def _may_be_unit(around: _Around, rest: str, value: Decimal, language: str | None) -> bool:
    """Whether the word after a number, which is no unit that CLDR has, could be one all the same."""
    unknown, *noun = NOUN.split(around.after, maxsplit=1)
    if not (unknown := unknown.strip(" ,:")):
        return False
    if noun or not (around.spaced or _UNSPACED.match(unknown)):
        return True
    if language is None:
        # Only a number in full shows that the lone word after it is a noun.
        return value < 1000 or " " in unknown
    word = unknown.partition(" ")[0]
    known = {unit.after for name in (language, "en") for unit in cldr.units(name)}
    akin = any(unit.startswith(word) or (len(unit) > 3 and word.startswith(unit)) for unit in known)
    return akin or (value < 1000 and rest.split()[0].endswith(".") and len(word) < 6)


def _plain(text: str | None) -> str:
    return cldr.plain(text).lower()


def _decimal(number: str) -> Decimal | None:
    """One or two digits after the last mark are a fraction, three are a group."""
    if number.isdecimal():
        return Decimal(number)
    whole, fraction = number, "0"
    if split := _FRACTION.fullmatch(number):
        whole, mark, fraction = split.groups()
        if mark in whole:
            return None
    return Decimal(_NO_DIGIT.sub("", whole) + "." + fraction) if _GROUPED.fullmatch(whole) else None
