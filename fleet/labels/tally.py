"""What the acts add up to: who says what of each item, and which label counts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fleet.labels.store import Act


class Vote(NamedTuple):
    label: str
    act: Act


def same_person(author: str) -> str:
    """Kim and kim are one person."""
    return " ".join(author.split()).casefold()


class Tally:
    """`standing` are the acts that nobody has undone. `votes` has each author's latest label of each item."""

    def __init__(self, acts: Sequence[Act]) -> None:
        undone = {name for act in acts if act.kind == "undone" for name in act.acts}
        self.standing = [act for act in acts if act.kind != "undone" and act.id not in undone]
        self.accepted = {name for act in self.standing if act.kind == "accepted" for name in act.acts}
        self.settled: dict[str, Vote] = {}
        self.suggested: dict[str, Vote] = {}
        votes: defaultdict[str, dict[str, Vote]] = defaultdict(dict)
        for act in self.standing:
            author = same_person(act.author)
            for item, label in act.labels.items():
                if act.kind in ("person", "imported"):
                    votes[item][author] = Vote(label, act)
                else:
                    (self.settled if act.kind == "settled" else self.suggested)[item] = Vote(label, act)
        self.votes = dict(votes)
        self.disputed = {
            item
            for item, given in votes.items()
            if len(given) > 1 and item not in self.settled and len({vote.label for vote in given.values()}) > 1
        }

    def by_people(self) -> dict[str, tuple[str, str]]:
        """The label and source of each item on which people agree, or which they have settled."""
        found = {}
        for item, given in self.votes.items():
            if item not in self.disputed:
                here = any(vote.act.kind == "person" for vote in given.values())
                found[item] = (next(iter(given.values())).label, "person" if here else "imported")
        return found | {item: (vote.label, "person") for item, vote in self.settled.items()}

    def by_model(self) -> dict[str, str]:
        """The accepted suggestions, also for items that people labelled."""
        return {item: vote.label for item, vote in self.suggested.items() if vote.act.id in self.accepted}

    def counted(self, planted: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """People's labels, then accepted suggestions, then what a stand-in planted. A disputed item has none."""
        found = {item: (label, "planted") for item, label in planted.items()}
        found |= {item: (label, "model") for item, label in self.by_model().items()}
        return {item: entry for item, entry in found.items() if item not in self.disputed} | self.by_people()
