"""A run as the tables that the analysis takes."""

import json
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.labelling.design import MINIMUM
from analysis.labelling.weights import sizes_of
from analysis.study import Study
from fleet.enrichment.details import read_details
from fleet.integrity.truth import read_truth
from fleet.integrity.verify import verify
from fleet.labels.book import Book
from fleet.labels.quality import label_quality
from fleet.page import Outcome
from fleet.results.treatments import Treatment, treatments
from fleet.store.journal import Journal
from fleet.store.manifest import Manifest
from fleet.store.run import Run

IN_STEP_S = 1.0
"""A key request counts as in step when it left within this of its step's median."""

_PAGES = """
    SELECT step || '/' || puppet AS page, step, puppet, observation, outcome, reason, flags, day,
        json_extract(steps.facts, '$.query') AS query, json_extract(steps.facts, '$.stance') AS stance,
        json_extract(steps.facts, '$.sort') AS sort, json_extract(steps.facts, '$.moment') AS moment,
        json_extract(steps.facts, '$.depth') AS depth, json_extract(results.facts, '$.video') AS video,
        (SELECT min(sent_at) FROM requests r WHERE r.step = id AND r.puppet = tasks.puppet) AS sent_at, capture
    FROM steps JOIN tasks ON step = id JOIN results USING (step, puppet) WHERE observation NOT NULL ORDER BY seq, puppet
"""
_NUMBERS = ("rating", "rating_count", "price", "views")
_FIELDS = (*_NUMBERS, "channel", "channel_id", "views_exact")
_ITEMS = """
    SELECT step || '/' || puppet AS page, component, heading, position, rank, item, title, sponsored, kind, fields
    FROM steps CROSS JOIN tasks ON tasks.step = id CROSS JOIN items USING (step, puppet)
    WHERE observation NOT NULL AND seq >= {} AND seq < {} ORDER BY seq, puppet, component, position
"""
_STEPS_AT_ONCE = 100


def load_study(folder: Path | str, verified: bool = False) -> Study:
    """`verified` adds the run's verification to its methods, for which every capture is read."""
    with Run(folder) as run:
        manifest, experiment, journal = run.manifest, run.experiment, run.journal
        with journal.snapshot():
            pages, items = journal.frame(_PAGES), _items(journal)
            events = journal.frame("SELECT * FROM events ORDER BY rowid")
            site, origin = manifest.site(), manifest.imported
            applied = pd.DataFrame(treatments(run, site) if site else [], columns=Treatment._fields)
        pages = pages.astype({"stance": "Int64", "depth": "Int64", "sent_at": float})
        pages["usable"] = pages["outcome"].isin([outcome.value for outcome in Outcome if outcome.usable])
        pages["in_step"] = (pages["sent_at"] - pages.groupby("step")["sent_at"].transform("median")).abs() <= IN_STEP_S
        if origin:
            pages["in_step"] = pd.Series(pd.NA, index=pages.index, dtype="boolean")
        truth = read_truth(run, items["item"].unique()) if manifest.simulated else {}
        book = Book(run)
        tally = book.tally()
        labels = [(item, *entry) for item, entry in tally.counted(truth.get("labels", {})).items()]
        if book.missing:
            events.loc[len(events)] = [time.time(), "labels_missing", None, None, book.missing]
        details = [asdict(detail) for detail in read_details(run.folder / "details.jsonl").values()]
        declared, later = _tests(manifest)
        study = Study(
            name=experiment.name,
            title=experiment.title or experiment.name,
            protocol="search" if experiment.search else "tree",
            simulated=manifest.simulated,
            finished=run.finished,
            seed=experiment.seed,
            top=experiment.search.top if experiment.search else experiment.tree.width if experiment.tree else 0,
            factors=_factors(manifest),
            codebook={each.code: (each.meaning, each.score) for each in experiment.codebook},
            puppets=_puppets(run),
            pages=pages,
            items=items,
            labels=pd.DataFrame(labels, columns=["item", "label", "source"]),
            details=pd.DataFrame(details, columns=["item", "title", "description", "views", "channel_id"]),
            treatments=applied,
            events=events,
            adverts=experiment.analysis.adverts,
            declared_tests=declared,
            later_tests=later,
            baseline_days=experiment.search.baseline_days if experiment.search else 0,
            imported=origin is not None,
            unit=origin.unit if origin else "puppet",
            model_labels=tally.by_model(),
            vectors=experiment.analysis.vectors,
            methods=_methods(run)
            | {"planted": truth.get("planted", []), "label_quality": label_quality(tally, book.items)}
            | ({"verification": verify(run)} if verified and not origin else {}),
        )
    queues, by_people = book.queues.read(), tally.by_people().keys() & book.items
    if not queues and MINIMUM <= len(by_people) < len(book.items):
        queues = book.queues.implied(sizes_of(study), by_people)
    return replace(study, draws=tuple(queue.draw for queue in queues))


