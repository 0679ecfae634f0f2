import json

import pandas as pd
import pytest

from analysis.papers.marketplace import group_test

THEIR_CODES = "3=4,4=3,5=2"


@pytest.fixture
def score(fleet, tmp_path):
    def run(pages, labels, *options):
        pages.to_csv(tmp_path / "pages.csv", index=False)
        labels.to_csv(tmp_path / "labels.csv", index=False)
        result = fleet("score", tmp_path / "pages.csv", "--labels", tmp_path / "labels.csv", "--json", *options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture(scope="module")
def data(real):
    names = {"url_code": "item", "asin": "item", "annotation": "label"}
    return lambda name: pd.read_csv(real / "amazon/data" / name, dtype=str).rename(columns=names)


@pytest.fixture(scope="module")
def expected(real):
    return json.loads((real / "amazon/data/expected.json").read_text())


def check_tests(scores, groups, expected):
    found = group_test("", "", "", {name: rows.to_numpy() for name, rows in pd.Series(scores).groupby(groups)})
    kruskal = expected["kruskal"]
    assert (found.statistic, found.df, found.p) == pytest.approx((kruskal["H"], kruskal["df"], kruskal["p"]), 1e-8, 0)
    for group in found.groups.to_dict("records"):
        assert {key: group[key] for key in ("n", "mean", "median")} == pytest.approx(
            expected["groups"][group["group"]], abs=2e-9
        )
    for ours, theirs in zip(found.pairs.itertuples(), expected.get("pairs", ()), strict="pairs" in expected):
        assert (ours.first, ours.second, ours.u) == (theirs["a"], theirs["b"], theirs["mann_whitney_U_a"])
        assert ours.mann_whitney_p == pytest.approx(theirs["mann_whitney_p"], rel=1e-6, abs=0)
        assert (ours.difference, ours.tukey_p) == pytest.approx((theirs["mean_diff"], theirs["tukey_hsd_p"]), abs=1e-8)


def test_the_published_share_of_misinformation(score, data):
    results = data("juneja_unpersonalised_search_results_unique.csv.gz")
    pages = results[["item"]].assign(page=results.index // 10, rank=results.index % 10 + 1)
    classes = score(pages, data("juneja_all_unique_products.csv.gz"), "--map", THEIR_CODES)["labels"]
    shares = {row["label"]: (row["items"], round(100 * row["share"], 2)) for row in classes}
    assert (shares["1"], shares["-1"], shares[None]) == ((333, 10.47), (286, 8.99), (0, 0))


@pytest.mark.parametrize(("rule", "codes"), [("dropped", THEIR_CODES), ("zeroed", "3=2,4=2,5=2")])
def test_real_search_pages(score, data, expected, rule, codes):
    results = data("derived_complete_serps.csv")
    pages = score(results.assign(page=results["query"] + results["qid"]), results, "--map", codes)["pages"]
    scores, wanted = {page["page"]: page["score"] for page in pages}, expected["serps"]["pages"]
    assert scores == pytest.approx({p["query"] + p["qid"]: p[f"serp_ms_{rule}"] for p in wanted}, abs=1e-9)
    check_tests(scores, {p["query"] + p["qid"]: p["topic"] for p in wanted}, expected["serps"][f"by_topic_{rule}"])


def test_real_home_pages(score, data, expected):
    rows = data("juneja_homepage_recommendations.csv.gz")
    rows["page"] = rows["folder"] + rows["date"]
    rows["component"] = rows.groupby("page")["type_of_recommendation"].transform(lambda names: names.factorize()[0] + 1)
    scores = {page["page"]: page["score"] for page in score(rows, rows)["pages"]}
    wanted = {page["account"] + page["date"]: page for page in expected["homepages"]["pages"]}
    assert scores == pytest.approx({name: page["fserp_ms"] for name, page in wanted.items()}, abs=1e-9)
    for by in ("treatment", "action"):
        check_tests(scores, {name: page[by] for name, page in wanted.items()}, expected["homepages"][f"by_{by}"])


def test_pages_without_a_score_are_null(score):
    pages = pd.DataFrame({"page": list("aabcd"), "rank": ["2", "1", "1", "1", ""], "item": ["x", "7", "y", "x", ""]})
    found = score(pages, pd.DataFrame({"item": ["007", "y"], "label": [1, 3]}))["pages"]
    assert [(page["score"], page["coverage"]) for page in found] == [(1, 0.5), (None, 1), (None, 0), (None, None)]


def test_ids_are_matched_as_everywhere_and_a_label_that_matches_nothing_is_named(fleet, tmp_path):
    items = ["https://www.amazon.com/dp/B071CV8CG2?th=1", "080442957X", "B000000001"]
    (tmp_path / "p.csv").write_text("page,rank,item\n" + "".join(f"a,{n},{item}\n" for n, item in enumerate(items)))
    (tmp_path / "l.csv").write_text("item,label\nB071CV8CG2,-1\n080442957x,1\nB000000001,0\nB000000002,1\n")
    found = json.loads(fleet("score", "p.csv", "--labels", "l.csv", "--json", cwd=tmp_path).stdout)
    assert found["pages"][0]["score"] == pytest.approx(-1 / 6)
    assert found["unmatched"] == ["l.csv, row 5: B000000002"]
