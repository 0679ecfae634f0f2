"""From run folders to a report folder."""

import json
import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd

from analysis.findings import findings
from analysis.report.build import build_report
from analysis.report.document import Report
from analysis.report.render import files
from analysis.report.run import Analysed
from analysis.study import Study
from fleet import toolchain
from fleet.errors import UserError
from fleet.export.tables import write_csv
from fleet.results import tables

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
    """Analyse the runs, and give the path of the report's index.html. A failure leaves the earlier report.

    With `final`, an unfinished run is taken to have stopped for good, and so is tested.
    """
    folders = [Path(folder).resolve() for folder in run_folders]
    if not folders:
        raise UserError("name at least one run folder")
    if not MIN_RESAMPLES <= resamples <= MAX_RESAMPLES:
        raise UserError(f"resamples must be from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}, not {resamples:,}")
    if seed is not None and seed < 0:
        raise UserError(f"the seed must be 0 or more, not {seed}")
    # A report of several runs must not take the place of the first run's own.
    out = Path(out) if out is not None else folders[0] / ("report" if len(folders) == 1 else "report-pooled")
    _check_destination(out)
    studies = [replace(tables.load_study(folder, verified=True), stopped=final) for folder in folders]
    _check_together(folders, studies)
    names = [folder.name for folder in folders]
    runs = []
    for index, (name, study) in enumerate(zip(names, studies, strict=True), 1):
        own_seed = study.seed if seed is None else seed
        found = findings(study, resamples, own_seed, _vectors(study))
        runs.append(Analysed(study, found, name if names.count(name) == 1 else f"{name} ({index})", own_seed))
    save(build_report(runs, resamples, runs[0].seed, {name: version(name) for name in _PACKAGES}), out)
    return out / "index.html"


def _vectors(study: Study) -> str | Path | None:
    if study.protocol != "tree" or study.items.empty:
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
        (draft / "summary.json").write_text(json.dumps(_plain(report.summary), indent=1, allow_nan=False))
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


def _plain(value: Any) -> Any:
    """The value as strict JSON, which has no NaN."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
