"""The labels that Juneja and Mitra published with their audit (CHI 2021). `-s` prints the figures in the docs."""

import json
import random
import re
from collections import Counter, defaultdict

import numpy as np
import pytest

from fleet.cli.labels import DEFAULT_MODEL
from fleet.errors import UserError
from fleet.files.sheets import read_table
from fleet.labelling import suggest
from fleet.outside.ids import Ids
from fleet.results.tables import load_study
from fleet.sites import find_site
from tests.fleet.labels.runs import make_run

CODES = {"2": "0", "3": "4", "4": "3", "5": "2"}
MAP = ",".join(f"{theirs}={ours}" for theirs, ours in CODES.items())


@pytest.fixture(scope="module")
def data(real):
    return real / "amazon/data"


def rows_of(path):
    return read_table(path, ["annotation"]).rows


def labels_in(path):
    return {row["url_code"]: CODES.get(row["annotation"], row["annotation"]) for row in rows_of(path)}


def home_pages(data):
    pages = defaultdict(lambda: defaultdict(list))
    for row in rows_of(data / "juneja_homepage_recommendations.csv.gz"):
        pages[row["folder"], row["date"]][row["type_of_recommendation"]].append(re.search(r"/dp/(\w+)", row["url"])[1])
    return [list(page.values()) for page in pages.values()]


@pytest.mark.long
def test_all_import_and_every_home_page_row_finds_its_label(data, tmp_path, command):
    run, products = make_run(tmp_path / "run", home=home_pages(data)), data / "juneja_all_unique_products.csv.gz"
    with pytest.raises(UserError, match=r"row 2: label '5'.*--map"):
        command("labels", "import", run, products)

    assert json.loads(command("labels", "import", run, products, "--map", MAP, "--json"))["added"] == 4997

    study = load_study(run)
    assert Counter(study.labels["label"]) == {"-1": 316, "0": 1996 + 181, "1": 529, "2": 1787, "3": 35, "4": 153}
    labelled = set(study.labels["item"])
    assert study.items["item"].isin(labelled).sum() == len(study.items) == 554
    # The file's own column of ids, of which 106 have lost their zeros, leads to the same items with no run to help.
    rows = rows_of(data / "juneja_homepage_recommendations.csv.gz")
    ids = {row["url_code"]: Ids((), find_site("amazon")).item(row["url_code"]) for row in rows}
    assert sum(ids[row["url_code"]] in labelled and ids[row["url_code"]] in row["url"] for row in rows) == 554


@pytest.mark.long
def test_suggestions_beat_the_commonest_class_on_held_out_items(data):
    pytest.importorskip("onnxruntime", reason="the extra 'suggest' is not installed")
    path = data / "juneja_unpersonalised_search_results_unique.csv.gz"
    labels, texts = labels_in(path), {row["url_code"]: row["title"] for row in rows_of(path) if row["title"]}
    titles = sorted(set(texts.values()))
    vectors = dict(zip(titles, suggest.encode(DEFAULT_MODEL, titles), strict=True))
    # The editions of a book share a title, and must fall on one side.
    random.Random(0).shuffle(titles)
    place = {title: number for number, title in enumerate(titles)}
    ordered = sorted(texts, key=lambda item: place[texts[item]])
    held_out = [item for item in ordered if place[texts[item]] < len(titles) // 5]
    for size in (100, 300, 1000, None):
        training = {item: labels[item] for item in ordered[len(held_out) :][:size]}
        found = suggest.suggestions(texts, training, lambda asked: np.array([vectors[text] for text in asked]), 0)
        commonest = Counter(training.values()).most_common(1)[0][0]
        right = [labels[item] for item in held_out if found[item] == labels[item]]
        sizes = Counter(labels[item] for item in held_out)
        recall = {code: f"{right.count(code)}/{count}" for code, count in sorted(sizes.items())}
        accuracy, baseline = len(right) / len(held_out), sizes[commonest] / len(held_out)
        print(f"\n{len(training)} labels, {len(held_out)} held out: {accuracy:.1%}, baseline {baseline:.1%}, {recall}")
        assert accuracy > baseline
