from tests.fleet.export.traffic.conftest import scribe

__all__ = ["scribe"]
