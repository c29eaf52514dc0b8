"""A worktree is as ready as the user's checkout, and what keeps us from making one or finding the logs is named."""

import os
from pathlib import Path

import pytest

from support.observing import start
from support.project import Project

TODO = "### Todos\n- [ ] T1 Write the file\n"


def test_a_file_that_the_post_checkout_hook_makes_is_there_for_the_builder_and_the_checks(project):
    project.write(".gitignore", "version.txt\n")
    agent = "def builder(): write('a.txt', Path('version.txt').read_text())"
    start(project, "a", agent=agent, checks={"test": "test -e version.txt", "e2e": "test -e version.txt"})
    project.write(".git/hooks/post-checkout", '#!/bin/sh\necho "$# $3" > version.txt\n').chmod(0o755)

    assert project.run()["finished"]

    assert project.read("a.txt") == "3 1\n"
    assert len(project.calls()) == 2


def test_included_links_stay_links_and_lead_to_the_worktrees_own_code(project):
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
    start(project, "a", agent=None)

    lane = Path(project.next()["lanes"][0]["worktree"])

    assert all((lane / "modules" / name).is_symlink() for name in links)
    assert {name: (lane / "modules" / name).resolve() for name in links if name != "broken"} == {
        "run": lane / "modules/tool/run.js",
        "cart": lane / "packages/cart",
        "whole": lane / "packages/cart",
        "cache": project.root / "cache",
        "outside": project.shared,
    }


def compose_names(project, *topics, **options):
    """For each folder that a check ran in, the name of its Compose project."""
    note = f'echo "$PWD $COMPOSE_PROJECT_NAME" >> {project.shared}/names'
    start(project, *topics, checks={"setup": note, "test": note})
    project.run(**options)
    return dict(line.split(" ") for line in (project.shared / "names").read_text().splitlines())


def test_each_worktree_of_each_repository_has_a_compose_project_of_its_own(project, tmp_path):
    names = compose_names(project, "a", "b") | compose_names(Project(tmp_path / "other"), "a")

    assert len(set(names.values()) - {""}) == len(names) >= 5


def test_a_compose_project_that_the_user_named_in_the_environment_is_kept(project):
    assert set(compose_names(project, "a", env={"COMPOSE_PROJECT_NAME": "mine"}).values()) == {"mine"}


@pytest.mark.parametrize(("path", "text"), [(".env", "COMPOSE_PROJECT_NAME=mine\n"), ("compose.yaml", "name: mine\n")])
def test_a_compose_project_that_the_user_named_in_a_file_is_not_overruled(project, path, text):
    project.write(path, text)

    assert set(compose_names(project, "a").values()) == {""}


def test_a_folder_for_worktrees_that_cannot_be_made_is_named_with_the_key_to_set(project, tmp_path):
    (tmp_path / "taken").write_text("a file, since no permission stops root")
    start(project, "a", extra='[worktrees]\ndir = "../taken/lanes"')

    said = project.takeover("run", "--yes", code=1).text

    assert "taken/lanes, cannot be made" in said
    assert "[worktrees]" in said
    assert project.calls() == []

    project.configure(extra='[worktrees]\ndir = "~/worktrees/shop"')
    project.commit()
    assert project.run()["finished"]
    assert project.calls()[0]["cwd"].startswith(os.path.expanduser("~/worktrees/shop"))


def test_logs_in_a_packages_folder_are_pointed_out_with_the_key_to_set(project):
    project.write("apps/web/docs/handoffs/a/log.md", TODO)
    start(project)

    for command in ["plan"], ["status"], ["run", "--yes"]:
        assert 'dir = "apps/web/docs/handoffs"' in project.takeover(*command, code=None).text, command

    project.configure(extra='dir = "apps/web/docs/handoffs"')
    project.commit()
    assert project.run()["finished"]
    assert project.git("ls-files", "apps") == "apps/web/docs/handoffs/done/a/log.md"


def test_logs_outside_a_sparse_checkout_are_pointed_out_with_the_command_that_brings_them_in(project):
    project.write("src/cart.txt", "")
    start(project, "a")
    project.git("sparse-checkout", "set", "src")

    for command in ["plan"], ["status"], ["run", "--yes"]:
        assert "git sparse-checkout add docs/handoffs" in project.takeover(*command, code=None).text, command

    project.git("sparse-checkout", "add", "docs/handoffs")
    assert project.run()["finished"]
    assert project.done() == ["a"]


def test_a_new_log_outside_a_sparse_checkout_is_closed_and_committed(project):
    project.write("src/cart.txt", "")
    start(project)
    project.git("sparse-checkout", "set", "src")
    project.log("a")

    assert project.run()["finished"]

    assert project.git("ls-tree", "-r", "--name-only", "main", "docs") == "docs/handoffs/done/a/log.md"


def test_a_folder_of_hooks_that_setup_fills_only_in_a_worktree_is_not_set_for_the_user(project):
    project.write(".gitignore", ".husky/_/\n")
    husky = "mkdir -p .husky/_ && touch .husky/_/h && git config core.hooksPath .husky/_"
    start(project, "a", checks={"setup": husky})

    assert "lanes commit without them" in project.takeover("run", "--yes").text
    assert "hookspath" not in project.git("config", "--local", "--list")
