"""A run's raw traffic: found, shown and exported."""
