"""Moved to analysis.measures.scores."""

from analysis.measures.scores import *  # noqa: F403
