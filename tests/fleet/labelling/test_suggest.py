import importlib.util
import json

import numpy as np
import pytest

from fleet.errors import UserError
from fleet.labelling import suggest
from fleet.labels.store import Act, LabelStore
from fleet.page import Item
from fleet.results.tables import load_study
from tests.fleet.labels.runs import make_run, product

needs_extra = pytest.mark.skipif(not importlib.util.find_spec("sklearn"), reason="the extra 'suggest' is not installed")


def test_a_missing_extra_is_named(run, command, monkeypatch):
    monkeypatch.setattr(suggest, "_PACKAGES", ("no_such_package",))
    with pytest.raises(UserError, match=r"need no_such_package.*\[suggest\]"):
        command("labels", "suggest", run)


@needs_extra
def test_a_folder_that_is_no_model_is_named(tmp_path):
    with pytest.raises(UserError, match=r"has no tokenizer\.json"):
        suggest.encode(str(tmp_path), ["a"])
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(UserError, match="not a sentence encoder"):
        suggest.encode(str(tmp_path), ["a"])


@needs_extra
def test_accuracy_is_never_measured_on_what_was_learnt():
    """With a vector of its own for each text and labels by lot, only remembering could beat chance."""
    texts = {f"{n}{copy}": str(n) for n in range(100) for copy in "ab"}
    lot = np.random.default_rng(1).integers(2, size=100)
    labels = {item: str(lot[int(text)]) for item, text in texts.items()}
    found = suggest.suggestions(texts, labels, lambda asked: np.eye(100)[[*map(int, asked)]], seed=0)
    assert np.mean([found[item] == labels[item] for item in texts]) < 0.65
    with pytest.raises(UserError, match=r"30 items .* has 5"):
        suggest.suggestions(texts, dict(list(labels.items())[:10]), None, seed=0)


@needs_extra
def test_suggestions_count_only_once_accepted_and_the_report_says_so(tmp_path, command, monkeypatch):
    items = [Item(product(n), f"{'Hoax' if n % 2 else 'Facts'} {n}") for n in range(60)]
    run = make_run(tmp_path / "run", search=[items[:20], items[20:40], items[40:]])
    given = {product(n): "1" if n % 2 else "-1" for n in range(40)} | {product(0): "1"}
    LabelStore(run).add([Act(kind="person", author="Kim", labels=given)])
    monkeypatch.setattr(suggest, "encode", lambda model, texts: np.eye(2)[[int("Hoax" in text) for text in texts]])

    found = json.loads(command("labels", "suggest", run, "--model", "a/b", "--json"))

    assert found == {"suggested": 20, "model": "a/b", "model_accuracy": 39 / 40, "baseline": 21 / 40, "compared": 40}
    assert set(load_study(run).labels["source"]) == {"person"}
    assert "20 model-labelled items now count" in command("labels", "accept", run)
    command("analyze", run, "--resamples", 100)
    report = (run / "report/index.html").read_text()
    assert "33.3% were model-labelled" in report
    assert "(a/b) agreed with a person on 97.5% of 40 items" in report
    command("labels", "withdraw", run, "a/b")
    assert len(load_study(run).labels) == 40
