"""Carrying on from what a kill has left: something half made, or a change in git that the journal has not heard of."""

import shutil

import pytest

from handoff_takeover.core.lanes import opening
from support.observing import branches, journal, rev, worktrees
from support.project import start

RUN = ("run", "--yes")


def test_a_torn_last_line_of_the_journal_is_ignored(project, steps):
    start(project, "a")
    steps.start()
    steps.release()

    for torn, length in {"only the newline": 1, "half the line": 25}.items():
        project.takeover("submit", "a")
        journal(project).write_bytes(journal(project).read_bytes()[:-length])
        assert project.lanes()["a"]["state"] == "building", torn

    lane = project.run()["lanes"][0]
    assert (lane["state"], lane["attempt"]) == ("closed", 1)


def test_a_deleted_worktrees_folder_is_made_again(project, steps):
    start(project, "a")
    steps.start()
    steps.release()
    shutil.rmtree(project.root.with_name("shop.worktrees"))

    assert project.run()["finished"]

    assert project.read("a.txt") == "done\n"


def half_make(project, lane, unwritten):
    """A worktree as `git worktree add` leaves it if it is killed before it has written these files of its own."""
    project.git("worktree", "add", "-q", "--no-checkout", "-b", lane.branch, str(lane.worktree))
    private = project.root / ".git/worktrees" / lane.worktree.name
    (private / "locked").write_text("initializing\n")
    for name in unwritten:
        folder = lane.worktree if name == ".git" else private
        (folder / name).unlink()


def test_worktrees_whose_making_was_killed_are_made_again_and_those_whose_removal_was_killed_go(project, steps):
    unwritten = {
        "no-files-yet": [],
        "no-head-yet": ["HEAD", "commondir"],
        "an-empty-folder": ["HEAD", "commondir", "gitdir", ".git"],
    }
    start(project, *unwritten, agent="def builder(): write(f'{topic}.txt', Path('README.md').read_text())")
    lanes_folder = project.root.with_name("shop.worktrees")
    for prefix in ("takeover--", ".handoff-"):  # of this release, and of an earlier one
        spare = lanes_folder / f"{prefix}checks-9"
        project.git("worktree", "add", "-q", "--detach", str(spare))
        spare.rename(lanes_folder / f"{prefix}gone-{spare.name}")  # git was to be told next
    for topic, names in unwritten.items():
        opening.open_lane(steps.takeover, topic)
        half_make(project, steps.lane(topic), names)
    steps.release()

    assert project.run()["finished"]

    for name in ["README.md", *(f"{topic}.txt" for topic in unwritten)]:
        assert project.read(name) == "# shop\n", name
    assert worktrees(project) == []
    assert not lanes_folder.exists()


def due_for_another_round(project, steps):
    """A lane with `a.txt`, into which the target is merged before its builder is called."""
    steps.review(steps.in_review(), "changes", findings=["Once more"])
    steps.release()
    project.takeover("retry", "a")


def test_a_kill_while_a_lane_is_carried_over_a_reset_costs_nothing(project, steps):
    start(project, "a", run={"attempts": 1})
    before = rev(project)
    project.write("regretted.txt", "")
    project.commit()
    steps.review(steps.in_review())
    steps.release()
    project.git("reset", "-q", "--hard", before)

    project.killed(["Synced"], *RUN, code=-9)

    assert project.run()["finished"]
    assert (project.root / "a.txt").exists() and not (project.root / "regretted.txt").exists()
    assert (project.calls("builder"), sorted(branches(project))) == ([], ["handoff/a", "main"])
    assert len(project.calls("reviewer")) == 1


@pytest.mark.parametrize("regretted", ["regretted.txt", "a.txt"], ids=["committed", "stopped in a conflict"])
def test_our_merge_of_commits_that_a_reset_drops_just_after_a_kill_is_taken_back(project, steps, regretted):
    start(project, "a", agent="def builder(): write('again.txt')", run={"attempts": 1})
    before = rev(project)
    due_for_another_round(project, steps)
    project.write(regretted, "regretted\n")
    dropped = project.commit()

    project.killed(["Synced"], *RUN, code=-9)
    project.git("reset", "-q", "--hard", before)

    assert project.run()["finished"]
    assert dropped not in project.git("rev-list", "main")
    texts = {path.name: path.read_text() for path in project.root.glob("*.txt")}
    assert texts == {"a.txt": "done\n", "again.txt": "done\n"}


@pytest.mark.parametrize("has_its_index", [True, False], ids=["before MERGE_HEAD", "before the index"])
def test_files_from_a_merge_that_git_was_killed_in_do_not_become_the_lanes_work(project, steps, has_its_index):
    start(project, "a", agent="def builder(): write('again.txt')", run={"attempts": 1})
    before = rev(project)
    due_for_another_round(project, steps)
    project.write("regretted.txt", "regretted\n")
    project.write("a.txt", "regretted\n")
    project.commit()
    project.killed(["Synced"], *RUN, code=-9)
    worktree = project.lanes()["a"]["worktree"]
    project.git(*(["merge", "--quit"] if has_its_index else ["reset", "-q"]), cwd=worktree)
    project.git("reset", "-q", "--hard", before)

    assert project.run()["finished"]

    texts = {path.name: path.read_text() for path in project.root.glob("*.txt")}
    assert texts == {"a.txt": "done\n", "again.txt": "done\n"}
    assert len(list(project.root.glob(".git/handoff/aside/*/regretted.txt"))) == 1


@pytest.mark.usefixtures("unconfined")
def test_a_merge_that_the_journal_has_heard_of_is_not_taken_back_from_under_its_builder(project, steps):
    agent = """
        def builder():
            if first("resolving"):
                write("a.txt", "resolved\\n")
                sh("git commit -qam Resolve")
        def reviewer():
            return {"verdict": "changes", "findings": ["And again"]} if first("review") else APPROVE
    """
    start(project, "a", agent=agent, run={"attempts": 1})
    due_for_another_round(project, steps)
    project.write("a.txt", "theirs\n")
    project.commit()

    for _ in ("before", "after"):
        project.killed(["Synced"], *RUN, code=-9)
    project.run(code=1)
    project.takeover("retry", "a")

    assert project.run()["finished"]
    assert project.read("a.txt") == "resolved\n"


def lose_and_restore_the_log(project, steps, reset_to):
    """The run is killed between its commit of the closed log and the journal's line about that."""
    start(project)
    steps.approved()
    steps.release()
    project.killed(["Closed"], *RUN, code=-9)
    holder = rev(project)
    project.git("reset", "-q", "--hard", reset_to)

    assert f"its log is gone; the commit {holder[:12]} holds it" in project.takeover(*RUN, code=None).text
    project.git("restore", f"--source={holder}", "--", "docs/handoffs/done/a")


def test_a_log_whose_only_commit_a_reset_took_just_after_a_kill_is_named_and_committed_again(project, steps):
    lose_and_restore_the_log(project, steps, "HEAD^")

    assert project.run()["finished"]
    assert project.git("ls-files", "docs/handoffs").split() == ["docs/handoffs/done/a/log.md"]
    assert project.calls("builder") == []


def test_such_a_log_does_not_pass_for_done_if_the_reset_took_its_work_too(project, steps):
    lose_and_restore_the_log(project, steps, "HEAD~2")

    assert [lane["state"] for lane in project.run(code=3)["lanes"]] == ["missing"]

    project.takeover("retry", "a")
    assert project.run()["finished"]
    assert (project.root / "a.txt").exists()
