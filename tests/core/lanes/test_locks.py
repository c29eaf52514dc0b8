"""Git's locks in a worktree are its agent's: we neither get in their way nor delete them."""

import os

import pytest

from handoff_takeover.errors import HandoffError
from support.library import words_of
from support.project import start
from support.sloppy import WORK, begin
from support.steps import sh


def test_looking_at_a_worktree_never_gets_in_the_way_of_its_agents_git(project, steps):
    """Given the chance, git locks an index that is out of date, and replaces it."""
    start(project, "a", "b", agent=None, checks={})
    for topic in "ab":
        lane = steps.start(topic)
        sh(lane, f"echo {topic} > both.txt && git add both.txt && echo more >> both.txt")
        os.utime(lane.worktree / "README.md", (1, 1))
    steps.release()
    indexes = [project.root / f".git/worktrees/{topic}/index" for topic in "ab"]
    before = [(index.read_bytes(), index.stat().st_mtime_ns) for index in indexes]

    project.next()
    assert "would conflict" in project.takeover("status").text

    assert [(index.read_bytes(), index.stat().st_mtime_ns) for index in indexes] == before


@pytest.mark.usefixtures("as_the_person")
def test_a_lock_in_the_checkout_is_reported_and_never_deleted(project):
    lock = project.root / ".git/index.lock"
    start(project, "a", agent=f"def builder(): write('a.txt'); write({str(lock)!r}, '')", checks={})

    result = project.takeover("run", "--yes", code=None)

    assert result.code in (1, 3) and "index.lock" in result.text
    lock.unlink()
    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1


def test_a_lock_in_a_worktree_is_reported_and_never_deleted(project, steps):
    lane = begin(steps)
    lock = project.write(".git/worktrees/a/index.lock", "")

    with pytest.raises(HandoffError) as raised:
        steps.take(lane, WORK)

    assert "index.lock" in words_of(raised)
    lock.unlink()
    assert steps.verify(lane) is None and lane.returns == []
