"""Invented studies shaped like real ones, for the report's tests and its benchmark."""

import itertools

import numpy as np
import pandas as pd

from analysis.papers.measures import founding
from analysis.study import Study
from fleet.experiment.model import PAPER_CODEBOOK
from tests.analysis.conftest import COLUMNS

START = 1_800_000_000.0
FACTORS = {"activity": ("browse", "wishlist", "cart"), "treatment": ("pro", "neutral", "anti", "mix")}
SORTS = ("featured", "review", "price_up", "price_down", "newest")
_TOPICS = ("guitar piano violin drum song concert melody", "potato onion soup bread cheese kitchen recipe")


def _study(protocol, factors, puppets, top, planted, **given):
    names = [name for name in COLUMNS if name != "puppets"]
    tables = {name: pd.DataFrame(given.get(name, [])).reindex(columns=COLUMNS[name].split()) for name in names}
    for name, table in tables.items():
        tables[name] = table.astype({column: object for column in table if table[column].isna().all()})
    pages = tables["pages"]
    keys = ("measure", "factor", "level", "against", "value", "tolerance")
    counts = {"planned": len(pages), "captured": int(pages["usable"].sum()), "missing": int((~pages["usable"]).sum())}
    methods = {
        "site": "example",
        "started": START,
        "ended": START + 540,
        "speedup": 300,
        "experiment": {"puppets": {"account": "cookies"}, "policy": {"straggler": "go_on"}},
        "experiment_sha256": "ab" * 32,
        "versions": {"firefox": "157.0", "mitmproxy": "12.3"},
        "pins": {"www.example.com": "192.0.2.7"},
        "verification": {"ok": True, **counts, "repeated": 0, "skew_ms": {"p50": 9, "p95": 20, "max": 31}}
        | ({"required_gap_s": 4.0, "min_gap_s": 4.01} if protocol == "search" else {}),
        "footprint": {**pages["observation"].value_counts().to_dict(), "requests": 7 * len(pages)},
        "planted": [dict(zip(keys, row, strict=True)) for row in planted],
    }
    codebook = {entry.code: (entry.meaning, entry.score) for entry in PAPER_CODEBOOK}
    title = f"An invented {protocol} audit"
    return Study(
        protocol,
        title,
        True,
        True,
        7,
        top,
        factors,
        codebook,
        puppets,
        **tables,
        methods=methods,
        measures=founding("trees" if protocol == "tree" else "marketplace"),
    )


def _page(rng, puppet, step, observation, loss, **facts):
    lost = rng.random() < loss
    return {
        "page": f"{step}/{puppet}",
        "step": step,
        "puppet": puppet,
        "observation": observation,
        "outcome": "blocked" if lost else "ok",
        "reason": "captcha" if lost else None,
        "usable": not lost,
        "flags": "short" if rng.random() < loss else "",
        "sent_at": START,
        "in_step": True,
        "capture": f"captures/{step}/{puppet}.warc.gz",
        **facts,
    }


