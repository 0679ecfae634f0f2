"""A study as files and back, so that others can make its report again: Parquet for tables, JSON for the rest."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_type_hints

import pandas as pd
from pydantic import TypeAdapter

from analysis.study import Study

_TYPES = get_type_hints(Study)
TABLES = [field.name for field in fields(Study) if _TYPES[field.name] is pd.DataFrame]


def write_study(study: Study, folder: Path) -> None:
    folder.mkdir(parents=True)
    about = {field.name: getattr(study, field.name) for field in fields(Study) if field.name not in TABLES}
    columns = {name: _write_table(getattr(study, name), folder / f"{name}.parquet") for name in TABLES}
    (folder / "study.json").write_text(json.dumps({"study": about, "columns": columns}, indent=1, default=_plain))


def read_study(folder: Path) -> Study:
    written = json.loads((folder / "study.json").read_bytes())
    about: dict[str, Any] = {
        name: TypeAdapter(_TYPES[name]).validate_python(value) for name, value in written["study"].items()
    }
    about |= {name: _read_table(folder / f"{name}.parquet", written["columns"][name]) for name in TABLES}
    return Study(**about)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    return sorted(value) if isinstance(value, set | frozenset) else None if value is pd.NA else value.item()


def _write_table(frame: pd.DataFrame, path: Path) -> dict[str, str]:
    """A Parquet column has one type, so one that may mix several is written as JSON. Gives each such column's form."""
    loose = [str(name) for name in frame if frame[name].dtype == object]
    forms = {name: "text" if pd.api.types.infer_dtype(frame[name]) in ("string", "empty") else "json" for name in loose}
    mixed = {n: [json.dumps(cell, default=_plain) for cell in frame[n]] for n, form in forms.items() if form == "json"}
    frame.assign(**mixed).to_parquet(path, index=False, compression="zstd")
    return forms


def _read_table(path: Path, forms: Mapping[str, str]) -> pd.DataFrame:
    frame = pd.read_parquet(path)
    for name, form in forms.items():
        cells = frame[name].astype(object).where(frame[name].notna(), None).tolist()
        frame[name] = pd.Series(list(map(json.loads, cells)) if form == "json" else cells, dtype=object)
    return frame
