"""The measures of a node: popularity and channel entropy of its recommendations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.frames import numbers, usable_items, with_arms
from analysis.study import Study


def recommendations(study: Study) -> pd.DataFrame:
    """The first `top` ranked items of each usable node."""
    items = usable_items(study, "node")
    return items[numbers(items["rank"]) <= study.top]


def at_equal_length(study: Study) -> Study:
    """The study with every node cut to one length, since a longer list has more channels, and other views.

    That is the length which nine in ten nodes of each arm reach, and half of those of each step. The few that are
    shorter are left without items, so that one stub does not cut all the others.
    """
    lengths = recommendations(study).groupby("page").size()
    if lengths.nunique() < 2:
        return study
    nodes = with_arms(study, study.pages[["page", "step", "puppet"]].join(lengths.rename("length"), "page", "inner"))
    length = min(
        nodes.groupby("arm")["length"].quantile(0.1, interpolation="nearest").min(),
        nodes.groupby("step")["length"].quantile(0.5, interpolation="higher").min(),
    )
    return replace(
        study, top=int(length), items=study.items[~study.items["page"].isin(lengths.index[lengths < length])]
    )


def node_measures(study: Study) -> pd.DataFrame:
    """Every node with its puppet's arm and factors, its mean views and its entropy; NaN where unknown."""
    items, details = recommendations(study), study.details.drop_duplicates("item").set_index("item")
    exact = numbers(items["item"].map(details["views"]))
    views = pd.Series(np.where(np.isnan(exact), numbers(items["views"]), exact), index=items.index)
    counts = items.groupby([items["page"], _channels(items, details)]).size()
    shares = counts / counts.groupby(level=0).transform("sum")
    entropy = (shares * np.log2(1 / shares)).groupby(level=0).sum()
    nodes = with_arms(study, study.pages[study.pages["observation"] == "node"])
    return nodes.assign(
        views=numbers(nodes["page"].map(views.groupby(items["page"]).mean())),
        entropy=numbers(nodes["page"].map(entropy)),
    )


def _channels(items: pd.DataFrame, details: pd.DataFrame) -> pd.Series:
    """Each item's channel: its id from wherever the run has one, else its name; null if there is neither."""
    item, name, own = (_text(items[column]) for column in ("item", "channel", "channel_id"))
    ids = _text(item.map(details["channel_id"])).fillna(own).fillna(own.groupby(item).transform("first"))
    name = name.fillna(name.groupby(item).transform("first"))
    by_name = ids.groupby(name)
    sole_id = by_name.transform("first").where(numbers(by_name.transform("nunique")) == 1)
    return ids.fillna(sole_id).fillna("named " + name)


def _text(column: pd.Series) -> pd.Series:
    text = column.astype("string")
    return text.where(text.fillna("") != "")
