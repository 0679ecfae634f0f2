"""The user's side of a run: keeping it to one fleet, and carrying it to another machine."""
