"""`make test-tools`: tests with the real programs of other languages. Only those named here are put on the PATH."""

import os
import shutil

import pytest

PROGRAMS = {name: shutil.which(name) for name in ("node", "npm", "go")}  # now: a test's PATH is built from nothing


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for name, path in PROGRAMS.items():
        assert path, f"these tests need `{name}`"
        (folder / name).symlink_to(path)
    return folder


@pytest.fixture(autouse=True)
def with_tools(environment, tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tools}")
    monkeypatch.setenv("GOCACHE", str(tools / "go-cache"))
    monkeypatch.setenv("CGO_ENABLED", "0")
    monkeypatch.setenv("npm_config_update_notifier", "false")
