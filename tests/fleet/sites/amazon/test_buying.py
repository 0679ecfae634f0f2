import gzip
from dataclasses import asdict
from urllib.parse import urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from fleet.base.settings import Settings
from fleet.sites.amazon import Amazon
from proxy.guard import Guard

GUARD = Guard(asdict(Amazon().scope(Settings())))


def test_buy_now_is_refused_where_it_shares_its_address_with_add_to_cart():
    url = "https://www.amazon.com/gp/product/handle-buy-box/ref=x"
    assert GUARD.check_request("POST", url, ["ASIN", "submit.buy-now"]) == "forbidden"
    assert GUARD.check_request("POST", url, ["ASIN", "isBuyNow", "submit.add-to-cart"]) is None


@pytest.mark.parametrize("name", ["product_com_earbuds_2026", "product_de_book_2024"])
def test_a_real_buy_box_can_add_to_the_cart_but_not_buy(real, name):
    page = LexborHTMLParser(gzip.decompress((real / f"amazon/pages/{name}.html.gz").read_bytes()).decode())
    form = page.css_first("form:has(#buy-now-button)")
    hidden = [field.attributes["name"] for field in form.css("input[type=hidden][name]")]

    def press(css):
        button = form.css_first(css).attributes
        url = urljoin("https://www.amazon.com/", button.get("formaction") or form.attributes["action"])
        return GUARD.check_request("POST", url, [*hidden, button["name"]])

    assert (press("#add-to-cart-button"), press("#buy-now-button")) == (None, "forbidden")


def test_the_guards_hold_in_a_shops_second_language():
    shop = "https://www.amazon.com/-/es"
    for path in ("/gp/buy/spc/handlers/display.html", "/checkout/entry", "/ap/register"):
        assert GUARD.check_request("GET", shop + path, []) == "forbidden"
    assert GUARD.check_request("POST", f"{shop}/ap/signin", ["password"]) is None
    assert GUARD.private.match("POST", f"{shop}/ap/signin")
