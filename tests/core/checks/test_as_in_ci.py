"""Every check runs as it would in CI. The rules for each variable are in tests/sandbox/."""

import os
import venv

import pytest

from support.project import start


def variables_in(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines() if "=" in line)


def test_no_command_of_a_run_shares_the_users_shell_and_an_agent_is_no_check(project):
    project.root = project.root.rename(project.root.with_name(".dotfiles"))
    shared = project.shared
    active = shared / "venv"
    project.write(active / "bin/my-agent", f"#!/bin/sh\necho done > a.txt; env > {shared}/builder\n").chmod(0o755)
    note = f"env > {shared}/check-$$"
    project.log("a", f"### Todos\n- [ ] T1 Write it\n  - check: `{note}; test -e a.txt`\n")
    start(
        project,
        checks={"setup": f"{note} # setup", "test": note, "e2e": f"{note} # e2e"},
        run={"agent": "mine", "reviewer": "scripted"},
        extra='[agents.mine]\ncommand = ["my-agent"]',
    )
    shell = {
        "CI": "false",
        "GOFLAGS": "-tags=mine",
        "UV_CACHE_DIR": "/cache",
        "VIRTUAL_ENV": str(active),
        "PATH": os.pathsep.join([f"{active}/bin", f"{project.root}/node_modules/.bin", os.environ["PATH"]]),
    }

    assert project.run(env=shell)["finished"], "an agent program in the active environment is still found"
    project.takeover("doctor", "--yes", env=shell, code=None)

    checks = [variables_in(path) for path in shared.glob("check-*")]
    wanted = {"CI": "1", "TURBO_FORCE": "true", "UV_CACHE_DIR": "/cache"}
    assert len(checks) > 8
    for found in checks:
        assert wanted.items() <= found.items() and found["GOFLAGS"].endswith("-tags=mine -count=1")
        assert found["PATH"] == os.environ["PATH"] and "VIRTUAL_ENV" not in found
    builder = variables_in(shared / "builder")
    assert builder["CI"] == "false" and str(active) not in str(builder)
    for path in builder["HANDOFF_REPLY"], *(found["PWD"] for found in checks):
        below = os.path.relpath(path, project.root.parent)
        assert "/." not in f"/{below}", "no folder of ours begins with a dot, even beside a repository that does"


@pytest.mark.parametrize("way", ["a copied environment", "PYTHONPATH"])
def test_a_broken_lane_is_not_saved_by_an_import_that_leads_to_the_checkout(project, steps, monkeypatch, way):
    project.write("pyproject.toml", "")
    project.write("lib/shop.py", "PRICE = 1\n")
    if way == "PYTHONPATH":
        python = "python -S"
        monkeypatch.setenv("PYTHONPATH", f"{project.root}/lib")
    else:
        python = ".venv/bin/python"
        venv.create(project.root / ".venv", symlinks=True)
        project.write(next(project.root.glob(".venv/lib/*/site-packages")) / "shop.pth", f"{project.root}/lib\n")
        project.write(".gitignore", ".venv\n")
        project.write(".worktreeinclude", ".venv\n")
    start(project, "a", checks={"test": f"{python} -c 'import shop; assert shop.PRICE == 1'"}, run={"attempts": 1})
    steps.run_baseline()
    lane = steps.built(files={"lib/shop.py": "PRICE = 2"})

    assert "AssertionError" in steps.verify(lane).evidence

    assert (steps.status()["health"], lane.state, project.read("lib/shop.py")) == ("green", "failed", "PRICE = 1\n")
