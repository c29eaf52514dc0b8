import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from handoff_takeover.language import speak
from handoff_takeover.sandbox import kernel
from handoff_takeover.waits import waits
from support import forking
from support.project import Project, make_template
from support.steps import Steps

# All that a test may run. A contributor's own agent programs are not among them.
TOOLS = (
    "git sh bash env cat chmod cp echo false find grep head kill ln ls mkdir mv rm rmdir sed setsid sleep test touch"
)
TOOLS += " true basename dirname expr id ps sort ssh-keygen tail tr uname wc xargs"
GIT_CONFIG = "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n[core]\nfsync = none\n"
GIT_CONFIG += "[maintenance]\nauto = false\n"  # or each commit starts a second process
# Shorter than in handoff_takeover/waits.py. A test that needs other values uses the `set_waits` fixture.
WAITS = {"settle": 0.3, "tick": 0.1, "idle_tick": 0.1, "first_retry": 0.3, "first_rate_limit": 0.2, "glance": 0.3}


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since some tests only wait for a timeout."""
    return (yield) + 1


@pytest.fixture(scope="session")
def private_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for name in TOOLS.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    for name in ("handoff", "takeover", "handoff-hook"):
        (folder / name).symlink_to(Path(sysconfig.get_path("scripts"), name))
    for name in ("python", "python3"):
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def shared_environment(private_path):
    wanted = {
        "PATH": str(private_path),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "HANDOFF_WAITS": json.dumps(WAITS),
    }
    if kernel.obstacle():
        wanted[kernel.SWITCH] = "off"
    with forking.serving(wanted):
        yield wanted


@pytest.fixture(scope="session")
def project_template(tmp_path_factory, shared_environment):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    make_template(tmp_path_factory.mktemp("template"), shared_environment | {"HOME": str(home)})


@pytest.fixture(autouse=True)
def environment(tmp_path, shared_environment, project_template, monkeypatch):
    """An environment built from nothing, for this process and all that it starts."""
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GIT_CONFIG)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in (shared_environment | {"HOME": str(home), "TMPDIR": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    waits.cache_clear()
    speak("en")


@pytest.fixture
def set_waits(environment, monkeypatch):
    """`set_waits(settle=3)` changes a pause for the commands that this test starts afterwards."""

    def change(**seconds):
        monkeypatch.setenv("HANDOFF_WAITS", json.dumps(json.loads(os.environ["HANDOFF_WAITS"]) | seconds))
        waits.cache_clear()

    return change


@pytest.fixture
def confined(environment):
    """For a test of confinement itself."""
    if kernel.is_off():
        pytest.skip(f"this machine cannot confine: {kernel.obstacle()}")


@pytest.fixture
def unconfined(environment, monkeypatch):
    """For a test of what a builder does that we did not start, and so cannot confine."""
    monkeypatch.setenv(kernel.SWITCH, "off")


@pytest.fixture
def as_the_person(monkeypatch):
    """For a test in which a check or an agent stands in for the person, and so must be able to write the checkout."""
    monkeypatch.setattr(Project, "opened", (".", ".git", "../shop.worktrees/"))


@pytest.fixture
def project(tmp_path, environment):
    made = Project(tmp_path)
    yield made
    made.end_processes()


@pytest.fixture
def steps(project):
    with Steps(project) as made:
        yield made
