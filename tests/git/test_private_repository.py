"""A check or a hook can do with git what it could in a fresh clone, and none of it reaches the user's repository."""

import pytest

from support.meddling import hook
from support.project import Project, start, wait_until
from support.sloppy import WORK, begin
from support.steps import Steps

USES_GIT = "git config shop.mode test && git tag made && git branch made && git describe --tags main"
USES_GIT += " && echo more >> README.md && git stash -q && git stash pop -q && git commit -qam More"
# As lint-staged does: it forgets GIT_DIR, keeps a backup in the stash, and stages what its formatter has changed.
FORMATS = "unset GIT_DIR; git stash store $(git stash create) && echo tidy >> a.txt && git add a.txt && git stash drop"


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_a_check_may_write_to_git(tmp_path, options):
    project = Project(tmp_path / 'a "b" 資料', *options)
    start(project, "a", agent=None, checks={"test": USES_GIT})
    before = project.git("for-each-ref"), project.read(".git/config")

    with Steps(project) as steps:
        steps.run_baseline()

    assert (project.git("for-each-ref"), project.read(".git/config")) == before


def test_a_hook_may_stash_and_stage_and_rewrite_the_message(project, steps):
    lane = begin(steps)
    project.sh("echo mine >> README.md && git stash -q")
    hook(project, "pre-commit", f'set -e; {FORMATS}; test -z "$(git stash list)"')
    hook(project, "prepare-commit-msg", 'printf "\\nBranch: %s\\n" "$(git branch --show-current)" >> "$1"')

    assert steps.take(lane, WORK) is None

    assert project.git("show", f"{lane.head}:a.txt") == "done\ntidy"
    assert project.git("log", "-1", "--format=%b", lane.head).strip() == "Branch: handoff/a"
    assert len(project.git("stash", "list").splitlines()) == 1
    project.git("fsck")


def test_work_that_a_hook_had_stashed_when_all_was_killed_lands(project):
    start(project, "a", run={"attempts": 1})
    stashed = project.shared / "stashed"
    hook(project, "pre-commit", f"test -e {stashed} && exit; git stash -q; echo $PPID > {stashed}; sleep 1; exit 1")
    run = project.spawn("takeover", "run", "--yes")
    wait_until(stashed.exists)
    run.kill()
    run.wait()

    project.run()

    assert project.read("a.txt") == "done\n" and len(project.calls("builder")) == 1
