"""Estimates, tests and power that rest on the design of a study."""
