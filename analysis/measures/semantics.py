"""Document vectors of pages, from their items' titles and descriptions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.frames import Floats

if TYPE_CHECKING:
    from spacy.language import Language


class NoVectors(Exception):
    """The model is not there, or has no word vectors."""


def load_model(model: str | Path) -> "Language":
    import spacy

    try:
        language = spacy.load(model, exclude=["parser", "ner", "senter"])
    except OSError as error:
        raise NoVectors(f"the spaCy model {Path(model).name} is not installed") from error
    if not language.vocab.vectors.size:
        raise NoVectors(f"the spaCy model {Path(model).name} has no word vectors")
    return language


def lemmas(language: "Language", texts: Sequence[str]) -> list[list[str]]:
    """Each text's lemmas, without stop words, punctuation, URLs and tokens found in over half of the texts."""
    tokens = [
        [
            (token.lower_, (token.lemma_ or token.text).lower())
            for token in document
            if not (token.is_stop or token.is_punct or token.is_space or token.like_url)
        ]
        for document in language.pipe(texts, batch_size=32)
    ]
    found_in = Counter(word for text in tokens for word in {word for word, _ in text})
    return [[lemma for word, lemma in text if found_in[word] <= len(texts) / 2] for text in tokens]


def page_vectors(items: pd.DataFrame, details: pd.DataFrame, model: str | Path) -> dict[str, Floats]:
    """By page, the mean word vector of the titles and descriptions of its items, where there is one."""
    if items.empty:
        return {}
    language = load_model(model)
    item, names = pd.factorize(items["item"], sort=True)
    details = details.drop_duplicates("item").set_index("item").reindex(names)
    titles = details["title"].astype("string").fillna(items["title"].astype("string").groupby(items["item"]).first())
    texts = titles.fillna("") + "\n" + details["description"].astype("string").fillna("")
    sums, counts = np.zeros((len(names), language.vocab.vectors_length)), np.zeros(len(names))
    for index, words in enumerate(lemmas(language, texts.tolist())):
        vectors = [language.vocab.get_vector(word) for word in words if language.vocab.has_vector(word)]
        sums[index], counts[index] = np.array(vectors, dtype=float).sum(axis=0), len(vectors)
    row, pages = pd.factorize(items["page"])
    shown = sparse.csr_array((np.ones(len(items)), (row, item)))
    return {
        page: total / count for page, total, count in zip(pages, shown @ sums, shown @ counts, strict=True) if count
    }
