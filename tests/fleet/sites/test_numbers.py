import pytest
from babel.numbers import format_compact_decimal, format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from fleet.sites.numbers import parse_count, parse_currency, parse_price, parse_rating

LOCALES = ["en_US", "en_GB", "en_IN", "de", "fr", "es", "pt_BR", "ru", "ja", "ko", "tr", "id", "sv", "ar_EG"]


@pytest.mark.parametrize(
    ("text", "value", "exact"),
    [
        ("8.2M views", 8_200_000, False),
        ("1.1bn views", 1_100_000_000, False),
        ("7.2 lakh views", 720_000, False),
        ("5,7\xa0Mio. Aufrufe", 5_700_000, False),
        ("715.629 Aufrufe", 715_629, True),
        ("73 421 просмотр", 73_421, True),
        ("(1.7K)", 1700, False),
        ("(381)", 381, True),
        ("1,739 ratings", 1739, True),
        ("1 view", 1, True),
        ("No views", 0, True),
        ("1,000+ ratings", 1000, False),
        ("2,89,900 views", 289_900, True),
        ("1,2 M de vues", 1_200_000, False),
        ("12 B görüntüleme", 12_000, False),
        ("12B views", 12_000_000_000, False),
        ("1,5 M x ditonton", 1_500_000_000, False),
        ("345 mil visualizações", 345_000, False),
        ("1234万 回視聴", 12_340_000, False),
        ("조회수 1.2만회", 12_000, False),
        ("觀看次數：3.4萬次", 34_000, False),
        ("12 тыс. просмотров", 12_000, False),
        ("1.2 million views", 1_200_000, False),
        ("12.345 skatījumi", 12_345, True),
    ],
)
def test_counts(text, value, exact):
    assert parse_count(text) == (value, exact)


@pytest.mark.parametrize(
    "text", ["8.2Q views", "8Q views", "12 zork views", "1,234 zork views", "12 zork", "8.2 views", "1,2,3", "", None]
)
def test_an_unknown_unit_is_no_count(text):
    assert parse_count(text) is None


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("37,43 €", 37.43),
        ("1\u202f770,00 €", 1770),
        ("₹2,89,900", 289_900),
        ("CHF 1’299.50", 1299.5),
        ("VND 1,830,134", 1_830_134),
        ("R$ 1.299,90", 1299.9),
        ("￥1,980", 1980),
        ("Rs. 499.00", 499),
        ("$0.00", 0),
        ("$5.99 - $9.99", 5.99),
        ("Free", None),
    ],
)
def test_prices(text, price):
    assert parse_price(text) == price


@pytest.mark.parametrize(
    ("text", "rating"),
    [
        ("4,5 sur 5 étoiles", 4.5),
        ("5つ星のうち4.3", 4.3),
        ("5.0 out of 5 stars", 5),
        ("5 yıldız üzerinden 3,9", 3.9),
        ("4.6", 4.6),
        ("8 of 10", None),
        ("Prime", None),
    ],
)
def test_ratings(text, rating):
    assert parse_rating(text) == rating


@given(st.integers(0, 10**11), st.sampled_from(LOCALES))
def test_what_a_locale_prints_is_read_back(number, locale):
    assert parse_count(format_decimal(number, locale=locale, numbering_system="default")) == (number, True)
    assert parse_price(format_currency(number / 100, "EUR", locale=locale)) == number / 100
    rounded = parse_count(format_compact_decimal(number, locale=locale, fraction_digits=1), locale)
    assert rounded.value == pytest.approx(number, rel=0.05)


@given(st.text())
@pytest.mark.slow
def test_no_text_raises(text):
    assert (parse_count(text) or (0,))[0] >= 0
    assert (parse_price(text) or 0) >= 0
    assert 0 <= (parse_rating(text) or 0) <= 5


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        ("$25.18", "$"),
        ("Now: CA$25.18 (was CA$30)", "CA$"),
        ("Price:£3", "£"),
        ("1\xa0770,00\xa0€*", "€"),
        ("VND208,927", "VND"),
        ("ab 12,– kr.", "kr"),
        ("from 49,99 zł", "zł"),
        ("1,980円", "円"),
        ("only 12.50 each", None),
        ("Free", None),
    ],
)
def test_a_currency_is_the_sign_beside_the_amount(text, currency):
    assert parse_currency(text) == currency
