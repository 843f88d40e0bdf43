import pytest

from cabaz.runtime import Runtime
from cabaz.runtime.testing import FakeClock


@pytest.fixture
def target(tmp_path, database_url):
    """Where the journal lives. No other fixture knows."""
    return database_url or tmp_path / "runs.db"


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def connect(target, clock):
    """Opens a runtime that shares only the database with the others, as a process would."""
    opened = []

    def connect(**options):
        opened.append(Runtime(target, **{"clock": clock, **options}))
        return opened[-1]

    yield connect
    for runtime in opened:
        runtime.close()


@pytest.fixture
def runtime(connect):
    return connect()
