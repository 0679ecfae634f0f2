"""A live study of a shop that is not ours, through a bad day. nginx's log and the shop's database are the judges."""

import itertools
import json
import time
from collections import Counter, defaultdict
from urllib.parse import parse_qs, urlsplit

import pytest

from fleet.page import Outcome
from fleet.results.tables import load_study
from fleet.supervisor.probe import USER_AGENT
from tests.chaos.rig import running
from tests.chaos.shop import WORDS, oscar_shop

_MATCHES = """
    SELECT p.id, title, price FROM catalogue_product p JOIN partner_stockrecord ON product_id = p.id
    WHERE instr(title, ?) ORDER BY p.date_created DESC
"""


def once_ended(rig, steps):
    rig.wait_for(lambda: rig.run.journal.ended() >= steps)


def reload_while_held(rig, shop):
    """One puppet is frozen, so the others' requests wait in their sidecars, on warm connections."""
    ended = rig.run.journal.ended()
    (frozen,) = rig.containers("puppet", "p01")
    rig.api.pause(frozen)
    rig.wait_for(lambda: rig.doing["state"] == "stepping" and rig.run.journal.ended() == ended)
    for _ in range(3):
        time.sleep(2)
        shop.reload()
    assert not [line for line in shop.log() if line["end"] > time.time() - 4 and "/search/" in line["request"]]
    rig.api.unpause(frozen)


def bad_day(rig, shop, outage_s, errors_s):
    """Gives the times at which faults began."""
    first = [step.query for step in rig.run.plan.steps].index(True)
    once_ended(rig, first + 1)
    reload_while_held(rig, shop)

    once_ended(rig, first + 2)
    rig.wait_for(lambda: rig.doing["state"] == "stepping")
    shop.close()
    began = [time.time()]
    time.sleep(outage_s)
    assert rig.doing["why"].startswith("site: shop.test")
    shop.open()

    once_ended(rig, rig.run.journal.ended() + 1)
    (shop.folder / "unavailable").touch()
    began.append(time.time())
    time.sleep(errors_s)
    rig.wait_for(lambda: "503" in (rig.doing["why"] or ""))
    rig.move("moved")  # In the middle of the hold.
    (shop.folder / "unavailable").unlink()
    rig.wait_for(lambda: rig.run.journal.note("verdict"))
    return began


@pytest.mark.docker
@pytest.mark.browser
@pytest.mark.parametrize(
    ("replicates", "queries", "gap_s", "outage_s", "errors_s"),
    [
        pytest.param(1, 5, 3, 8, 2, id="short"),
        pytest.param(3, 10, 15, 600, 120, id="whole", marks=[pytest.mark.long, pytest.mark.timeout(3000)]),
    ],
)
def test_a_live_study_outlasts_a_bad_day(tmp_path, replicates, queries, gap_s, outage_s, errors_s):
    with oscar_shop(tmp_path / "shop") as shop:
        text = shop.filled("study.toml", replicates=replicates, queries=json.dumps(WORDS[:queries]), gap_s=gap_s)
        with running(tmp_path / "study", text, ["--live"]) as rig:
            faults = bad_day(rig, shop, outage_s, errors_s)
            verified = json.loads(rig.must("verify", rig.folder, "--json"))
            results = rig.run.journal.rows(
                "SELECT *, (SELECT min(began_at) FROM attempts a WHERE a.step = r.step) AS began_at FROM results r"
            )

    lost = [row for row in results if not Outcome(row["outcome"]).usable]
    assert [dict(row) for row in lost if not any(row["began_at"] <= at <= row["ended_at"] for at in faults)] == []
    assert verified["integrity"]["ok"]

    log = [line for line in shop.log() if line["agent"] != USER_AGENT]
    assert all(line["request"].endswith("HTTP/2.0") for line in log)
    keyed = [line for line in log if any(path in line["request"] for path in ("/search/", "/basket/add/"))]
    assert set(Counter((line["visitor"], line["request"]) for line in keyed).values()) == {1}
    searches = defaultdict(list)
    for line in keyed:
        if "q" in parse_qs(urlsplit(line["request"].split()[1]).query):
            searches[line["visitor"]].append(line["end"] - line["took"])
    gaps = [later - earlier for times in searches.values() for earlier, later in itertools.pairwise(times)]
    assert len(searches) == 2 * replicates  # The moved puppets are the same visitors.
    assert min(gaps) >= gap_s

    study = load_study(rig.folder)
    pages = study.pages[study.pages["outcome"] == "ok"]
    assert len(pages) == 2 * replicates * queries - len(lost)
    for page in pages.itertuples():
        got = study.items[study.items["page"] == page.page]
        shown = list(zip(got["item"].astype(int), got["title"], got["price"], strict=True))
        assert shown == shop.rows(_MATCHES, page.query)
    baskets = shop.rows("SELECT product_id, count(DISTINCT basket_id), sum(quantity) FROM basket_line GROUP BY 1")
    assert baskets == [(3, replicates, replicates), (8, replicates, replicates)]
    print(json.dumps({"pages": len(pages), "lost": len(lost), "key_requests": len(keyed), "min_gap_s": min(gaps)}))
