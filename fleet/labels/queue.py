"""RUN/label-queues: each order in which items were handed out, from which follows the chance that each had."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, PositiveFloat, ValidationError

from analysis.labelling.design import Draw, draw
from fleet.errors import UserError
from fleet.files.whole import write_whole

FOLDER = "label-queues"


class Queue(BaseModel):
    """`known` had labels when the queue's series began, and `sizes` has the other items."""

    format: Literal[1] = 1
    seed: str
    known: tuple[str, ...] = ()
    sizes: dict[str, PositiveFloat]

    @property
    def draw(self) -> Draw:
        return Draw(self.seed, self.sizes)

    def order(self, items: Collection[str]) -> list[str]:
        """Of `items`. One that has lost the label that it had when the series began comes first."""
        return [item for item in (*self.known, *self.draw.order()) if item in items]


@dataclass(frozen=True)
class Queues:
    """Those of the run in `folder`. `seed` is its experiment's."""

    folder: Path
    seed: int

    def read(self) -> list[Queue]:
        """Oldest first."""
        return [_parse(path) for path in sorted((self.folder / FOLDER).glob("[0-9]*.json"))]

    def next(self, sizes: Mapping[str, float], labelled: Collection[str]) -> Queue:
        """The series under way, with any new items. If most labels have come from elsewhere, a new one for the rest."""
        stored = self.read() or self.implied(sizes, labelled)
        if stored and _share_followed(stored[-1], labelled) >= 1 / 3:
            return _queue(stored[-1].seed, stored[-1].known, sizes)
        series = len({queue.seed for queue in stored}) + 1
        return _queue(f"{self.seed}/{series}", sorted(item for item in sizes if item in labelled), sizes)

    def hand_out(self, sizes: Mapping[str, float], labelled: Collection[str]) -> Queue:
        """It is on the disk before anyone sees it."""
        queue, stored = self.next(sizes, labelled), self.read()
        if queue not in stored[-1:]:
            data = queue.model_dump_json().encode()
            write_whole(
                self.folder / FOLDER / f"{len(stored) + 1:04}-{hashlib.sha256(data).hexdigest()[:8]}.json", data
            )
        return queue

    def implied(self, sizes: Mapping[str, float], labelled: Collection[str]) -> list[Queue]:
        """The first queue, if the labels plainly follow it: it may have been handed out by a copy of the run."""
        first = _queue(f"{self.seed}/1", (), sizes)
        return [first] if len(labelled) < len(sizes) / 2 and _share_followed(first, labelled) >= 0.95 else []


def _queue(seed: str, known: Sequence[str], sizes: Mapping[str, float]) -> Queue:
    return Queue(seed=seed, known=tuple(known), sizes=dict(draw(sizes, seed, set(known)).sizes))


def _share_followed(queue: Queue, labelled: Collection[str]) -> float:
    """Of the labels of a queue's items, the share that are at its beginning, with room for a few skipped ones."""
    done = [item in labelled for item in queue.draw.order()]
    return sum(done[: round(1.1 * sum(done))]) / sum(done) if any(done) else 1


def _parse(path: Path) -> Queue:
    try:
        return Queue.model_validate_json(path.read_bytes())
    except ValidationError as error:
        newer = error.errors()[0]["loc"] == ("format",)
        cause = "needs a newer audit-fleet" if newer else "damaged; restore it, or remove it and lose its sample"
        raise UserError(f"{path}: {cause}") from error
