import pytest


@pytest.fixture(autouse=True)
def no_settling(set_waits):
    """No test here has a run act on a log that is still being written."""
    set_waits(settle=0)
