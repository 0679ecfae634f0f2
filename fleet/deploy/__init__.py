"""The user's side of a run: starting it, looking at it, stopping it, and carrying it to another machine."""
