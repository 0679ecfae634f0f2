from tests.fleet.supervisor.conftest import dns, make_world

__all__ = ["dns", "make_world"]
