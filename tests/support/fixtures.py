"""Fixtures that a test file, or the conftest.py of a folder, takes on by importing them."""

from functools import partial

import pytest


@pytest.fixture
def project(project):
    """It has no test command, unless a test gives `checks`. Checks are much of the cost of a landing."""
    project.configure = partial(project.configure, checks={})
    return project


@pytest.fixture(autouse=True)
def no_settling(set_waits):
    """For tests in which no run acts on a log that is still being written."""
    set_waits(settle=0)
