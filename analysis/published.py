"""Moved to analysis.papers.marketplace."""

from analysis.papers.marketplace import *  # noqa: F403
