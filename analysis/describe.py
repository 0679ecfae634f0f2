"""Moved to analysis.measures.describe."""

from analysis.measures.describe import *  # noqa: F403
