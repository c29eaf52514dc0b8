"""Your checkout stays yours.

Your staged, unstaged, untracked and ignored files stay as they are. If a landing would overwrite one, the lane waits.
"""

from support.project import start


def snapshot(project, names):
    commands = (["status", "--porcelain", "--ignored"], ["diff"], ["diff", "--cached"], ["stash", "list"])
    return [project.git(*args) for args in commands] + [project.read(name) for name in names]


def test_a_lane_lands_beside_your_edits_and_those_that_would_overwrite_one_wait(project):
    project.write(".gitignore", "*.local\n")
    project.write("unstaged.txt", "committed\n")
    start(project, "unstaged", "untracked", "free")
    mine = ["staged.txt", "unstaged.txt", "untracked.txt", "ignored.local"]
    for name in mine:
        project.write(name, "mine\n")
    project.git("add", "staged.txt")
    before = snapshot(project, mine)

    found = project.run(code=3)

    assert project.landed() == ["free"] and project.read("free.txt") == "done\n"
    assert snapshot(project, mine) == before
    reasons = {lane["topic"]: lane["reason"] for lane in found["lanes"]}
    assert "unstaged.txt" in reasons["unstaged"] and "untracked.txt" in reasons["untracked"]


def test_your_hook_on_commit_messages_is_satisfied_and_your_older_branch_lands_nothing_again(project):
    start(project, "a", extra='commit_prefix = "chore: "')
    project.git("branch", "old")
    project.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q "^chore: " "$1"\n').chmod(0o755)

    project.run()
    subjects = project.git("log", "--format=%s", "old..main").split("\n")
    assert sorted(subjects) == ["chore: Close a", "chore: Land a", "chore: a: Write the file"]

    project.git("checkout", "-q", "old")
    assert project.run("--target", "main")["finished"]
    assert project.landed() == ["a"] and project.git("status", "--porcelain") == ""
