"""A study's measures that have one number a page, and each puppet's mean of them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.frames import Floats, Ints, numbers, truths, with_arms
from analysis.inference.declared import SCORES
from analysis.labelling.estimate import PageEstimates, estimate_pages
from analysis.labelling.sample import Sample
from analysis.measures.adjust import cells_of
from analysis.measures.label_error import LabelError, point
from analysis.measures.measured import Measured
from analysis.measures.nodes import at_equal_length, node_measures
from analysis.measures.scores import top_items
from analysis.study import Study

OF_NODES = ("views", "entropy")
NEARLY_WHOLE = 0.98
"""An imported table in which every puppet has this share of the pages is compared by its plain means, which anyone
can check against the table. With more missing, the means are adjusted as those of any run."""


@dataclass(frozen=True)
class Measures:
    """Each is worked out when it is first asked for."""

    study: Study
    _estimates: dict[str | None, PageEstimates] = field(default_factory=dict)

    @cached_property
    def items(self) -> pd.DataFrame:
        return top_items(self.study)

    @cached_property
    def cut(self) -> Study:
        return at_equal_length(self.study)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        return node_measures(self.cut)

    @property
    def sample(self) -> Sample | None:
        """The labels as a sample; None if no scored item has one."""
        return self._estimate(None).sample if self.scored else None

    @cached_property
    def scored(self) -> list[str]:
        """The observations that show a labelled item."""
        labelled = self._page_of_item[self.items["label"].notna().to_numpy()]
        seen = set(self.study.pages["observation"].iloc[np.unique(labelled)].unique())
        return [observation for observation in SCORES if observation in seen]

    @cached_property
    def names(self) -> list[str]:
        """The measures that some page has."""
        return [*self.scored, *(name for name in OF_NODES if self.nodes[name].notna().any())]

    def of(self, name: str, label: str | None = None) -> Measured:
        """With `label`, that class's share of each page's items."""
        pages = self.study.pages
        if name in OF_NODES:
            values = numbers(self.nodes.set_index("page")[name].reindex(self._pages))
            return Measured(values, *self._layout)
        values = np.full(len(pages), np.nan)
        if name not in self.scored:
            return Measured(values, *self._layout)
        size = None if label is None else np.bincount(self._page_of_item, minlength=len(pages)).astype(float)
        error = None
        if size is not None and self._estimate(None).sample.labelled.all():
            hits = np.bincount(self._page_of_item, truths(self.items["label"] == label), len(pages))
            np.divide(hits, size, out=values, where=size > 0)
        else:
            found = self._estimate(label)
            row = self._pages.get_indexer(found.values.index)
            values[row] = numbers(found.values)
            if found.noise.nnz or found.open.nnz:
                places = sparse.csr_array((np.ones(len(row)), (row, np.arange(len(row)))), (len(pages), len(row)))
                error = LabelError(found.noise, found.open, found.df).combined(places)
        values[~truths(pages["observation"] == name)] = np.nan
        return Measured(values, *self._layout, size, error)

    def _estimate(self, label: str | None) -> PageEstimates:
        if label not in self._estimates:
            sample = next((found.sample for found in self._estimates.values()), None)
            self._estimates[label] = estimate_pages(self.study, self.items, label, sample)
        return self._estimates[label]

    @cached_property
    def _pages(self) -> pd.Index:
        return self.study.pages[["page"]].set_index("page").index

    @cached_property
    def _page_of_item(self) -> Ints:
        page, names = pd.factorize(self.items["page"])
        return self._pages.get_indexer(names)[page]

    @cached_property
    def _layout(self) -> tuple[Ints, Ints, Floats]:
        pages, puppets = self.study.pages, self.study.puppets
        puppet = pd.Index(puppets["puppet"]).get_indexer(pd.Index(pages["puppet"]))
        cell = cells_of(pages[["step"]].assign(block=puppets["block"].array[puppet]))
        if self.study.imported and np.bincount(puppet).min() >= NEARLY_WHOLE * (cell.max() + 1):
            cell = np.zeros_like(cell)
        # Only a study with a baseline needs days as numbers; an imported one may name them in any way.
        return puppet, cell, numbers(pd.to_numeric(pages["day"], errors="coerce"))


def measure_puppets(measures: Measures) -> pd.DataFrame:
    """measure, puppet, value (the mean after any baseline), adjusted (for pages that it lacks) and pages, with the
    puppet's arm and levels. The means are NaN where labels give only bounds."""
    study, rows = measures.study, []
    names = study.puppets["puppet"].tolist()
    for name in measures.names:
        measured = measures.of(name)
        keep = measured.after(study.baseline_days)
        means = measured.means(keep, measured.puppet, len(names))
        counts = np.bincount(measured.puppet[keep], minlength=len(names))
        biases = abs(means.error.open).sum(axis=1) if means.error else np.zeros(len(names))
        rows += [
            (name, names[n], point(means.plain[n], biases[n]), point(means.values[n], biases[n]), counts[n])
            for n in np.flatnonzero(counts)
        ]
    return with_arms(study, pd.DataFrame(rows, columns=["measure", "puppet", "value", "adjusted", "pages"]))
