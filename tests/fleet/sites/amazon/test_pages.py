import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.sites.amazon import Amazon
from fleet.sites.amazon.pages import parse


def numbers(page):
    return [[int(item.id[1:]) for item in shown.items] for shown in page.lists]


def test_adverts_leave_the_organic_ranks_alone(markup):
    plain = parse(markup.search([1, 2, 3]))
    mixed = parse(markup.search([markup.card(2, advert=True), 1, 2, markup.card(9, advert=True), 3]))
    assert [item for item in mixed.lists[0].items if item.ranked] == list(plain.lists[0].items)
    assert numbers(mixed) == [[2, 1, 2, 9, 3]]


def test_a_title_is_the_linked_heading_whole(markup):
    title = 'a}; b <i> "c" & 日本'
    assert parse(markup.search([markup.card(1, title=title)])).lists[0].items[0].title == title


@pytest.mark.parametrize(
    ("stars", "label", "count", "price", "expected"),
    [
        ("4.6 out of 5 stars", "1,739 ratings", "(1.7K)", "$25.18", (4.6, 1739, 25.18, "$")),
        ("4,5 sur 5 étoiles", "1 739 évaluations", "(1,7 k)", "1 770,00 €", (4.5, 1739, 1770, "€")),
        ("5つ星のうち4.3", "5つ星のうち4.3、12,345 レーティング", "(1.2万)", "￥1,980", (4.3, 12345, 1980, "￥")),
        ("4,0 von 5 Sternen", "87 Bewertungen", "87", "37,43 €", (4.0, 87, 37.43, "€")),
        ("3.9 out of 5 stars", "", "25", "₹2,89,900", (3.9, 25, 289900, "₹")),
        ("3.9 out of 5 stars", "", "(2Q)", "", (3.9, None, None, None)),
    ],
)
def test_a_cards_numbers(markup, stars, label, count, price, expected):
    more = (
        f'<i class="a-icon-star-small"><span class="a-icon-alt">{stars}</span></i>'
        f'<a href="/dp/x#customerReviews" aria-label="{label}">{count}</a>'
        '<span class="a-price a-text-price"><span class="a-offscreen">$99.00</span></span>'
        f'<span class="a-price"><span class="a-offscreen">{price}</span></span>'
    )
    fields = parse(markup.search([markup.card(1, more=more)])).lists[0].items[0].fields
    assert tuple(fields[key] for key in ("rating", "rating_count", "price", "currency")) == expected


@pytest.mark.parametrize(("mark", "count"), [(b"s-search-result", -1), (b"s-search-result", 1), (b"data-asin", 2)])
def test_renamed_cards_are_an_unknown_layout(markup, mark, count):
    page = parse(markup.search([1, 2, 3]).replace(mark, b"renamed", count))
    assert (page.outcome, page.lists) == ("unknown_layout", ())


def test_fewer_results_than_the_page_states_are_flagged(markup):
    assert parse(markup.search([1, 2], summary="<span>1-3 of 90 results</span>")).flags == ("fewer_than_stated",)


def test_a_search_is_empty_only_if_it_says_so(markup):
    banner = '<div cel_widget_id="MAIN-TOP_BANNER_MESSAGE-0">{}</div>'
    assert parse(markup.search([banner.format("No results for flu.")])).outcome == "empty"
    assert parse(markup.search([banner.format("Prices may vary.")])).outcome == "unknown_layout"
    assert parse(markup.search(["<script>'No results for'</script>"])).outcome == "unknown_layout"
    renamed = markup.card(1, title="No results for you").replace("s-search-result", "renamed")
    assert parse(markup.search([renamed])).outcome == "unknown_layout"


def test_lazy_cards_count_once(markup):
    page = parse(markup.home(markup.row(1, [1, 2], lazy=[3, 4]) + markup.row(2, [5, 6, 1], lazy=[6, 1])))
    assert numbers(page) == [[1, 2, 3, 4], [5, 6, 1]]
    assert page.lists[0].items[3].title == "Book 4"


@pytest.mark.parametrize("mark", [b'"desktop-2"', b'"feed-carousel-card"'])
def test_a_renamed_row_is_an_unknown_layout(markup, mark):
    body = markup.home(markup.row(1, [1]) + markup.row(2, [2]))
    assert parse(body.replace(mark, b'"renamed"')).outcome == "unknown_layout"


def test_the_puppets_own_history_is_not_ranked(markup):
    footer = (
        f'<div data-card-metrics-id="p13n-desktop-carousel_desktop-rhf_0">{markup.carousel([2], [2, 3])}</div>'
        f'<div data-card-metrics-id="p13n-rvi_desktop-rvi_0">{markup.tiles([4])}</div>'
    )
    page = parse(markup.home(markup.row(1, [1]), footer))
    assert numbers(page) == [[1], [2, 3], [4]]
    assert [shown.items[0].ranked for shown in page.lists] == [True, True, False]


