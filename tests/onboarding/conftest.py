import pytest

from support.doctoring import CHECKS
from support.project import start


@pytest.fixture
def ready(project):
    """A project whose tests pass, and fail once its source is broken."""
    project.write("src/price.sh", "PRICE=1\n")
    project.write("tests/run.sh", ". src/price.sh\n")
    start(project, checks=CHECKS)
    return project
