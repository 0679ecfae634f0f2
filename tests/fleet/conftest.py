import pytest

from fleet.engines import daemon


@pytest.fixture(scope="session")
def docker_api():
    try:
        return daemon.connect()
    except OSError as error:
        pytest.skip(str(error))