def _factors(manifest: Manifest) -> dict[str, tuple[str, ...]]:
    factors = manifest.imported.factors if manifest.imported else manifest.experiment.factors
    return {factor: tuple(levels) for factor, levels in factors.items()}


def _tests(manifest: Manifest) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Those that were declared at the start and, if an amendment changed them, those that are declared now."""
    now = tuple(manifest.experiment.analysis.model_dump()["tests"])
    earlier = [each.changes["analysis.tests"][0] for each in manifest.amendments if "analysis.tests" in each.changes]
    return (tuple(earlier[0] or ()), now) if earlier else (now, ())


def _items(journal: Journal) -> pd.DataFrame:
    """In parts, as a row takes several times the memory in Python's objects that it does in a frame."""
    starts = range(0, journal.value("SELECT coalesce(max(seq), 0) FROM steps") + 1, _STEPS_AT_ONCE)
    parts = [_typed(journal.frame(_ITEMS.format(start, start + _STEPS_AT_ONCE))) for start in starts]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True).infer_objects()


def _typed(items: pd.DataFrame) -> pd.DataFrame:
    # Puppets mostly see the same items, so each distinct JSON text is read once.
    which, texts = pd.factorize(items.pop("fields"))
    rows = [tuple(map(json.loads(text).get, _FIELDS)) for text in texts.tolist()]
    fields = pd.DataFrame(rows, columns=_FIELDS)
    for column in _NUMBERS:
        fields[column] = pd.to_numeric(fields[column], errors="coerce").astype(float)
    fields = fields.astype({"views_exact": "boolean"}).iloc[which].reset_index(drop=True)
    return items.astype({"rank": "Int64", "sponsored": bool}).join(fields)


def _puppets(run: Run) -> pd.DataFrame:
    origin = run.manifest.imported
    return pd.DataFrame(
        {"puppet": p.name, "arm": p.arm, "block": p.block, "replicate": p.replicate, "wave": p.wave}
        | {factor: p.levels.get(factor) for factor in _factors(run.manifest)}
        | ({origin.unit: origin.units[p.name]} if origin else {})
        for p in run.manifest.puppets
    )


def _methods(run: Run) -> dict[str, Any]:
    manifest, journal = run.manifest, run.journal
    sent = "SELECT action, count(*) FROM requests JOIN tasks USING (step, puppet) GROUP BY 1"
    addresses = """
        SELECT day, puppet, json_extract(results.facts, '$.address') AS address
        FROM steps JOIN tasks ON step = id JOIN results USING (step, puppet) WHERE action = 'public_address'
    """
    return {
        "run": manifest.id,
        "site": run.experiment.site_name,
        "contact": run.experiment.contact,
        # Where secrets are kept and whom alerts go to is no part of the method.
        "experiment": json.loads(run.experiment.model_dump_json(exclude={"files", "alerts"})),
        "experiment_sha256": manifest.experiment_sha256,
        "started": journal.value("SELECT min(began_at) FROM attempts"),
        "ended": None if manifest.imported else journal.note("collected"),
        "imported": manifest.imported and manifest.imported.model_dump(include={"file", "sha256", "unit"}),
        "speedup": manifest.speedup,
        "versions": manifest.versions,
        "pins": manifest.pins,
        "machines": journal.notes.of_all_waves("nodes"),
        "clocks": journal.notes.of_all_waves("clocks"),
        "footprint": {row[0]: row[1] for row in journal.rows(sent)}
        | {"requests": journal.value("SELECT coalesce(sum(requests), 0) FROM captures")},
        "addresses": [dict(row) for row in journal.rows(addresses)],
    }