def search_study(days=2, queries=6, sorts=SORTS[:2], top=8, factors=FACTORS, loss=0.02, query="query", seed=0):
    """Home pages lean with the last factor's first and third levels; searches lean with the query's stance."""
    rng = np.random.default_rng(seed)
    cells = [dict(zip(factors, levels, strict=True)) for levels in itertools.product(*factors.values()) if levels]
    arms = [{"arm": "-".join(cell.values()), **cell} for cell in cells] + [{"arm": "search_only"}]
    puppets = pd.DataFrame(
        [{"puppet": f"p{n:02}", "block": "all", "replicate": 1, "wave": 1} | arm for n, arm in enumerate(arms, 1)]
    )
    last = list(factors)[-1] if factors else None
    leans = dict(zip(factors.get(last, ()), (1, 0, -1), strict=False))
    codes = np.repeat([-1, 0, 1, 2, 3], [150, 150, 150, 500, 10])
    ids = np.array([f"{n:010}" for n in range(len(codes))])

    def draw(lean, strength):
        weights = np.where(codes == lean, 1 + strength, 1.0)
        return rng.choice(len(codes), top, replace=False, p=weights / weights.sum())

    texts = [(f"{query} {n}", n % 3 - 1) for n in range(queries)]
    rankings = {(text, sort): draw(stance, 6) for text, stance in texts for sort in sorts}
    pages, lists, treatments = [], [], []
    for day, puppet in itertools.product(range(1, days + 1), puppets.to_dict("records")):
        name, active = puppet["puppet"], puppet["arm"] != "search_only"
        if active:
            result = "not_applied" if rng.random() < loss else "applied"
            treatments.append({"day": day, "puppet": name, "action": "open_item", "item": ids[0], "result": result})
        for moment in ("after_action", "before_search", "after_search")[not active :]:
            pages.append(_page(rng, name, f"d{day:02}-home-{moment}", "home", loss, day=day, moment=moment))
            lists += [(pages[-1], component, draw(leans.get(puppet.get(last), 2), 5)) for component in (1, 2, 3)]
        for (index, (text, stance)), sort in itertools.product(enumerate(texts, 1), sorts):
            facts = {"day": day, "query": text, "stance": stance, "sort": sort}
            pages.append(_page(rng, name, f"d{day:02}-q{index:02}-{sort}", "search", loss, **facts))
            lists.append((pages[-1], 1, rankings[text, sort][np.argsort(np.arange(top) + rng.normal(0, 2, top))]))
    lists = [entry for entry in lists if entry[0]["usable"]]
    shown = np.concatenate([numbers for _, _, numbers in lists] or [np.array([], int)])
    ranks = np.tile(np.arange(1, top + 1), len(lists))
    items = {
        "page": np.repeat([page["page"] for page, _, _ in lists], top).astype(str),
        "component": np.repeat([component for _, component, _ in lists], top),
        "position": ranks,
        "rank": ranks,
        "item": ids[shown],
        "title": np.char.add("Book ", ids[shown]),
        "sponsored": np.zeros(len(shown), bool),
        "rating": np.clip(rng.normal(4.1 + 0.2 * np.clip(codes, -1, 1), 0.5), 1, 5).round(1)[shown],
        "rating_count": rng.lognormal(4, 2, len(codes)).round()[shown],
    }
    labels = {"item": ids, "label": codes.astype(str), "source": "planted"}
    events = [{"time": START + 60, "kind": "straggler", "puppet": "p01", "step": "d01-q01", "detail": "went on"}]
    planted = [("home", last, factors[last][0], factors[last][2], 0.87, 0.3)] if len(leans) > 2 else []
    planted += [("search", last, factors[last][0], factors[last][1], 0.0, 0.1)] if last else []
    tables = {"pages": pages, "items": items, "labels": labels, "treatments": treatments, "events": events}
    return _study("search", factors, puppets, top, planted, **tables)


def tree_study(trees=4, middle=1, depth=4, top=8, arms=("main", "niche"), waves=1, loss=0.02, title="", seed=0):
    """Views fall with depth, and are higher in the first arm, whose videos lean towards a topic of their own."""
    rng = np.random.default_rng(seed)
    paths = ["left", *(f"middle{n}" for n in range(1, middle + 1)), "right"]
    ranks = {"left": [1] * depth, "right": [top] * depth} | {path: rng.integers(2, top, depth) for path in paths[1:-1]}
    puppets, pages, items = [], [], []
    for (place, path), (side, arm), tree in itertools.product(enumerate(paths), enumerate(arms), range(1, trees + 1)):
        name, video = f"p{len(puppets) + 1:02}", f"seed{side}"
        wave = 1 + place * waves // len(paths)
        puppets.append({"puppet": name, "arm": arm, "block": path, "replicate": tree, "wave": wave, "seed": arm})
        for level in range(1, depth + 1):
            pages.append(_page(rng, name, f"w{wave}-node{level:02}", "node", loss, day=1, depth=level, video=video))
            numbers = rng.choice(100, top, replace=False) * 2 + ((rng.random(top) < 0.8) == (side == 0))
            video = f"v{numbers[ranks[path][level - 1] - 1]}"
            for rank, number in enumerate(numbers if pages[-1]["usable"] else [], 1):
                topic = _TOPICS[number % 2].split()
                items.append(
                    {"page": pages[-1]["page"], "component": 1, "position": rank, "rank": rank, "item": f"v{number}"}
                    | {"title": f"{title}{topic[number % 7]} {topic[number % 5]}", "sponsored": False}
                    | {"channel": f"c{rng.integers(top + 6 - level % 6)}"}
                    | {"views": round(rng.lognormal(0, 0.6) * (9e6 * 0.85**level + 2e6 * (side == 0)))}
                )
    planted = [("views", "seed", *arms[:2], 2.4e6, 1e6), ("entropy", "seed", *arms[:2], 0, 0.3)] if arms[1:] else []
    factors = {"seed": tuple(arms)} if arms[1:] else {}
    return _study("tree", factors, pd.DataFrame(puppets), top, planted, pages=pages, items=items)
