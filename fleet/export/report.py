"""From run folders to a report folder."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from analysis.findings import findings
from analysis.report.build import build_report
from analysis.report.document import Report
from analysis.report.render import files, summary_json
from analysis.report.run import Analysed
from analysis.study import Study
from fleet import toolchain
from fleet.errors import UserError
from fleet.export.procedure import Procedure
from fleet.export.tables import write_csv
from fleet.plan.timeline import timeline
from fleet.results import tables
from fleet.sites import find_site
from fleet.store.captures import read_warc, unpack
from fleet.store.run import Run

MIN_RESAMPLES, MAX_RESAMPLES = 100, 10_000_000
_PARTS = ("figures", "tables", "pages", "summary.json", "index.html")
_LOCK, _WRITTEN = ".report.lock", ".report-files"
_PACKAGES = ("audit-fleet", "numpy", "scipy", "pandas", "spacy")


def write_report(
    run_folders: Sequence[Path | str],
    out: Path | str | None = None,
    resamples: int = 1_000_000,
    seed: int | None = None,
    final: bool = False,
) -> Path:
    """Analyse the runs, and give the path of the report's index.html. A failure leaves the earlier report."""
    folders = [Path(folder).resolve() for folder in run_folders]
    out = destination(folders, out)
    return publish(analyse(folders, resamples, seed, final), resamples, out)


def destination(folders: Sequence[Path], out: Path | str | None) -> Path:
    if not folders:
        raise UserError("name at least one run folder")
    # A report of several runs must not take the place of the first run's own.
    out = Path(out) if out is not None else folders[0] / ("report" if len(folders) == 1 else "report-pooled")
    _check_destination(out)
    return out


def analyse(
    folders: Sequence[Path], resamples: int, seed: int | None, final: bool, screenshots: bool | None = None
) -> list[Analysed]:
    """With `final`, an unfinished run is taken to have stopped for good, and so is tested.

    Unless `screenshots` says, they are shown where they cannot hold the name of a real account.
    """
    if not MIN_RESAMPLES <= resamples <= MAX_RESAMPLES:
        raise UserError(f"resamples must be from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}, not {resamples:,}")
    if seed is not None and seed < 0:
        raise UserError(f"the seed must be 0 or more, not {seed}")
    studies = [replace(tables.load_study(folder, verified=True), stopped=final) for folder in folders]
    _check_together(folders, studies)
    names, runs = [folder.name for folder in folders], []
    for index, (folder, study) in enumerate(zip(folders, studies, strict=True), 1):
        with Run(folder) as run:
            study = replace(study, methods={**study.methods, **_design(run)})
            private = not study.simulated and any(puppet.settings.signed_in for puppet in run.manifest.puppets)
        shown = not study.imported and (not private if screenshots is None else screenshots)
        name = folder.name if names.count(folder.name) == 1 else f"{folder.name} ({index})"
        own_seed = study.seed if seed is None else seed
        found = findings(study, resamples, own_seed, text_model(study))
        runs.append(Analysed(study, found, name, own_seed, partial(_screenshot, folder, study) if shown else None))
    return runs


def publish(runs: Sequence[Analysed], resamples: int, out: Path) -> Path:
    save(build_report(runs, resamples, runs[0].seed, {name: version(name) for name in _PACKAGES}), out)
    return out / "index.html"


def _design(run: Run) -> dict[str, Any]:
    """What only the fleet knows of the design, as plain data."""
    manifest = run.manifest
    if manifest.imported:
        return {}
    procedure = Procedure(run.experiment, find_site(run.experiment.site))
    spans = [asdict(span) for span in timeline(run.experiment, run.plan.puppets, run.plan.steps)]
    for doing in (doing for span in spans for doings in span["arms"].values() for doing in doings):
        doing["action"] = procedure.does(doing["action"])
    said = {"gist": procedure.gist(), "arms": procedure.arms(), "procedure": procedure.lines(), "timeline": spans}
    return said | {"design_sha256": manifest.design_sha256, "short": manifest.short}


def _screenshot(folder: Path, study: Study, page: str) -> bytes | None:
    puppet, capture = study.pages.loc[study.pages["page"] == page, ["puppet", "capture"]].to_numpy()[0]
    if not isinstance(capture, str) or capture in study.methods["verification"].get("harmed_captures", ()):
        return None
    record = unpack(read_warc(folder / capture)).get(puppet)
    return record.report.screenshot if record else None


def text_model(study: Study) -> str | Path | None:
    recorded = set(study.pages["observation"])
    if study.items.empty or not any(each.field == "text" and each.of in recorded for each in study.measures):
        return None
    try:
        return toolchain.spacy_model(study.vectors)
    except UserError:
        return None  # The other measures need no model, and the report says that this one is missing.


def _check_together(folders: Sequence[Path], studies: Sequence[Study]) -> None:
    seen: dict[object, Path] = {}
    for folder, study in zip(folders, studies, strict=True):
        if study.simulated != studies[0].simulated:
            raise UserError(f"{folder} and {folders[0]}: a rehearsal and a live run cannot share a report")
        identity = (study.methods["run"], study.methods.get("started")) if "run" in study.methods else folder
        if identity in seen:
            raise UserError(f"{folder} and {seen[identity]} are the same run, which would be counted twice")
        seen[identity] = folder


def _check_destination(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out}: is a file; the report needs a folder")
    ours = (out / _LOCK).exists() or all((out / name).exists() for name in ("index.html", "summary.json", "tables"))
    if not ours and (taken := [name for name in _PARTS if (out / name).exists()]):
        raise UserError(f"{out}: holds {', '.join(taken)}, which a report would replace; name another folder")


def save(report: Report, out: Path) -> None:
    """Every file is written before any of the earlier report's is touched. Other files in `out` stay."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as scratch:
        draft = Path(scratch)
        for name, content in files(report):
            (draft / name).parent.mkdir(exist_ok=True)
            if isinstance(content, pd.DataFrame):
                write_csv(content, draft / name)
            else:
                (draft / name).write_bytes(content)
        (draft / "summary.json").write_bytes(summary_json(report))
        written = {path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()}
        with filelock.FileLock(out / _LOCK):
            earlier = set((out / _WRITTEN).read_text().splitlines()) if (out / _WRITTEN).exists() else set()
            for path in [path for part in _PARTS for path in (out / part).glob("*")]:
                if path.relative_to(out).as_posix() in earlier - written:
                    path.unlink()
            (out / _WRITTEN).write_text("\n".join(sorted(written)))
            for name in sorted(written, key=lambda name: name == "index.html"):
                (out / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(out / name)