def test_a_paged_carousel_keeps_its_order(markup):
    page = parse(markup.product(1, f'<div id="sims-a">{markup.carousel([4, 5], [2, 3, 4, 5])}</div>'))
    assert numbers(page) == [[2, 3, 4, 5]]
    assert page.facts["item"] == markup.asin(1)


def test_a_cart_lists_only_what_it_holds(markup):
    page = parse(markup.cart([(1, 2), (2, 1), (1, 1)], markup.tiles([7])))
    assert [(item.id, item.fields["quantity"]) for item in page.lists[0].items] == [
        (markup.asin(1), 3),
        (markup.asin(2), 1),
    ]


def test_holdings_are_empty_only_if_they_say_so(markup):
    assert parse(markup.cart([], '<h2 class="sc-your-amazon-cart-is-empty"></h2>')).outcome == "empty"
    assert parse(markup.wish_list([], '<div id="no-items-section"></div>')).outcome == "empty"
    assert parse(markup.shop('<span class="p13n-empty-ybh"></span>')).outcome == "empty"
    assert parse(markup.cart([])).outcome == parse(markup.wish_list([])).outcome == "unknown_layout"
    assert (
        parse(markup.cart([(1, 1)], '<b id="sc-subtotal-label-activecart">(2 items)</b>')).outcome == "unknown_layout"
    )


def test_a_grid_is_a_history_only_if_it_says_so(markup):
    cards = "".join(f'<div id="gridItemRoot">{markup.tiles([number])}</div>' for number in (3, 1))
    history = '<div data-card-metrics-id="p13n-browsing-history_desktop-ybh_0">{}</div>'.format
    assert numbers(parse(markup.shop(history(cards) + cards.replace("3", "7")))) == [[3, 1]]
    assert parse(markup.shop(cards)).outcome == "unknown_layout"
    assert parse(markup.shop(history('<p class="aok-hidden p13n-empty-ybh"></p>'))).outcome == "unknown_layout"
    off = '<p id="browsingHistoryDisabledMessage" {}></p>'.format
    assert parse(markup.shop(history(off("") + cards))).reason == "history_off"
    assert parse(markup.shop(history(off("hidden") + cards))).outcome == "ok"


def test_a_hold_is_told_by_an_alert_and_not_by_a_title(markup):
    alert = '<div class="a-alert {}"><h4 class="a-alert-heading">Account locked temporarily</h4></div>'.format
    for body in (
        markup.shop(alert("")),
        markup.sign_in + alert("").encode(),
        "<h1>Konto vorübergehend gesperrt".encode(),
    ):
        assert parse(body).reason == "account_on_hold"
    assert parse(markup.search([markup.card(1, title="Account on hold"), alert("aok-hidden")])).outcome == "ok"


def test_an_odd_card_keeps_its_place(markup):
    nameless = markup.card(2).replace("data-asin", "renamed")
    untitled = markup.card(3).replace("<h2>A book</h2>", "")
    page = parse(markup.search([1, nameless, untitled, '<div data-component-type="s-search-result"></div>', 4]))
    assert [(item.id[-1], item.title) for item in page.ranked] == [
        ("1", "A book"),
        ("2", "A book"),
        ("3", None),
        ("4", "A book"),
    ]
    assert (page.flags, page.lists[0].items[3].kind) == (("odd_card",), "blank")


def test_a_result_that_comes_again_keeps_its_first_rank(markup):
    page = parse(markup.search([1, 2, 1, 3]))
    assert (page.flags, [item.kind for item in page.lists[0].items]) == (
        ("repeated_items",),
        [None, None, "repeat", None],
    )


@pytest.mark.parametrize(
    "notice",
    [
        '<div class="s-widget"><span>Keine Ergebnisse für </span><b>flu</b></div>',
        '<div><span class="widgetId=messaging-messages-no-results">?</span></div>',
    ],
)
def test_what_follows_no_results_is_not_ranked(markup, notice):
    assert parse(markup.search([notice, 1, 2])).outcome == "empty"
    page = parse(markup.search([1, notice, 2], more=True))
    assert (len(page.ranked), page.flags, page.facts["next"]) == (1, ("stand_ins",), None)


def test_a_banner_about_the_query_is_flagged_and_the_query_is_not_a_notice(markup):
    banner = '<div cel_widget_id="MAIN-TOP_BANNER_MESSAGE-0">Näytetään: {}</div>'.format
    for query in ("flu", "no results for kids"):
        page = parse(markup.search([banner(query), 1], query=query))
        assert (page.outcome, page.flags) == ("ok", ("notice",))


