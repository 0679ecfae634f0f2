"""Bringing labels into a run, writing them out, and taking them back."""

import getpass
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fleet.errors import UserError
from fleet.labels.run_labels import RunLabels
from fleet.labels.sources import read_source
from fleet.labels.store import Act
from fleet.labels.tally import Tally, Vote, same_person
from fleet.outside.pages import read_mapping

COLUMNS = ("item", "label", "labelled_by", "source", "labelled_at", "title", "url")


@dataclass(frozen=True, slots=True)
class Imported:
    """Counts of labels, but `items` and `seen`: how many items they are of, and how many of those the run has seen."""

    read: int
    added: int
    changed: int
    model: int
    items: int
    seen: int
    conflicts: tuple[str, ...]
    unmatched: tuple[str, ...]


def import_labels(run_labels: RunLabels, path: Path, maps: Iterable[str] = (), author: str | None = None) -> Imported:
    """All of the file or, on any error, none. A label that its author has already given is not added again."""
    source = read_source(path, run_labels.manifest, run_labels.items, read_mapping(maps, run_labels.codes), author)
    before, theirs = run_labels.tally(), Tally(source.acts)
    votes = list(_votes(theirs))
    if not votes:
        raise UserError(f"{path}: holds no labels")
    if path.is_dir():
        run_labels.store.add(source.acts)
    else:
        run_labels.store.add(news for act in source.acts if (news := _news(before, act)).labels)
    after, items = run_labels.tally(), {item for item, _ in votes}

    def placed(found: set[str]) -> list[tuple[str, str]]:
        ordered = sorted(found, key=lambda item: (source.rows.get(item, 0), item))
        return [(f"{path}, row {source.rows[item]}" if source.rows else str(path), item) for item in ordered]

    conflicts = [
        f"{place}: item {item} is "
        + ", ".join(f"{vote.label} for {vote.act.author}" for vote in after.votes[item].values())
        for place, item in placed(after.disputed & items)
    ]
    pairs = [(_held(before, item, vote.act), _held(after, item, vote.act)) for item, vote in votes]
    moved = [was for was, now in pairs if now and (was is None or was.label != now.label)]
    return Imported(
        read=len(votes),
        added=moved.count(None),
        changed=len(moved) - moved.count(None),
        model=len(theirs.suggested),
        items=len(items),
        seen=len(items & run_labels.items),
        conflicts=tuple(conflicts),
        unmatched=tuple(f"{place}: {item}" for place, item in placed(items - run_labels.items)),
    )


def _votes(tally: Tally) -> Iterator[tuple[str, Vote]]:
    yield from ((item, vote) for item, given in tally.votes.items() for vote in given.values())
    yield from tally.settled.items()
    yield from tally.suggested.items()


def _held(tally: Tally, item: str, act: Act) -> Vote | None:
    """The label that the act's would replace."""
    if act.kind in ("settled", "model"):
        return (tally.settled if act.kind == "settled" else tally.suggested).get(item)
    return tally.votes.get(item, {}).get(same_person(act.author))


def _news(tally: Tally, act: Act) -> Act:
    """The act without what the run already holds, or holds a later label for: an old export undoes no correction."""
    labels = {}
    for item, label in act.labels.items():
        held = _held(tally, item, act)
        if held is None or (held.label != label and held.act.time.replace(microsecond=0) <= act.time):
            labels[item] = label
    return act.model_copy(update={"labels": labels})


def export_rows(
    tally: Tally, order: Sequence[str], about: Mapping[str, tuple[str | None, str | None]]
) -> list[tuple[str | None, ...]]:
    """An empty row to fill in for each item in `order` that no person labelled, then a row for each author's label.

    `about` has items' titles and URLs.
    """
    blank: tuple[str | None, ...] = (None,) * 4
    rows = [(item, blank) for item in order if item not in tally.votes and item not in tally.settled]
    for item, (label, act) in _votes(tally):
        rows.append((item, (label, act.author, act.kind, act.time.isoformat(timespec="seconds"))))
    return [(item, *row, *about.get(item, (None, None))) for item, row in rows]


def withdraw(run_labels: RunLabels, author: str) -> int:
    """Undo all that one person, file or model has put in the run's store; gives the number of labels."""
    standing = [act for act in Tally(run_labels.store.read()).standing if act.labels]
    theirs = [act for act in standing if same_person(act.author) == same_person(author)]
    if not theirs:
        authors = ", ".join(sorted({act.author for act in standing})) or "nobody's"
        raise UserError(f"{run_labels.store.path}: has no labels by {author!r}; it has {authors}")
    run_labels.store.add([Act(kind="undone", author=getpass.getuser(), acts=tuple(act.id for act in theirs))])
    return len({item for act in theirs for item in act.labels})


def accept(run_labels: RunLabels) -> int:
    """Let the model's present labels count; gives the number of the run's items that get their label from it."""
    suggested = run_labels.tally().suggested
    if not suggested:
        raise UserError(f"{run_labels.store.path}: has no model's labels; `fleet labels suggest` makes them")
    acts = tuple(sorted({vote.act.id for vote in suggested.values()}))
    run_labels.store.add([Act(kind="accepted", author=getpass.getuser(), acts=acts)])
    return sum(
        source == "model" and item in run_labels.items for item, (_, source) in run_labels.tally().counted({}).items()
    )
