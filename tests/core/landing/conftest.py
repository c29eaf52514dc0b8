import pytest

from support.landings import approve_a, approve_untracked_a, prepared


@pytest.fixture(autouse=True)
def no_settling(set_waits):
    """No test here has a run act on a log that is still being written."""
    set_waits(settle=0)


@pytest.fixture
def approved(tmp_path):
    """A project in which the lane of `a` waits to land."""
    return prepared(tmp_path, approve_a)


@pytest.fixture
def approved_untracked(tmp_path):
    """The same, with a log that git does not have."""
    return prepared(tmp_path, approve_untracked_a)
