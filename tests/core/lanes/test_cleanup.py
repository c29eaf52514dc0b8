"""A worktree and its branch go away only when nothing in them would be lost."""

import pytest

from support.documents import told
from support.meddling import hook
from support.observing import branches, worktrees
from support.project import start
from support.sloppy import COMMIT, WORK, begin
from support.steps import sh


@pytest.fixture
def lane(project, steps):
    """A lane at the moment before it lands."""
    project.write(".gitignore", "*.db\n")
    start(project, "a", agent=None, checks={})
    return steps.approved("a")


def test_a_worktree_with_uncommitted_work_is_kept_and_named(project, steps, lane):
    names = ["untracked.txt", "README.md"]
    for name in names:
        (lane.worktree / name).write_text("precious\n")
    steps.release()

    said = told(project.next(code=0))

    assert project.landed() == ["a"]
    assert [(lane.worktree / name).read_text() for name in names] == ["precious\n"] * 2
    assert str(lane.worktree) in said and all(name in said for name in names)


def test_a_commit_left_on_a_detached_head_keeps_the_worktree(project, steps):
    lane = begin(steps, checks={})
    commit = sh(lane, f"git checkout -q --detach && echo idea > idea.txt && {COMMIT} Idea && git rev-parse HEAD")

    steps.finish(lane, f"git checkout -q - && {WORK}")

    assert len(worktrees(project)) == 1
    assert commit[:7] in told(steps.status())


def test_a_worktree_in_which_a_process_works_is_kept(project, steps, lane):
    process = project.spawn("sh", "-c", f"cd {lane.worktree} && exec sleep 90")

    steps.land_and_end(lane)

    assert (lane.worktree / "a.txt").exists()
    assert str(process.pid) in told(steps.status())
    assert process.poll() is None
    process.kill()
    process.wait()


def test_a_worktree_that_the_user_locked_is_kept(project, steps, lane):
    project.git("worktree", "lock", "--reason", "I am reading this", str(lane.worktree))

    steps.land_and_end(lane)

    assert (lane.worktree / "a.txt").exists()
    assert str(lane.worktree) in told(steps.status())


def test_a_worktree_with_an_unfinished_git_operation_is_kept(steps, lane):
    sh(lane, "git bisect start")

    steps.land_and_end(lane)

    assert "a git bisect is unfinished in it" in told(steps.status())
    assert lane.worktree.exists()


def test_a_lane_that_is_abandoned_after_its_approval_keeps_its_branch(project, steps, lane):
    steps.release()

    project.takeover("abandon", "a", code=None)

    assert project.lanes()["a"]["state"] == "abandoned"
    assert project.git("ls-tree", "--name-only", "handoff/a", "a.txt") == "a.txt"


def test_a_branch_that_is_ahead_of_what_landed_stays(project, steps, lane):
    sh(lane, "git commit -q --allow-empty -m Later && git checkout -q --detach HEAD^")

    steps.land_and_end(lane)

    assert "handoff/a" in branches(project)


def test_a_commit_made_just_after_the_landing_keeps_the_worktree(project, steps, lane):
    commit = f"git -C {lane.worktree} commit -q --allow-empty -m Later"
    hook(project, "post-merge", f"env -u GIT_DIR -u GIT_INDEX_FILE {commit}")

    steps.land_and_end(lane)

    assert lane.worktree.exists()


def test_a_landing_that_was_reset_away_keeps_its_branch(project, steps, lane):
    steps.land(lane)
    assert lane.phase == "finished"
    steps.release()  # as a kill would, before the lane is cleaned up
    project.git("reset", "-q", "--hard", "HEAD~2")

    project.takeover("next", "--yes", code=None)

    assert "handoff/a" in branches(project)
    assert lane.worktree.exists()
