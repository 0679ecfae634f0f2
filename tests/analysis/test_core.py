import re
from pathlib import Path

import analysis

CORE = ("study.py", "frames.py", "results.py", "measures/*.py", "inference/*.py", "labelling/*.py")
OF_ONE_DESIGN = re.compile(r"""\b(trees?|nodes?|serp|papers)\b|["'](search|home)["']|search audit""", re.IGNORECASE)


def test_the_core_knows_neither_founding_design():
    files = [path for pattern in CORE for path in Path(analysis.__file__).parent.glob(pattern)]
    assert len(files) > len(CORE)
    assert {path.name: found[0] for path in files if (found := OF_ONE_DESIGN.search(path.read_text()))} == {}
