"""A kill and a reset in one story: the journal has not heard of a git change that the user then builds on."""

import pytest

from support.history import rev
from support.observing import branches, start


def test_a_kill_while_a_lane_is_carried_over_a_reset_costs_nothing(project):
    start(project, "a", run={"attempts": 1, "reviewer": "person"})
    before = rev(project)
    project.write("regretted.txt", "")
    project.commit()
    project.run(code=3)
    project.git("reset", "-q", "--hard", before)
    project.takeover("review", "a", "--approve")
    (project.shared / "kills").touch()

    project.killed(["Synced"], "run", "--yes", code=-9)
    project.run(code=3)
    project.takeover("review", "a", "--approve")

    assert project.run()["finished"]
    assert (project.root / "a.txt").exists() and not (project.root / "regretted.txt").exists()
    assert (len(project.calls("builder")), sorted(branches(project))) == (1, ["handoff/a", "main"])


@pytest.mark.parametrize("regretted", ["regretted.txt", "a.txt"], ids=["committed", "stopped in a conflict"])
def test_our_merge_of_commits_that_a_reset_drops_just_after_a_kill_is_taken_back(project, regretted):
    agent = """
def builder():
    if attempt > 1 or Path("a.txt").exists():
        write("again.txt")
    else:
        write("a.txt")
"""
    start(project, "a", agent=agent, run={"attempts": 1, "reviewer": "person"})
    before = rev(project)
    project.run(code=3)
    project.takeover("review", "a", "--changes", "Once more")
    project.takeover("retry", "a")
    project.write(regretted, "regretted\n")
    project.commit()
    dropped = rev(project)
    project.killed(["Synced"], "run", "--yes", code=-9)
    project.git("reset", "-q", "--hard", before)

    project.run(code=3)
    project.takeover("review", "a", "--approve")

    assert project.run()["finished"]
    assert dropped not in project.git("rev-list", "main")
    assert {path.name: path.read_text() for path in project.root.glob("*.txt")} == {
        "a.txt": "done\n",
        "again.txt": "done\n",
    }


def test_a_merge_that_the_journal_has_heard_of_is_not_taken_back_from_under_its_builder(project):
    agent = """
def builder():
    if attempt == 1:
        write("a.txt")
    elif first("resolving"):
        write("a.txt", "resolved\\n")
        sh("git commit -qam Resolve")
"""
    start(project, "a", agent=agent, run={"attempts": 1, "reviewer": "person"})
    project.run(code=3)
    project.takeover("review", "a", "--changes", "Once more")
    project.takeover("retry", "a")
    project.write("a.txt", "theirs\n")
    project.commit()
    for _ in ("before", "after"):
        project.killed(["Synced"], "run", "--yes", code=-9)
    project.run(code=3)
    project.takeover("review", "a", "--changes", "And again")
    project.takeover("retry", "a")

    project.run(code=3)
    project.takeover("review", "a", "--approve")

    assert project.run()["finished"]
    assert (project.root / "a.txt").read_text() == "resolved\n"


def lose_and_restore_the_log(project, reset_to):
    """The run is killed between its commit of the closed log and the journal's line about that."""
    start(project)
    project.log("a")
    (project.shared / "kills").touch()
    project.killed(["Closed"], "run", "--yes", code=-9)
    holder = rev(project)
    project.git("reset", "-q", "--hard", reset_to)

    assert f"its log is gone; the commit {holder[:12]} holds it" in project.takeover("run", "--yes", code=None).text
    project.git("restore", f"--source={holder}", "--", "docs/handoffs/done/a")


def test_a_log_whose_only_commit_a_reset_took_just_after_a_kill_is_named_and_committed_again(project):
    lose_and_restore_the_log(project, "HEAD^")

    assert project.run()["finished"]
    assert project.git("ls-files", "docs/handoffs").split() == ["docs/handoffs/done/a/log.md"]
    assert len(project.calls("builder")) == 1


def test_such_a_log_does_not_pass_for_done_if_the_reset_took_its_work_too(project):
    lose_and_restore_the_log(project, "HEAD~2")

    assert [lane["state"] for lane in project.run(code=3)["lanes"]] == ["missing"]

    project.takeover("retry", "a")
    assert project.run()["finished"]
    assert (project.root / "a.txt").exists()
