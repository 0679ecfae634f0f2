"""Labelling as a sample: the order in which items are labelled, and estimates that allow for it."""
