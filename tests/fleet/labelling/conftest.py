from tests.fleet.labels.conftest import command, own_state, run

__all__ = ["command", "own_state", "run"]
