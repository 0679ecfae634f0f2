"""Moved to analysis.papers.bootstrap."""

from analysis.papers.bootstrap import *  # noqa: F403
