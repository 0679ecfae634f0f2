"""A description's own actions as steps of a design: what they declare, and what they do in Firefox."""

import pytest

from fleet.agent.throwaway import spare_puppet
from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.errors import UserError
from fleet.experiment.load import load_experiment
from fleet.plan.build import compile_plan
from fleet.sites import find_site
from fleet.wire.target import Target
from tests.fleet.puppet.lively import PAGE, lively_site

DESIGN = """
[factors]
consent = ["accept", "reject"]

[[phases]]
for_each = { topic = ["tea", "coffee"] }
steps = [
  { do = "shelf", name = "{topic}", record = "shelf" },
  { do = "keep", choose = { from = "shelf", where = { currency = "$" } }, size = "M" },
]

[site]
name = "lively"
hosts = ["lively.test"]
search_url = "https://lively.test/s?q={query}"
item_url = "https://lively.test/item/{item}"
setup = ["answer"]
results = { list = "ul", item = "li", id = { attribute = "data-id" }, fields.price = { number = "price" } }
item_page = { list = "ul", item = "li", id = { attribute = "data-id" }, length = 6 }

[site.actions.answer]
moves = [
  { visit = "https://lively.test/terms" },
  { click = "#yes", consent = "accept" },
  { click = "#no", consent = "reject" },
]
check = "#done"

[site.actions.shelf]
does = "browses the shelf {name}"
on_item = false
moves = [{ visit = "https://lively.test/shelf?name={name}" }]
request = "^GET .*/shelf"
check = "ul"
lists = { list = "ul", item = "li", id = { attribute = "data-id" }, length = 6 }

[site.actions.keep]
moves = [{ click = "button[value='{size}']" }]
request = "^POST .*/keep"
check = "#done[value='{size}']"
confirmed_by = "kept"

[site.actions.kept]
on_item = false
moves = [{ visit = "https://lively.test/kept" }]
request = "^GET .*/kept"
check = "ul"
lists = { list = "ul", item = "li", id = { attribute = "data-id" }, empty = "#none" }
"""
BUTTON = """<button id=%s value="%s" onclick="fetch('/%s', {method: 'POST'}).then(() => this.id = 'done')">B</button>"""


def loaded(folder, text):
    (folder / "study.toml").write_text(text)
    return load_experiment(folder / "study.toml")


def test_steps_give_the_arguments_and_the_planner_adds_the_page_and_the_checks(tmp_path):
    experiment = loaded(tmp_path, DESIGN)
    tasks = [step.tasks[0] for step in compile_plan(experiment, find_site(experiment.site)).steps]
    assert [task.action for task in tasks] == ["answer", "kept", *["shelf", "open_item", "keep"] * 2, "kept"]
    assert (tasks[5].args, tasks[7].args["size"]) == ({"name": "coffee"}, "M")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (', consent = "accept" },\n  { click = "#no", consent = "reject"', "", "consent: changes nothing"),
        (', size = "M"', "", "size: keep needs this"),
        ("currency =", "brand =", "brand: an item of lively has no such field"),
        ("?name={name}", "?name={password}", r"actions\.shelf: nothing fills \{password\}"),
        ("/terms", "/terms/{name}", r"actions\.answer: nothing fills \{name\}"),
        ('confirmed_by = "kept"', 'confirmed_by = "shelf"', r"keep\.confirmed_by: name an action with lists"),
        ('size = "M"', 'size = "M", record = "kept"', "record: keep shows no list"),
    ],
)
def test_a_design_that_cannot_work_is_refused(tmp_path, old, new, message):
    assert old in DESIGN
    with pytest.raises(UserError, match=message):
        loaded(tmp_path, DESIGN.replace(old, new))


@pytest.mark.browser
def test_arguments_stay_text_and_lists_are_waited_for(tmp_path):
    size, late = "9'] , [id=other", PAGE % "add([0]); load(1, 6, '&wait=0.3')"
    with lively_site(tmp_path) as server:
        buttons = BUTTON % ("other", "M", "keep-other") + BUTTON % ("right", size, "keep")
        server.pages |= {"/shelf": late, "/item/3": late.replace("<ul>", buttons + "<ul>")}
        server.pages["/terms"] = BUTTON % ("yes", "", "yes") + BUTTON % ("no", "", "no")
        site = find_site(loaded(tmp_path, DESIGN.replace("lively.test", server.host)).site)
        target = Target(pins={"lively.test": "127.0.0.1"}, upstream_ca=server.authority)
        with spare_puppet(site, Settings(consent="reject"), target) as puppet:
            pages = [
                puppet.do(Task("spare", *task))
                for task in (
                    ("answer", {}),
                    ("shelf", {"name": "tea & more"}, "shelf"),
                    ("open_item", {"item": "3"}, "related"),
                    ("keep", {"item": "3", "size": size}),
                )
            ]
    assert [(page.outcome, len(page.ranked)) for page in pages] == [("ok", 0), ("ok", 6), ("ok", 6), ("ok", 0)]
    asked = [path for path in server.seen if not path.startswith(("/items", "/favicon"))]
    assert asked == ["/terms", "POST /no", "/shelf?name=tea%20%26%20more", "/item/3", "POST /keep"]
