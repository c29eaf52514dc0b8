import pytest

from support.fixtures import no_settling
from support.landings import approve_a, approve_untracked_a, prepared

__all__ = ["no_settling"]


@pytest.fixture
def approved(tmp_path):
    """A project in which the lane of `a` waits to land."""
    return prepared(tmp_path, approve_a)


@pytest.fixture
def approved_untracked(tmp_path):
    """The same, with a log that git does not have."""
    return prepared(tmp_path, approve_untracked_a)
