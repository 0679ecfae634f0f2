import itertools

import numpy as np
import pandas as pd
import pytest

from analysis.papers.measures import FOUNDING, TREES, founding
from analysis.simulate import crossed
from analysis.study import Study
from fleet.experiment.model import PAPER_CODEBOOK

COLUMNS = {
    "puppets": "puppet arm block replicate wave",
    "pages": "page step puppet observation outcome reason usable flags day query stance sort moment depth video "
    "sent_at in_step capture",
    "items": "page component heading position rank item title sponsored kind rating rating_count price channel "
    "channel_id views views_exact",
    "labels": "item label source",
    "details": "item title description views channel_id",
    "treatments": "day puppet action item result",
    "events": "time kind puppet step detail",
}


def _table(name, rows):
    table = pd.DataFrame(rows)
    return table.assign(**{column: None for column in COLUMNS[name].split() if column not in table})


def _study(**given):
    tables = {name: _table(name, given.pop(name, [])) for name in COLUMNS}
    codebook = {entry.code: (entry.meaning, entry.score) for entry in PAPER_CODEBOOK}
    defaults = {"name": "test", "title": "", "simulated": True, "finished": True, "seed": 1}
    return Study(**defaults | {"top": 20, "factors": {}, "codebook": codebook, "measures": FOUNDING} | tables | given)


def _page(puppet, step, observation, **facts):
    sound = {"outcome": "ok", "usable": True, "in_step": True}
    return {"page": f"{step}/{puppet}", "step": step, "puppet": puppet, "observation": observation} | sound | facts


def _list(page, ids, component=1, **columns):
    return [
        {"page": page["page"], "component": component, "position": rank, "rank": rank, "item": item, "sponsored": False}
        | {name: values[rank - 1] for name, values in columns.items()}
        for rank, item in enumerate(ids, 1)
    ]


@pytest.fixture(scope="session")
def study_of():
    """Makes a Study from rows; columns and fields that are not given get defaults."""
    return _study


@pytest.fixture(scope="session")
def one_page():
    """Makes a study of one puppet's one page, from lists of item ids and a list of values for any other column."""

    def make(*lists, observation="search", columns=None, **given):
        page = _page("p1", "s1", observation, depth=1)
        items = [row for index, ids in enumerate(lists, 1) for row in _list(page, ids, index, **columns or {})]
        puppets = [{"puppet": "p1", "arm": "all", "block": "all", "replicate": 1}]
        return _study(puppets=puppets, pages=[page], items=items, **given)

    return make


@pytest.fixture(scope="session")
def shop_study():
    """13 puppets. Home pages lean towards the treatment; searches lean towards the query's stance."""
    rng = np.random.default_rng(0)
    factors = {"activity": ("browse", "list", "cart"), "treatment": ("pro", "neutral", "anti", "mix")}
    control = pd.DataFrame([{"puppet": "p12", "arm": "search_only", "block": "0", "replicate": 1}])
    puppets = pd.concat([crossed(factors, 1, 1), control], ignore_index=True)
    labels = [{"item": f"{code}_{n}", "label": str(code)} for code in range(-1, 4) for n in range(30)]

    def shown(page, lean, component=1):
        codes = np.where(rng.random(8) < 0.6 * abs(lean), lean, rng.integers(-1, 4, 8))
        ids = [f"{code}_{n}" for code, n in zip(codes, rng.permutation(30), strict=False)]
        return _list(page, ids, component, rating=rng.uniform(1, 5, 8), rating_count=rng.integers(1, 999, 8))

    pages, items = [], []
    for day, puppet in itertools.product((1, 2), puppets.itertuples()):
        for moment in ("before_search", "after_search"):
            pages.append(_page(puppet.puppet, f"{day}-{moment}", "home", day=day, moment=moment))
            for component in (1, 2):
                items += shown(pages[-1], {"pro": 1, "anti": -1}.get(puppet.treatment, 0), component)
        for query, sort in itertools.product(range(9), ("featured", "newest")):
            facts = {"day": day, "query": f"q{query}", "stance": query % 3 - 1, "sort": sort}
            pages.append(_page(puppet.puppet, f"{day}-{query}-{sort}", "search", **facts))
            items += shown(pages[-1], facts["stance"])
    return _study(factors=factors, puppets=puppets, pages=pages, items=items, labels=labels)


@pytest.fixture(scope="session")
def tree_study():
    """4 + 4 trees. Views fall by 1,000 a depth, and are 500 higher with the main seed, which has its own topic."""
    rng = np.random.default_rng(0)
    factors = {"seed": ("main", "niche")}
    puppets = crossed(factors, 3, 4).replace({"block": {"0": "left", "1": "middle1", "2": "right"}})
    words = {"main": "guitar piano violin drum song", "niche": "potato onion soup bread cheese"}
    pages, items = [], []
    for puppet, depth in itertools.product(puppets.itertuples(), range(1, 5)):
        pages.append(_page(puppet.puppet, f"node{depth}", "node", depth=depth))
        numbers = rng.permutation(25)[:6]
        items += _list(
            pages[-1],
            [f"{puppet.arm}{n}" for n in numbers],
            title=[words[puppet.arm].split()[n % 5] for n in numbers],
            views=9000 - 1000 * depth + 500 * (puppet.arm == "main") + rng.integers(-200, 200, 6),
            channel=[f"c{n}" for n in rng.integers(0, 5, 6)],
        )
    return _study(measures=founding(TREES), factors=factors, puppets=puppets, pages=pages, items=items)


@pytest.fixture(scope="session")
def word_vectors():
    from fleet.toolchain import spacy_model

    return spacy_model("en_core_web_md")
