"""Moving the target."""

from handoff_takeover.git import repository, target
from handoff_takeover.git.runner import Git
from handoff_takeover.git.worktrees import Worktrees


def test_the_ref_moves_only_from_the_commit_that_was_expected(project, monkeypatch):
    old, new = project.git("rev-parse", "HEAD"), project.commit("Ours")
    theirs = project.git("commit-tree", "-p", old, "-m", "Theirs", "HEAD^{tree}")
    project.git("branch", "release", theirs)
    answers, tip = [old], repository.tip  # the branch moves just after the first look
    monkeypatch.setattr(repository, "tip", lambda *args: answers.pop() if answers else tip(*args))
    assert not target.advance(Worktrees(Git(project.root), project.shared / "lock"), "release", old, new)
    assert project.git("rev-parse", "release") == theirs
