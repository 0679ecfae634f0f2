import pytest

from fleet.page import Outcome
from fleet.sites import Activity
from fleet.treatments import by_outcome, confirm, confirm_view


@pytest.mark.parametrize(
    ("repeatable", "before", "after", "result"),
    [
        (True, 0, 1, "applied"),
        (True, 3, 4, "applied"),
        (True, 3, 3, "not_applied"),
        (True, None, 0, "not_applied"),
        (True, None, 2, "unconfirmed"),
        (True, 2, None, "unconfirmed"),
        (False, 0, 1, "applied"),
        (False, 1, 1, "already_listed"),
    ],
)
def test_an_add_is_judged_by_the_quantities(repeatable, before, after, result):
    assert confirm(Activity("add", "view", repeatable), before, after) == result


@pytest.mark.parametrize(
    ("outcome", "reason", "flags", "result"),
    [
        (Outcome.OK, None, ["passed_over"], "applied"),
        (Outcome.OK, None, ["incomplete"], "unconfirmed"),
        (Outcome.MISSED, "unknown_if_sent", [], "unconfirmed"),
        (Outcome.MISSED, "out_of_time", [], "not_applied"),
        (Outcome.BLOCKED, "captcha", [], "not_applied"),
    ],
)
def test_a_watch_that_was_cut_short_is_not_called_applied(outcome, reason, flags, result):
    assert by_outcome(outcome, reason, flags) == result


@pytest.mark.parametrize(
    ("opened", "before", "after", "result"),
    [
        ("applied", 0, 1, "applied"),
        ("applied", 1, 1, "applied"),
        ("applied", 0, 0, "not_applied"),
        ("applied", 0, None, "unconfirmed"),
        ("unconfirmed", 0, 1, "applied"),
        ("unconfirmed", 1, 1, "unconfirmed"),
        ("not_applied", 1, 1, "not_applied"),
        ("not_applied", None, None, "not_applied"),
    ],
)
def test_a_view_is_judged_by_the_history(opened, before, after, result):
    assert confirm_view(opened, before, after) == result
