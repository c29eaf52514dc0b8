"""A check runs as it would in CI: it shares nothing with the user's checkout, their shell or another worktree."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.observing import start


def environments(project, env, **config):
    """What each command of a whole run has found in its environment, with its folder as `PWD`."""
    note = f"{sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))' >> {project.shared}/env"
    project.log("a", f"### Todos\n- [ ] T1 Write it\n  - check: `{note}; test -e a.txt`\n")
    start(project, checks={"setup": f"{note} # setup", "test": note, "e2e": f"{note} # e2e"}, **config)
    project.run(env=env)
    project.takeover("doctor", "--yes", env=env, code=None)
    return [json.loads(line) for line in (project.shared / "env").read_text().splitlines()]


def virtual_environment(project, folder, editable=""):
    project.command(sys.executable, "-m", "venv", "--without-pip", folder, code=0)
    if editable:
        (next(Path(folder).glob("lib/*/site-packages")) / "shop.pth").write_text(f"{editable}\n")
    return f"{folder}/bin{os.pathsep}{os.environ['PATH']}"


def test_every_check_has_ci_set_and_no_cache_of_test_results_and_an_agent_is_no_check(project):
    agent = "def builder(): write('a.txt', os.environ['CI'])"

    found = environments(project, {"CI": "false", "GOFLAGS": "-tags=mine", "UV_CACHE_DIR": "/cache"}, agent=agent)

    wanted = {"CI": "1", "TURBO_FORCE": "true", "GOFLAGS": "-tags=mine -count=1", "UV_CACHE_DIR": "/cache"}
    assert len(found) > 8 and all(wanted.items() <= env.items() for env in found)
    assert project.read("a.txt") == "false"


@pytest.mark.parametrize("kind", ["inside the checkout", "elsewhere", "conda"])
def test_nothing_of_the_active_environment_reaches_a_check_or_a_builder(project, kind):
    folder = project.root / ".venv" if kind == "inside the checkout" else project.shared / "venv"
    active = {"CONDA_PREFIX": str(folder), "CONDA_DEFAULT_ENV": "shop"} if kind == "conda" else {"VIRTUAL_ENV": folder}
    path = os.pathsep.join([f"{folder}/bin", f"{project.root}/node_modules/.bin", os.environ["PATH"]])
    agent = "def builder(): write('a.txt'); write(shared / 'seen', str(os.environ))"

    found = environments(project, {name: str(value) for name, value in active.items()} | {"PATH": path}, agent=agent)

    assert {env["PATH"] for env in found} == {os.environ["PATH"]}
    assert not any(active.keys() & env.keys() for env in found)
    assert str(folder) not in (project.shared / "seen").read_text()


def test_no_other_variable_leads_into_the_active_environment(project):
    folder = project.shared / "venv"
    virtual_environment(project, folder)
    mine = {"PYTHONPATH": f"{folder}/lib/site-packages{os.pathsep}/opt/mine", "UV_PYTHON": f"{folder}/bin/python"}

    found = environments(project, {"VIRTUAL_ENV": str(folder), "PIP_PYTHON": "python3.12", **mine})

    assert {(env["PYTHONPATH"], env.get("UV_PYTHON"), env["PIP_PYTHON"]) for env in found} == {
        ("/opt/mine", None, "python3.12")
    }


def test_an_agent_program_in_the_active_environment_is_still_found(project):
    folder = project.shared / "venv"
    project.write(folder / "bin/my-agent", "#!/bin/sh\necho done > a.txt\n").chmod(0o755)
    start(project, "a", run={"agent": "mine", "reviewer": "scripted"}, extra='[agents.mine]\ncommand = ["my-agent"]')

    assert project.run(env={"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{os.environ['PATH']}"})["finished"]


@pytest.mark.parametrize("place", ["a variable", "the home folder", "the project"])
def test_a_build_folder_outside_the_worktree_is_not_used(project, place):
    setting = f'[build]\ntarget-dir = "{project.shared}/target"\n'
    if place != "a variable":
        project.write((Path.home() if place == "the home folder" else project.root) / ".cargo/config.toml", setting)
    shared = {"CARGO_TARGET_DIR": f"{project.shared}/target", "UV_PROJECT_ENVIRONMENT": f"{project.shared}/venv"}

    found = environments(project, shared if place == "a variable" else {})

    for env in found:
        assert env.get("CARGO_TARGET_DIR") == (None if place == "a variable" else f"{env['PWD']}/target")
        assert "UV_PROJECT_ENVIRONMENT" not in env


def test_a_build_folder_that_the_project_keeps_inside_is_left_alone(project):
    project.write(".cargo/config.toml", '[build]\ntarget-dir = "out"\n')

    assert not any("CARGO_TARGET_DIR" in env for env in environments(project, {}))


def test_pythonpath_is_not_set_where_nothing_leads_to_the_checkout(project):
    project.write("pyproject.toml", "")
    project.write("src/shop.py", "")

    assert not any("PYTHONPATH" in env for env in environments(project, {}))


@pytest.mark.parametrize("way", ["on PATH", "named in the command", "copied", "PYTHONPATH"])
def test_an_install_that_leads_to_the_checkout_tests_the_worktree_all_the_same(project, way):
    project.write("pyproject.toml", "")
    project.write(".gitignore", ".venv\n")
    project.write("lib/shop.py", "PRICE = 1\n")
    folder = project.root / ".venv" if way == "copied" else project.shared / "venv"
    path = virtual_environment(project, folder, editable="" if way == "PYTHONPATH" else project.root / "lib")
    python = {"named in the command": f"{folder}/bin/python", "copied": ".venv/bin/python"}.get(way, "python")
    env = {"on PATH": {"PATH": path}, "PYTHONPATH": {"PYTHONPATH": f"{project.root}/lib"}}.get(way, {})
    project.write(".worktreeinclude", ".venv\n")
    checks = {"test": f"{python} -c 'import shop; assert shop.PRICE == 1'"}
    start(project, "a", agent="def builder(): write('lib/shop.py', 'PRICE = 2')", checks=checks, run={"attempts": 1})

    found = project.run(code=1, env=env)

    assert (found["health"], found["lanes"][0]["state"], project.landed()) == ("green", "failed", [])


def test_no_folder_of_ours_begins_with_a_dot_even_beside_a_repository_that_does(project):
    project.root = project.root.rename(project.root.with_name(".dotfiles"))
    agent = "def builder(): write('a.txt'); write(shared / 'reply', os.environ['HANDOFF_REPLY'])"

    folders = [env["PWD"] for env in environments(project, {}, agent=agent)]

    below = [os.path.relpath(path, project.root.parent) for path in (*folders, (project.shared / "reply").read_text())]
    assert [path for path in below if "/." in f"/{path}"] == []
