"""The papers' own methods, which the report shows beside its findings."""
