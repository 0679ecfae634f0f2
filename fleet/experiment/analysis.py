"""The `[analysis]` table of an experiment."""

from typing import Literal

from fleet.experiment.section import Section


class Analysis(Section):
    adverts: Literal["organic", "as_shown"] = "organic"
    """Score the organic results, or the page as shown."""
    tests: tuple[str, ...] = ()
    """The tests that Holm's correction covers, as "measure:factor"; all that the design has unless set."""
    vectors: str = "en_core_web_md"
    """The spaCy model, by name or folder, that gives document vectors."""
