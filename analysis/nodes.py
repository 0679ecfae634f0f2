"""Moved to analysis.measures.nodes."""

from analysis.measures.nodes import *  # noqa: F403
