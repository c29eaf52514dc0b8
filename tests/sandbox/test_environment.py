"""A command in a worktree shares nothing with the user's checkout, their shell or another worktree."""

import os
import shlex
import subprocess
import venv
from pathlib import Path

import pytest

from handoff_takeover.config import Checks
from handoff_takeover.sandbox.environment import of_worktree


@pytest.fixture
def checkout(tmp_path):
    return tmp_path / "shop"


@pytest.fixture
def worktree(tmp_path):
    return tmp_path / "shop.worktrees/a"


@pytest.fixture
def variables(checkout, worktree, monkeypatch):
    """`variables(NAME=value)` is what a command in the worktree finds if the user's shell has set those."""

    def find(test="true", **in_the_shell):
        for name, value in in_the_shell.items():
            monkeypatch.setenv(name, str(value))
        return of_worktree(os.environ, checkout, Checks(test=test), worktree, "a", 20000, "")

    return find


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def joined(*entries):
    return os.pathsep.join(map(str, entries))


def test_no_cache_of_test_results_is_used_and_one_of_downloads_is(variables):
    found = variables(GOFLAGS="-tags=mine", UV_CACHE_DIR="/cache")

    assert (found["TURBO_FORCE"], found["GOFLAGS"], found["UV_CACHE_DIR"]) == ("true", "-tags=mine -count=1", "/cache")


def test_gradle_keeps_the_users_options_and_shares_no_daemon(variables, worktree):
    options = shlex.split(variables(GRADLE_OPTS="-Xmx1g -Dorg.gradle.daemon=true")["GRADLE_OPTS"])

    last_values = dict(option.split("=", 1) for option in options if "=" in option)
    assert options[0] == "-Xmx1g"
    assert last_values["-Dorg.gradle.daemon"] == "false"
    assert last_values["-Dorg.gradle.daemon.registry.base"] == f"{worktree}/.gradle/daemon"


def test_cargo_does_not_use_sccaches_server_but_any_other_wrapper(variables):
    assert "RUSTC_WRAPPER" not in variables()
    write(Path.home() / ".cargo/config.toml", '[build]\nrustc-wrapper = "/opt/bin/sccache"\n')

    assert variables()["RUSTC_WRAPPER"] == ""
    assert variables(RUSTC_WRAPPER="sccache")["RUSTC_WRAPPER"] == ""
    assert variables(RUSTC_WRAPPER="mine")["RUSTC_WRAPPER"] == "mine"


@pytest.mark.parametrize("kind", ["inside the checkout", "elsewhere", "conda"])
def test_nothing_of_the_active_environment_is_left(variables, checkout, tmp_path, kind):
    folder = checkout / ".venv" if kind == "inside the checkout" else tmp_path / "venv"
    active = {"CONDA_PREFIX": folder, "CONDA_DEFAULT_ENV": "shop"} if kind == "conda" else {"VIRTUAL_ENV": folder}
    path = os.environ["PATH"]

    found = variables(PATH=joined(folder / "bin", checkout / "node_modules/.bin", path), **active)

    assert found["PATH"] == path
    assert not active.keys() & found.keys()
    assert str(folder) not in str(found)


def test_no_other_variable_leads_into_the_active_environment(variables, tmp_path):
    folder = tmp_path / "venv"
    venv.create(folder, symlinks=True)

    found = variables(
        VIRTUAL_ENV=folder,
        PYTHONPATH=joined(folder / "lib/site-packages", "/opt/mine"),
        UV_PYTHON=folder / "bin/python",
        PIP_PYTHON="python3.12",
    )

    assert (found["PYTHONPATH"], found.get("UV_PYTHON"), found["PIP_PYTHON"]) == ("/opt/mine", None, "python3.12")


def test_a_variable_that_names_a_build_folder_outside_the_worktree_is_dropped(variables, tmp_path):
    found = variables(CARGO_TARGET_DIR=tmp_path / "target", UV_PROJECT_ENVIRONMENT=tmp_path / "venv")

    assert "CARGO_TARGET_DIR" not in found and "UV_PROJECT_ENVIRONMENT" not in found


@pytest.mark.parametrize("place", ["the home folder", "the project"])
def test_a_setting_that_names_a_build_folder_outside_the_worktree_is_overruled(variables, worktree, tmp_path, place):
    folder = Path.home() if place == "the home folder" else worktree
    write(folder / ".cargo/config.toml", f'[build]\ntarget-dir = "{tmp_path}/target"\n')

    assert variables()["CARGO_TARGET_DIR"] == f"{worktree}/target"


def test_a_build_folder_that_the_project_keeps_inside_is_left_alone(variables, worktree):
    write(worktree / ".cargo/config.toml", '[build]\ntarget-dir = "out"\n')

    assert "CARGO_TARGET_DIR" not in variables()


def test_pythonpath_is_not_set_where_nothing_leads_to_the_checkout(variables, checkout, worktree):
    for folder in checkout, worktree:
        write(folder / "pyproject.toml")
        write(folder / "src/shop.py")

    assert "PYTHONPATH" not in variables()


def imported_by(command, worktree, env):
    """The file that Python finds for `shop`. With -P, it does not look in its own folder first."""
    script = f"{command} -P -c 'import shop; print(shop.__file__, end=\"\")'"
    return subprocess.check_output(script, shell=True, cwd=worktree, env=env, text=True)


@pytest.mark.parametrize("way", ["on PATH", "named in the command"])
def test_an_editable_install_of_the_checkout_imports_the_worktree(variables, checkout, worktree, tmp_path, way):
    for folder in checkout, worktree:
        write(folder / "pyproject.toml")
        write(folder / "lib/shop.py")
    venv.create(tmp_path / "venv", symlinks=True)
    write(next(tmp_path.glob("venv/lib/*/site-packages")) / "shop.pth", f"{checkout}/lib\n")
    python = f"{tmp_path}/venv/bin/python"
    path = os.environ["PATH"]
    if way == "on PATH":
        python = "python"
        path = joined(tmp_path / "venv/bin", path)

    found = variables(test=f"{python} -m unittest", PATH=path)

    assert imported_by(python, worktree, found) == f"{worktree}/lib/shop.py"


@pytest.mark.parametrize("layout", ["src/shop/__init__.py", "shop.py"])
def test_a_pythonpath_that_leads_to_the_checkout_imports_the_worktree(variables, checkout, worktree, layout):
    for folder in checkout, worktree:
        write(folder / layout)

    found = variables(PYTHONPATH=joined(checkout / "src", checkout))

    assert imported_by("python -S", worktree, found) == f"{worktree}/{layout}"
