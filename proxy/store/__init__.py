"""All that the sidecar stores, in a SQLite file of its own. No other part of it holds SQL."""
