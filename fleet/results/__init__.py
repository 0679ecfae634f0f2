"""A run, or another tool's results, as the tables that the analysis takes."""
