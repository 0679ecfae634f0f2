import pytest

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import Item, ItemList, Outcome, Page
from fleet.sites import Evidence, Response
from fleet.store.captures import Record
from fleet.store.reading import read_evidence, read_record
from fleet.wire.link import Report, Sent

SENT = (Sent("key", "GET", "https://shop.example/s", 1.0),)
TWO = Page(Outcome.OK, lists=(ItemList(None, (Item("a"), Item("ad", sponsored=True), Item("b"))),))


class Reads:
    def __init__(self, page):
        self.page = page

    def read(self, task, settings, evidence):
        return self.page or {}["a parser's mistake"]


@pytest.mark.parametrize(
    ("page", "top", "error", "sent", "expected"),
    [
        (TWO, 2, None, SENT, ("ok", None, ())),
        (TWO, 3, None, SENT, ("ok", None, ())),
        (TWO, 2, "browser_died", SENT, ("ok", None, ("interrupted",))),
        (TWO, 3, "browser_died", SENT, ("failed", "browser_died", ())),
        (TWO, None, "browser_died", SENT, ("failed", "browser_died", ())),
        (TWO, 2, "timeout", (), ("missed", "timeout", ())),
        (TWO, 2, None, (), ("missed", "no_request", ())),
        (TWO, 2, "unreachable", None, ("missed", "unknown_if_sent", ())),
        (Page(Outcome.BLOCKED, "captcha"), 2, "page_lost", (), ("blocked", "captcha", ())),
        (None, 2, None, SENT, ("unknown_layout", "parser_error:KeyError", ())),
    ],
)
def test_a_page_counts_only_if_it_was_asked_for_and_is_whole(page, top, error, sent, expected):
    record = Record(Task("p01", "search", {"top": top}, "search"), True, Report(error=error), sent)
    result = read_record(Reads(page), Settings(), "step", record)
    assert (result.outcome, result.reason, result.flags) == expected


def answer(status=200, url="/s", role="key", cut=False):
    return Response(url, status, b"", role, cut)


@pytest.mark.parametrize(
    ("page", "answers", "ending", "expected"),
    [
        (TWO, [answer()], "settled", ("ok", None)),
        (TWO, [answer(cut=True)], "length", ("failed", "cut_off")),
        (TWO, [answer(), answer(url="/s2", role="follow", cut=True)], "length", ("failed", "cut_off")),
        (TWO, [answer(), answer(500, "/beacon", None, cut=True)], "length", ("ok", None)),
        (TWO, [answer(503)], "length", ("server_error", "status_503")),
        (TWO, [answer(503), answer(role="follow")], "length", ("ok", None)),
        (Page(Outcome.EMPTY), [answer(429)], "end_sign", ("server_error", "status_429")),
        (Page(Outcome.BLOCKED, "captcha"), [answer(503)], "list_still_loading", ("blocked", "captcha")),
        (TWO, [answer()], "list_request_in_flight", ("failed", "list_request_in_flight")),
        (TWO, [answer()], "list_interrupted", ("ok", None)),
        (Page(Outcome.EMPTY), [answer()], "list_interrupted", ("failed", "list_interrupted")),
    ],
)
def test_the_traffic_and_the_wait_overrule_any_site(page, answers, ending, expected):
    evidence = Evidence(notes={"list_endings": [{"ending": ending}]}, responses=tuple(answers))
    result = read_evidence(Reads(page), Task("p01", "search", {"top": 2}, "search"), Settings(), evidence)
    assert (result.outcome, result.reason) == expected


def test_a_videos_failed_follow_up_is_left_to_the_site():
    evidence = Evidence(responses=(answer(), answer(500, role="follow")))
    assert (
        read_evidence(
            Reads(TWO), Task("p01", "node", {"width": 2, "watch": {"seconds": 1}}, "node"), Settings(), evidence
        )
        == TWO
    )


def test_setup_that_was_done_already_needs_no_request():
    done = Page(Outcome.OK, flags=("already_done",))
    assert read_record(Reads(done), Settings(), "step", Record(Task("p01", "agree", {}), True, Report(), ())) == done
