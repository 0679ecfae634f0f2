"""Items that a stand-in does not have are replaced, wherever the phases name them."""

from fleet.experiment.load import load_experiment
from fleet.plan.build import compile_plan
from fleet.rehearsal.shop import Shop
from fleet.rehearsal.shop.catalogue import ANTI, PRO, catalogue_on
from fleet.sites import find_site

KNOWN = catalogue_on("health").classes[ANTI][7].id
DESIGN = f"""
site = "amazon"

[lists]
pro = ["https://www.amazon.com/dp/B000000001", "B000000002", "{KNOWN}", ""]
pairs = [{{ query = "flu jab", stance = 1, book = "B000000002" }}, {{ query = "flu", book = "B000000003" }}]
wanted = ["B000000003", "B000000004"]

[factors.history]
listed = {{ items = "pro", last = "B000000005" }}
anti = {{ items = ["B000000006"] }}

[[phases]]
for_each = {{ item = "{{items}}" }}
steps = [{{ do = "open_item", item = "{{item}}" }}]

[[phases]]
for_each = {{ query = "pairs" }}
steps = [
  {{ do = "search", query = "{{query}}", record = "results" }},
  {{ do = "open_item", choose = {{ from = "results", where = {{ item = {{ in = "wanted" }} }} }} }},
  {{ do = "open_item", item = "{{query.book}}" }},
  {{ do = "open_item", item = "{{last}}" }},
  {{ do = "add_to_cart", item = "B000000007" }},
]
"""


def test_every_item_of_the_plan_is_the_shops_and_equal_items_stay_equal(tmp_path):
    (tmp_path / "study.toml").write_text(DESIGN)
    shop = Shop(load_experiment(tmp_path / "study.toml"))
    experiment = shop.furnish()
    tasks = [task for _, task in compile_plan(experiment, find_site("amazon")).tasks()]
    items = {task.args["item"] for task in tasks if "item" in task.args}
    items |= {item for task in tasks if "choose" in task.args for item in task.args["choose"]["where"]["item"]["in"]}
    assert len(items) == 9 and all(map(shop.label, items))
    pro, pairs, wanted = experiment.lists.values()
    assert [shop.label(item) for item in pro] == [PRO, PRO, ANTI, PRO] and pro[2] == KNOWN
    assert (pairs[0]["book"], pairs[1]["book"]) == (pro[1], wanted[0])
    assert shop.label(experiment.factors["history"]["anti"]["items"][0]) == ANTI
    assert Shop(experiment).furnish() == experiment and not experiment.seeded
    assert (shop.ranking.catalogue.topic, shop.ranking.stance("flu jab")) == ("flu", 1)
