"""accounts.google.com, one country's own accounts host, and myactivity.google.com."""

import hashlib
import secrets

from aiohttp import web
from yarl import URL

from fleet.rehearsal.base import Visit
from fleet.rehearsal.video.pages import ACCOUNT_COOKIE, HOME, keep_cookie, page, redirect, way_back
from fleet.rehearsal.video.visitors import Visitors

ON_HOLD = URL("https://accounts.google.com/v3/signin/disabled/explanation")


class Accounts:
    """Unless sign-in is `manual`, whoever follows the sign-in link is taken for a person with a new account."""

    def __init__(self, visitors: Visitors, manual: bool) -> None:
        self._visitors = visitors
        self._manual = manual

    async def sign_in(self, request: web.Request, visit: Visit) -> web.Response:
        if request.path == ON_HOLD.path:
            visit.entry["action"] = "on_hold_page"
            return page(request, "on_hold.html")
        if request.path != "/ServiceLogin":
            raise web.HTTPNotFound
        visit.entry["action"] = "sign_in_page"
        back = way_back(request.query.get("continue"))
        form = await request.post()
        if form.get("identifier") and form.get("Passwd"):
            account = hashlib.sha256(str(form["identifier"]).encode()).hexdigest()[:24]
        elif self._manual:
            return page(request, "sign_in.html")
        else:
            account = request.cookies.get(ACCOUNT_COOKIE) or secrets.token_hex(12)
        response = redirect(str(URL("https://accounts.google.de/accounts/SetSID").with_query(sidt=account, next=back)))
        keep_cookie(response, ACCOUNT_COOKIE, account, ".google.com")
        return response

    def in_country(self, request: web.Request, visit: Visit) -> web.Response:
        if request.path != "/accounts/SetSID":
            raise web.HTTPNotFound
        visit.entry["action"] = "sign_in_page"
        query = {"auth": request.query.get("sidt", ""), "next": way_back(request.query.get("next"))}
        return redirect(str(URL(f"{HOME}signin").with_query(query)))

    def activity(self, request: web.Request, visit: Visit) -> web.Response:
        if request.path not in ("/item", "/product/youtube"):
            raise web.HTTPNotFound
        visit.entry["action"] = "history"
        visitor = self._visitors.of_account(request.cookies.get(ACCOUNT_COOKIE))
        if visitor is None:
            return redirect("https://accounts.google.com/ServiceLogin")
        if request.method == "POST":
            visit.entry.update(action="clear_watch_history", visitor=visitor.id, removed=visitor.clear_history())
            self._visitors.save(visitor)
            return redirect(request.path)
        return page(request, "activity.html", count=len(visitor.history.views))
