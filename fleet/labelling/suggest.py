"""Suggested labels: a sentence encoder's vectors, and a logistic regression trained on people's labels."""

import importlib.util
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fleet.errors import UserError

MIN_LABELS = 30
FOLDS = 5
MAX_TOKENS = 128
BATCH = 32
_PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub", "sklearn")

Vectors = NDArray[np.float32]


def suggestions(
    texts: Mapping[str, str], labels: Mapping[str, str], encode: Callable[[Sequence[str]], Vectors], seed: int
) -> dict[str, str]:
    """A label for each item with a text.

    That of an item which people have labelled comes from a classifier that never saw it, nor any item with the
    same text, so that the two can be compared.
    """
    known = [item for item in texts if item in labels]
    distinct = sorted({texts[item] for item in known})
    if len(distinct) < MIN_LABELS or len({labels[item] for item in known}) < 2:
        raise UserError(
            f"a model needs people's labels of {MIN_LABELS} items with titles of their own, in two classes or more; "
            f"the run has {len(distinct)}, in {len({labels[item] for item in known})}"
        )
    vectors = dict(zip(texts, encode(list(texts.values())), strict=True))
    fold = dict(zip(distinct, np.random.default_rng(seed).permutation(len(distinct)) % FOLDS, strict=True))
    splits = [(known, [item for item in texts if item not in labels])]
    for turn in range(FOLDS):
        splits.append(([i for i in known if fold[texts[i]] != turn], [i for i in known if fold[texts[i]] == turn]))
    found: dict[str, str] = {}
    for training, asked in splits:
        if asked:
            given, wanted = (np.array([vectors[item] for item in part]) for part in (training, asked))
            found.update(zip(asked, _classify(given, [labels[item] for item in training], wanted), strict=True))
    return found


def _classify(training: Vectors, labels: Sequence[str], asked: Vectors) -> list[str]:
    from sklearn.linear_model import LogisticRegression

    if len(set(labels)) == 1:
        return [labels[0]] * len(asked)
    # Vectors of length 1 have small parts, which the default penalty would flatten.
    return [str(label) for label in LogisticRegression(C=10, max_iter=1000).fit(training, labels).predict(asked)]


def check_installed() -> None:
    if missing := [name for name in _PACKAGES if importlib.util.find_spec(name) is None]:
        raise UserError(
            f"suggestions need {', '.join(missing)}. In audit-fleet's folder, run: pip install '.[suggest]'"
        )


def encode(model: str, texts: Sequence[str]) -> Vectors:
    """The mean of each text's token vectors, scaled to length 1. `model` is a folder, or a name on the hub."""
    import onnxruntime
    from tokenizers import Padding, Tokenizer, Truncation

    words, weights = _model_file(model, "tokenizer.json"), _model_file(model, "onnx/model.onnx", "model.onnx")
    try:
        described = Tokenizer.from_file(words)
        described.truncation, described.padding = Truncation(MAX_TOKENS), Padding()
        tokenizer = described.compile()
        session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a narrower class for a file that it cannot read.
        raise UserError(f"{model}: is not a sentence encoder in ONNX form: {error}") from error
    order = np.argsort([len(text) for text in texts], kind="stable")  # Texts of one length need little padding.
    parts = []
    for start in range(0, len(texts), BATCH):
        batch = tokenizer.encode_batch([texts[index] for index in order[start : start + BATCH]])
        ids = np.array([each.ids for each in batch], dtype=np.int64)
        mask = np.array([each.attention_mask for each in batch], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        wanted = {entry.name for entry in session.get_inputs()}
        tokens = session.run(None, {name: inputs[name] for name in wanted})[0] if wanted <= set(inputs) else None
        if tokens is None or tokens.shape[:-1] != ids.shape:
            raise UserError(f"{model}: is not a sentence encoder: it does not turn tokens into a vector each")
        parts.append((tokens * mask[..., None]).sum(axis=1))
    vectors = np.concatenate(parts)[np.argsort(order)]
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)


def _model_file(model: str, *names: str) -> str:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    if Path(model).is_dir():
        if found := [path for name in names if (path := Path(model, name)).is_file()]:
            return str(found[0])
        raise UserError(f"{model}: has no {' or '.join(names)}")
    try:
        return str(hf_hub_download(model, names[0]))
    except (OSError, ValueError, EntryNotFoundError, HfHubHTTPError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"{model}: is no folder, and the hub did not give its {names[0]}: {cause}") from error
