"""Items' details, fetched after a study and never by one of its puppets."""
