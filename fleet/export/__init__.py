"""What leaves a run folder: tables, the report, raw traffic and a shareable bundle."""
