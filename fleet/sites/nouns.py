"""Words for what sites count, which CLDR lacks. Each is the start of a word, in lower case.

They tell a noun from an unknown unit, and give the language of a text whose page names none.
"""

import re
from collections.abc import Mapping

from fleet.sites.cldr import plain

_VIEWS = {
    "en": "view",
    "ar": "مشاهد, من المشاهدات",
    "bn": "ভিউ, বার, টি",
    "cs": "zhlédnutí",
    "da": "visninger",
    "de": "aufruf",
    "el": "προβολ",
    "es": "visualizaci, vista, de vistas, de visualizaciones",
    "fi": "katselu",
    "fr": "vue, de vues, visionnement, de visionnements",
    "he": "צפיות",
    "hi": "व्यू, बार",
    "hu": "megtekintés",
    "id": "x ditonton, ditonton, kali",
    "it": "visualizzazion, di visualizzazioni",
    "ja": "回",
    "ko": "조회수, 회",
    "nl": "weergave, keer",
    "pl": "wyświetle",
    "pt": "visualizaç, de visualizações",
    "ro": "vizion, de vizion",
    "ru": "просмотр",
    "sv": "visningar, visning",
    "th": "การดู, ครั้ง",
    "tr": "görüntüle",
    "uk": "перегляд",
    "vi": "lượt",
    "zh": "次",
    "zh_Hant": "觀看, 收看",
}
_VIEWERS = {
    "en": "watching, waiting",
    "de": "zuschauer",
    "es": "espectador, usuarios",
    "fr": "spectateur",
    "it": "spettator",
    "ja": "人が視聴中",
    "ko": "명 시청",
    "pt": "assistindo",
    "ru": "зрител",
}
_OTHERS = {
    "en": "rating, review, global, customer, subscriber, result, bought",
    "ar": "تقييم, من التقييمات",
    "cs": "hodnocení",
    "de": "bewertung, sternebewertung, rezension, abonnent",
    "es": "valoraci, calificaci, opinion, reseña",
    "fr": "évaluation, commentaire, avis, abonné",
    "hi": "रेटिंग",
    "it": "voti, voto, recension, valutazion",
    "ja": "件, 個, 人, レビュー, 評価",
    "ko": "명",
    "nl": "beoordeling, recensie",
    "pl": "ocen",
    "pt": "avaliaç, classificaç",
    "ru": "оцен",
    "sv": "betyg, recensioner",
    "tr": "değerlendirme, derecelendirme, puan",
    "zh": "条, 评",
}


def _by_noun(*tables: Mapping[str, str]) -> dict[str, str]:
    return {plain(noun): name for table in tables for name, nouns in table.items() for noun in nouns.split(", ")}


_LANGUAGE_OF = _by_noun(_VIEWS, _VIEWERS, _OTHERS)
VIEWS, VIEWERS = frozenset(_by_noun(_VIEWS)), frozenset(_by_noun(_VIEWERS))
LANGUAGES_WITH_VIEWS = frozenset(_VIEWS)
NOUN = re.compile(rf"(?<![a-zà-ɏа-я])(?:{'|'.join(sorted(_LANGUAGE_OF, key=len, reverse=True))})")


def noun_in(text: str | None) -> str | None:
    found = NOUN.search(plain(text).lower())
    return found[0] if found else None


def language_of(text: str | None) -> str | None:
    return _LANGUAGE_OF.get(noun_in(text) or "")
