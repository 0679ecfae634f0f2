import importlib.util
import sys
from pathlib import Path

# The simulated fleet is the supervisor tests' own, and test folders are not packages.
_spec = importlib.util.spec_from_file_location("paper_fleet", Path(__file__).parents[1] / "supervisor/conftest.py")
_paper = sys.modules["paper_fleet"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_paper)
make_world, dns = _paper.make_world, _paper.dns
