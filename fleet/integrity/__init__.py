"""Whether a run can be trusted, and rebuilding it from its captures."""