def test_cards_of_the_deck_are_told_from_their_containers_and_from_own_orders(markup):
    def card(name, numbers):
        return f'<div data-card-metrics-id="{name}_gateway_1"><h3>{name}</h3>{markup.tiles(numbers)}</div>'

    cards = f'<div class="a-cardui">{card("a", [1, 2])}{card("b", [3])}</div>{card("your-orders", [4])}'
    timeline = f'<div id="nav-timeline">{markup.tiles([2, 8])}</div>'
    page = parse(markup.shop(f'{timeline}<div id="gwm-Deck">{cards}</div>'))
    assert (numbers(page), [item.id[-1] for item in page.ranked]) == ([[1, 2], [3], [4]], ["1", "3"])


@pytest.mark.parametrize("place", ["deck", "footer", "body"])
@pytest.mark.parametrize("form", ["links", "ids", "waiting"])
def test_a_home_page_with_a_row_that_no_rule_reads_is_refused(markup, place, form):
    links = markup.tiles([5, 6])
    rows = {"links": links, "ids": f'<p data-asin="{markup.asin(5)}"></p>', "waiting": f"<script>{links}</script>"}
    at = dict.fromkeys(["deck", "footer", "body"], "") | {place: f"<section>{rows[form]}</section>"}
    card = f'<div data-card-metrics-id="a">{markup.tiles([1])}</div>'
    body = f'<div id="gwm-Deck">{card}{at["deck"]}</div>{at["body"]}<div id="rhf">{card}{at["footer"]}</div>'
    # Away from the rows, only links show that products are on display.
    assert parse(markup.shop(body)).reason == (None if place == "body" and form != "links" else "unread_row")


def test_a_products_row_in_a_new_container_is_read(markup):
    assert numbers(parse(markup.product(1, f'<div id="new">{markup.carousel([2, 3], [2, 3, 4])}</div>'))) == [[2, 3, 4]]


def test_no_page_that_lacks_its_end_is_read(markup):
    pages = [markup.search([1]), markup.home(markup.row(1, [1])), markup.product(1), markup.cart([(1, 1)])]
    for body in (*pages, markup.wish_list([1]), markup.shop('<p class="p13n-empty-ybh"></p>')):
        assert parse(body).outcome.usable
        assert parse(body.replace(b'<div id="navFooter"></div>', b"")).reason == "cut_off"


def test_a_banner_is_an_outcome_only_when_alone(markup):
    banner = '<form id="sp-cc"><input id="sp-cc-accept"></form>'
    assert parse(banner.encode()).outcome == "consent"
    page = parse(markup.product(1, banner))
    assert (page.outcome, page.facts["consent_banner"]) == ("ok", True)


def test_a_walls_words_do_not_make_a_wall(markup):
    words = '<title>Robot Check: page not found</title><script src="https://a.awswaf.com/c.js"></script>'
    assert parse(markup.product(1, words + "Continue shopping")).outcome == "ok"
    assert (parse(markup.captcha).outcome, parse(markup.sign_in).outcome) == ("blocked", "signed_out")


def test_endless_nesting_is_refused_and_a_long_page_is_not(markup):
    assert parse(b"</b>" * 50_000 + b"<div>" * 50_000).reason == "nested_too_deep"
    assert parse(markup.product(1, "<div><br></div>" * 20_000)).outcome == "ok"


def test_an_accounts_name_is_not_part_of_the_place(markup):
    body = markup.product(1, '<span id="glow-ingress-line1">Deliver to Kim</span>', signed_in=True)
    assert parse(body).facts["location"] == "Mountain View 94043"


@given(st.binary())
def test_noise_is_an_unknown_layout(body):
    assert parse(body).outcome == "unknown_layout"


@given(data=st.data())
def test_a_damaged_page_never_raises_or_is_empty(markup, data):
    pages = [markup.search([1, 2]), markup.cart([(1, 1)]), markup.wish_list([1])]
    body = data.draw(st.sampled_from([*pages, markup.home(markup.row(1, [1], [2]), markup.carousel([3], [3, 4]))]))
    start = data.draw(st.integers(0, len(body)))
    assert parse(body[:start] + body[start + data.draw(st.integers(1, 80)) :]).outcome in ("ok", "unknown_layout")


@pytest.mark.parametrize(("shown", "outcome"), [("17-16 of 16", "empty"), ("17-32 of 99", "unknown_layout")])
def test_a_page_with_no_cards_is_empty_only_if_its_range_says_so(shown, outcome):
    bar = f'<span data-component-type="s-result-info-bar"><h2><span>{shown} results for</span></h2></span>'
    page = f'<div id="search">{bar}<div class="s-main-slot"></div></div><footer id="navFooter"></footer>'
    assert Amazon().parse(page.encode()).outcome == outcome
