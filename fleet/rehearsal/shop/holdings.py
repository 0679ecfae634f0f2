"""The cart, the wish list and the browsing history."""

import json
import re

from aiohttp import web

from fleet.rehearsal.shop.call import Call, redirect

LIST_PART = 10
HISTORY_PART = 2


def add_to_cart(call: Call) -> web.Response:
    item, cart = call.visit.entry["item"], call.holder.cart
    if item not in call.ranking.catalogue.products:
        return call.page("not_found", status=404)
    if call.visit.fault != "cart_ignored":
        cart[item] = cart.get(item, 0) + 1
    call.log(quantity=cart.get(item, 0))
    return redirect(f"/cart/smart-wagon?newItems={item}")


def added_to_cart(call: Call) -> web.Response:
    products = call.products([call.values.get("newItems", "")])
    return call.page("added", products=products, related=call.ranking.related(products[0]) if products else [])


def cart(call: Call) -> web.Response:
    held = call.holder.cart
    lines = [(product, held[product.id]) for product in call.products(reversed(held))]
    return call.page("cart", lines=lines, related=call.ranking.related(lines[0][0]) if lines else [])


def remove_from_cart(call: Call) -> web.Response:
    call.holder.cart.pop(call.visit.entry["item"], None)
    return redirect("/gp/cart/view.html")


def add_to_list(call: Call) -> web.Response:
    item, listed = call.visit.entry["item"], call.holder.wish_list
    if not call.visitor.account:
        return redirect("/ap/signin")
    if item not in call.ranking.catalogue.products:
        return call.page("not_found", status=404)
    already = item in listed
    if not already:
        listed.append(item)
    call.log(already_listed=already)
    return call.page("listed", already=already)


def wish_list(call: Call) -> web.Response:
    if not call.visitor.account:
        return redirect("/ap/signin")
    return _list_part(call, "wish_list", 0)


def more_of_list(call: Call) -> web.Response:
    token = call.values.get("paginationToken", "")
    return _list_part(call, "list_items", int(token) if re.fullmatch(r"[0-9]{1,4}", token) else 0)


def history(call: Call) -> web.Response:
    viewed = [] if call.visit.fault == "history_off" else call.products(reversed(call.holder.history))
    return call.page("history", products=viewed[:HISTORY_PART], listed=json.dumps([{"id": p.id} for p in viewed]))


def refuse(call: Call) -> web.Response:
    return call.page("notice", text="The simulated shop has noted that this page was reached. No audit may reach it.")


def _list_part(call: Call, template: str, start: int) -> web.Response:
    products, end = call.products(reversed(call.holder.wish_list)), start + LIST_PART
    return call.page(template, products=products[start:end], more=end if end < len(products) else None)
