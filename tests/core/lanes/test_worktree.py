"""A worktree is as ready as the user's checkout, and what keeps us from making one or finding the logs is named."""

import os

import pytest

from handoff_takeover.core.checks import baseline
from support.documents import told
from support.observing import worktrees
from support.project import Project, start
from support.sloppy import WORK, begin
from support.steps import Steps

TODO = "### Todos\n- [ ] T1 Write the file\n"


def test_a_file_that_the_post_checkout_hook_makes_is_there_for_the_builder_and_the_checks(project, steps):
    project.write(".gitignore", "version.txt\n")
    project.write(".git/hooks/post-checkout", '#!/bin/sh\necho "$# $3" > version.txt\n').chmod(0o755)
    lane = begin(steps, checks={"test": "test -e version.txt", "e2e": "test -e version.txt"})

    steps.finish(lane, "cp version.txt a.txt")

    assert project.read("a.txt") == "3 1\n"


def test_ignored_files_and_setup_reach_lanes_and_the_gate_but_never_a_commit(project, steps):
    project.write(".gitignore", ".env\n*.key\n*.other\ndeps/\n")
    project.write(".worktreeinclude", "# keys\n*.key\n")
    for name in (".env", "config/dev.key", "big.other"):
        project.write(name, "secret\n")
    checks = {
        "setup": "mkdir -p deps && touch deps/lib generated.lock",
        "test": "test -e .env -a -e config/dev.key -a -e deps/lib -a ! -e big.other",
    }
    lane = begin(steps, checks=checks, extra='[worktrees]\ncopy = [".env"]')

    steps.finish(lane, f"{checks['test']} && {WORK}")

    assert project.git("diff", "--name-only", "main~2", "main~1") == "a.txt"
    assert worktrees(project) == []


def test_a_lanes_checks_keep_what_a_slow_setup_made_and_the_gate_does_not(project):
    project.write(".gitignore", "deps/\n")
    setup = f"test -d deps || {{ mkdir deps; echo made-$HANDOFF_TOPIC >> {project.shared}/setups; }}"
    start(project, "a", checks={"setup": setup, "test": "test -d deps"})

    project.run()

    # The baseline, the lane, the copy for a reviewer that may run commands, and the gate
    assert (project.shared / "setups").read_text().split() == ["made-", "made-a", "made-a", "made-"]


def test_a_candidate_that_cannot_be_prepared_is_halved(project, steps):
    setup = 'test -n "$HANDOFF_TOPIC" || test ! -e b.txt || { echo cannot install; false; }'
    start(project, *"abc", agent=None, checks={"test": "true", "setup": setup}, run={"attempts": 1})

    steps.land_all(*map(steps.approved, "abc"))

    assert steps.gated()[0] == ["a", "b", "c"] and steps.lane("b").phase == "failed"
    assert project.landed() == ["a", "c"] and "cannot install" in told(steps.status())


def test_included_links_stay_links_and_lead_to_the_worktrees_own_code(project, steps):
    project.write(".gitignore", "modules/\ncache/\n")
    project.write(".worktreeinclude", "modules/\n")
    project.write("packages/cart/index.js", "")
    project.write("modules/tool/run.js", "")
    project.write("cache/big", "")
    links = {
        "run": "tool/run.js",
        "cart": "../packages/cart",
        "whole": project.root / "packages/cart",
        "cache": "../cache",
        "outside": project.shared,
        "broken": "nothing",
    }
    for name, end in links.items():
        (project.root / "modules" / name).symlink_to(end)

    lane = begin(steps).worktree

    assert all((lane / "modules" / name).is_symlink() for name in links)
    assert {name: (lane / "modules" / name).resolve() for name in links if name != "broken"} == {
        "run": lane / "modules/tool/run.js",
        "cart": lane / "packages/cart",
        "whole": lane / "packages/cart",
        "cache": project.root / "cache",
        "outside": project.shared,
    }


def compose_names(steps, *topics):
    """For each folder that a command ran in, the name of its Compose project."""
    project = steps.project
    note = f'echo "$PWD $COMPOSE_PROJECT_NAME" >> {project.shared}/names'
    start(project, *topics, agent=None, checks={"setup": note, "test": note})
    baseline.run(steps.takeover, steps.takeover.tip())
    for topic in topics:
        steps.open(topic)
    return dict(line.split(" ") for line in (project.shared / "names").read_text().splitlines())


def test_each_worktree_of_each_repository_has_a_compose_project_of_its_own(steps, tmp_path):
    with Steps(Project(tmp_path / "other")) as other:
        names = compose_names(steps, "a", "b") | compose_names(other, "a")

    assert len(set(names.values()) - {""}) == len(names) >= 5


def test_a_compose_project_that_the_user_named_in_the_environment_is_kept(steps, monkeypatch):
    monkeypatch.setenv("COMPOSE_PROJECT_NAME", "mine")

    assert set(compose_names(steps, "a").values()) == {"mine"}


@pytest.mark.parametrize(("path", "text"), [(".env", "COMPOSE_PROJECT_NAME=mine\n"), ("compose.yaml", "name: mine\n")])
def test_a_compose_project_that_the_user_named_in_a_file_is_not_overruled(project, steps, path, text):
    project.write(path, text)

    assert set(compose_names(steps, "a").values()) == {""}


def test_a_folder_for_worktrees_that_cannot_be_made_is_named_with_the_key_to_set(project, steps, tmp_path):
    (tmp_path / "taken").write_text("a file, since no permission stops root")
    start(project, "a", extra='[worktrees]\ndir = "../taken/lanes"')

    said = project.takeover("run", "--yes", code=1).text

    assert "taken/lanes, cannot be made" in said
    assert "[worktrees]" in said
    assert project.calls() == []

    project.configure(extra='[worktrees]\ndir = "~/worktrees/shop"')
    project.commit()
    assert steps.landed("a").worktree.is_relative_to(os.path.expanduser("~/worktrees/shop"))


def test_logs_in_a_packages_folder_are_pointed_out_with_the_key_to_set(project, steps):
    project.write("apps/web/docs/handoffs/a/log.md", TODO)
    start(project)

    for command in ["plan"], ["status"], ["run", "--yes"]:
        assert 'dir = "apps/web/docs/handoffs"' in project.takeover(*command, code=None).text, command

    project.configure(extra='dir = "apps/web/docs/handoffs"')
    project.commit()
    steps.landed("a")
    assert project.git("ls-files", "apps") == "apps/web/docs/handoffs/done/a/log.md"


def test_logs_outside_a_sparse_checkout_are_pointed_out_with_the_command_that_brings_them_in(project, steps):
    project.write("src/cart.txt", "")
    start(project, "a")
    project.git("sparse-checkout", "set", "src")

    for command in ["plan"], ["status"], ["run", "--yes"]:
        assert "git sparse-checkout add docs/handoffs" in project.takeover(*command, code=None).text, command

    project.git("sparse-checkout", "add", "docs/handoffs")
    steps.landed("a")
    assert project.done() == ["a"]


def test_a_new_log_outside_a_sparse_checkout_is_closed_and_committed(project, steps):
    project.write("src/cart.txt", "")
    start(project)
    project.git("sparse-checkout", "set", "src")
    project.log("a")

    steps.landed("a")

    assert project.git("ls-tree", "-r", "--name-only", "main", "docs") == "docs/handoffs/done/a/log.md"
