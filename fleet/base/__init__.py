"""The types that every layer shares: a puppet's settings, and its task."""
