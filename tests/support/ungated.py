"""For the conftest.py of a folder whose tests are not about checks, which are much of the cost of a landing."""

from functools import partial

import pytest


@pytest.fixture
def project(project):
    """It has no test command, unless a test gives `checks`."""
    project.configure = partial(project.configure, checks={})
    return project
