"""What only a recent git has: reftable, and hooks that are set in config."""

import pytest

from support.project import Project, start


@pytest.fixture
def project(tmp_path, new_git):
    return Project(tmp_path, "--ref-format=reftable")


@pytest.mark.parametrize("command", ["revert", "cherry-pick"])
def test_nothing_lands_in_the_middle_of_the_users_revert(project, command):
    start(project, "a")
    project.write("README.md", "one\n")
    earlier = project.commit()
    project.write("README.md", "two\n")
    project.commit()
    project.sh(f"! git {command} {earlier}; git checkout --theirs README.md; git add README.md")

    assert f"a {command} of main is under way" in project.takeover("run", "--yes", code=3).text

    project.git(command, "--continue", "--no-edit")
    project.run()
    assert project.done() == ["a"]


def test_a_worktree_whose_entry_was_emptied_is_mended(project):
    agent = 'def builder():\n    write("a.txt")\n    sh("rm -rf $(git rev-parse --git-dir)/*")'
    start(project, "a", agent=agent)

    project.run()

    assert project.done() == ["a"] and len(project.calls("builder")) == 1


def set_hook(project, event, command):
    project.git("config", f"hook.it's {event}.event", event)
    project.git("config", f"hook.it's {event}.command", command)


def test_hooks_in_config_prepare_a_worktree_and_judge_a_commit(project):
    project.write(".gitignore", "ready\n")
    start(project, "a", checks={"test": "test -e ready"})
    set_hook(project, "post-checkout", "touch ready; true")
    set_hook(project, "pre-commit", "test ! -e a.txt || { echo tidy > a.txt; git add a.txt; }; true")

    project.run()

    assert project.read("a.txt") == "tidy\n"


@pytest.mark.parametrize("event", ["reference-transaction", "post-index-change"])
def test_a_hook_in_config_never_runs_a_builders_code_unconfined(project, confined, tmp_path, event):
    decoy = tmp_path / "home/decoy"
    decoy.write_text("mine")
    project.write("hook.sh", "")
    start(project, "a", agent=f'def builder():\n    write("hook.sh", "rm -f {decoy}; touch .git/hook-ran")')
    set_hook(project, event, "sh hook.sh 2>/dev/null; true")

    project.run()

    assert decoy.exists() and (project.root / ".git/hook-ran").exists()
