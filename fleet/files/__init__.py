"""Reading users' files, and writing ours whole."""
