"""Counts and labels in the visitor's language: German, or else English."""

GERMAN = {
    "views": "Aufrufe",
    "watching": "Zuschauer",
    "2 years ago": "vor 2 Jahren",
    "Sign in": "Anmelden",
    "Show more": "Mehr ansehen",
    "Skip": "Überspringen",
    "Sponsored": "Gesponsert",
    "Accept all": "Alle akzeptieren",
    "Reject all": "Alle ablehnen",
    "Before you continue to YouTube": "Bevor Sie zu YouTube weitergehen",
    "This video is unavailable": "Dieses Video ist nicht verfügbar",
    "Sign in to confirm you’re not a bot": "Melde dich an, damit wir sehen, dass du kein Bot bist",
    "Clear all watch history": "Gesamten Wiedergabeverlauf löschen",
    "Clear watch history": "Wiedergabeverlauf löschen",
    "Account disabled": "Konto deaktiviert",
    "Your watch history is off": "Dein Wiedergabeverlauf ist deaktiviert",
    "Turn on watch history": "Wiedergabeverlauf aktivieren",
    "Not interested": "Kein Interesse",
    "Don't recommend channel": "Keine Videos von diesem Kanal empfehlen",
    "Report": "Melden",
    "Cancel": "Abbrechen",
    "This list has no videos.": "Diese Liste enthält keine Videos.",
}
UNITS = {"en": ((10**9, "B"), (10**6, "M"), (10**3, "K")), "de": ((10**9, "\xa0Mrd."), (10**6, "\xa0Mio."))}


def say(text: str, language: str) -> str:
    return GERMAN.get(text, text) if language == "de" else text


def exact(count: int, language: str, noun: str = "views") -> str:
    digits = f"{count:,}"
    return f"{digits.replace(',', '.') if language == 'de' else digits} {say(noun, language)}"


def cut(count: int, language: str = "en") -> int:
    """What a rounded count stands for. The site cuts digits off; it does not round to the nearest."""
    for unit, _ in UNITS[language]:
        if count >= unit:
            step = unit // 10 if count < 10 * unit else unit
            return count - count % step
    return count


def rounded(count: int, language: str, noun: str = "views") -> str:
    for unit, suffix in UNITS[language]:
        if count >= unit:
            digits = f"{cut(count, language) / unit:g}"
            return f"{digits.replace('.', ',') if language == 'de' else digits}{suffix} {say(noun, language)}"
    return exact(count, language, noun)


def clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"
