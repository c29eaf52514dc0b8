"""Any command can be killed at any moment, and running it again carries on."""

import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest
from real_tools import test_pull_request_recovery

from handoff_takeover.core.journal.events import Event
from support.observing import branches, is_alive, journal, start, worktrees
from support.project import Project, wait_until

RUN = ("run", "--yes")
STORIES = {}


def story(kinds):
    """A use of the tool, which is killed just before and just after each of these kinds of event."""
    return lambda function: STORIES.setdefault(function.__name__, (function, kinds.split()))[0]


@story("Began Scouted Opened Prepared Posted Calling Called Built Committed Verified Approved")
def scouting_building_and_reviewing(project, do):
    start(project, "db", run={"scout": "scripted"}, checks={"setup": "true", "test": "true"})
    project.log("api", depends_on=["db"])
    project.commit()
    do(*RUN)
    assert project.landed() == ["db", "api"]


@story("Gating Gated Resumed Landing Requeued Writing Written Landed Logged Closing Closed Cleaned Ended")
def landing_in_a_dirty_checkout(project, do):
    start(project, "a")
    project.write("staged.txt", "staged\n")
    project.git("add", "staged.txt")
    project.write("README.md", "unstaged\n")
    project.write("docs/handoffs/a/notes.txt", "an untracked attachment\n")
    do(*RUN)
    assert project.done() == ["a"]


@story("Generated Noted Returned Moved")
def a_rejection_and_a_late_commit(project, do):
    project.write(".gitignore", "*.out\n")
    agent = """
        def builder():
            sh(f"echo round {attempt} >> a.txt; echo {{}} > package.json; touch .env")
        def reviewer():
            if attempt == 1:
                return {"verdict": "changes", "findings": ["once more"]}
            if first("late"):
                sh("git commit -q --allow-empty -m Late")
            return APPROVE
    """
    start(project, "a", agent=agent, checks={"setup": "touch setup.out", "test": "true"})
    do(*RUN)
    assert project.read("a.txt") == "round 1\nround 2\n"


@story("ConflictPredicted Returned Synced")
def a_conflict(project, do):
    agent = f"""
        def builder():
            write("both.txt", topic if attempt == 1 else "a and b")
            while '"foreseen"' not in Path({str(journal(project))!r}).read_text():
                time.sleep(0.05)
            while topic == "b" and "Land a" not in sh("git log --format=%s main"):
                time.sleep(0.05)
    """
    start(project, "a", "b", agent=agent, run={"timeout": 60})
    do(*RUN)
    assert project.read("both.txt") == "a and b"


@story("Failed Retried Abandoned Cleaned")
def failing_retrying_and_abandoning(project, do):
    agent = "def builder(): sh('echo more >> a.txt')"
    start(project, "a", agent=agent, checks={"test": "test ! -e a.txt"}, run={"attempts": 1})
    do(*RUN, code=1)
    do("retry", "a", repeated=2)
    do(*RUN, code=1)
    do("abandon", "a")
    assert project.git("show", "handoff/a:a.txt") == "more\nmore"


@story("CheckoutChanged Relocated")
def a_stray_write_and_a_moved_worktree(project, do):
    start(project, "a", agent=f"def builder(): write('a.txt'); write({str(project.root / 'stray.txt')!r})")
    do("next", "--yes", code=3)
    project.git("worktree", "move", "../shop.worktrees/a", "../elsewhere")
    do(*RUN)
    assert "stray.txt" in project.takeover("status").text


@story("Checked Unexplained")
def a_red_target_and_a_test_that_changes(project, do):
    project.write("tests/check.sh", "false\n")
    agent = "def builder(): write('tests/check.sh', 'true')"
    start(project, "a", agent=agent, checks={"test": "sh tests/check.sh", "proof": "require"})
    do(*RUN, code=1)
    do(*RUN, "--allow-red-base", code=3)
    assert len(project.calls("reviewer")) == 2


@story("Flaked")
def a_test_that_fails_every_other_time_in_a_lane(project, do):
    flip = project.shared / "flip"
    test = f'test -z "$HANDOFF_TOPIC" || rm {flip} || {{ touch {flip}; false; }}'
    start(project, "a", checks={"test": test})
    do(*RUN)
    assert "flaky" in project.takeover("report").out


@story("Writing Written Landed")
def a_log_that_would_turn_the_target_red_and_a_topic_with_no_work(project, do):
    start(project, checks={"test": "! grep -rs SLOPPY docs"})
    project.log("a", "### Context\nSLOPPY\n### Todos\n- [ ] T1 Write the file\n")
    do(*RUN)
    project.log("b", "### Todos\n- [x] T1 It was done by hand\n")
    do(*RUN)
    assert (project.done(), project.git("ls-files", "docs")) == (["a", "b"], "docs/handoffs/done/b/log.md")


@story("Read")
def a_reading_by_hand(project, do):
    start(project, "a", "b")
    do("read", "a", "b", "--apply", project.write("../reply.json", "{}"))
    assert project.plan()["not_scouted"] == []


@story("Undoing Undone Writing")
def undoing(project, do):
    start(project, "a")
    do(*RUN)
    do("undo", "a", repeated=2)
    assert project.plan()["topics"][0]["todos"][0]["state"] == "open"


@story("Shown Stalled")
def waiting_for_a_person(project, do):
    start(project, "a")
    mine = project.write("a.txt", "mine\n")
    do("next", "--yes", code=3)
    do(*RUN, code=3)
    assert mine.read_text() == "mine\n"
    mine.unlink()
    do(*RUN)
    assert project.landed() == ["a"]


def named(folders):
    return sorted(Path(folder).name for folder in folders)


def outcome(project):
    """All that a user could tell two runs apart by, but for times and commit ids."""
    logs = {str(path.relative_to(project.root)): path.read_text() for path in project.root.glob("docs/**/log.md")}
    files = project.git("ls-tree", "-r", "main").split("\n")
    lanes_folder = project.root.with_name("shop.worktrees")
    return {
        "files": [line.split("\t")[1] if line.endswith(("log.md", "handoff.toml")) else line for line in files],
        "commits": sorted(project.git("log", "--first-parent", "--format=%s", "main").split("\n")),
        "landed": project.landed(),
        "logs": {path: re.findall(r"entry kind=\w+|- \[.\] T\d+", text) for path, text in logs.items()},
        "checkout": [project.git(*args) for args in (["status", "--porcelain"], ["diff"], ["diff", "--cached"])],
        "branches": branches(project),
        "worktrees": named(worktrees(project)),
        "folders": lanes_folder.exists() and named(lanes_folder.iterdir()),
        "lanes": {topic: (lane["state"], lane["attempt"]) for topic, lane in project.lanes().items()},
        "agent calls": Counter((call["role"], call["topic"], call["attempt"]) for call in project.calls()),
    }


@pytest.mark.parametrize("name", STORIES)
def test_a_run_killed_around_each_event_ends_like_an_unbroken_one(project, tmp_path, set_waits, name):
    tell, kinds = STORIES[name]
    if "Foreseen" in kinds:
        set_waits(conflict_watch=0.2)
    unbroken, kills = Project(tmp_path / "unbroken"), project.shared / "kills"

    def through_kills(*args, code=0, repeated=None):
        """`repeated` is the exit code of a command that finds its work done already."""
        result = None
        while result is None or result.code == -signal.SIGKILL:
            result = project.killed(kinds, *args)
        assert result.code in (code, repeated), f"{result.text}\nkilled at:\n{kills.read_text()}"

    tell(unbroken, lambda *args, code=0, repeated=None: unbroken.takeover(*args, code=code))
    tell(project, through_kills)

    assert outcome(project) == outcome(unbroken)
    points = [line.split() for line in kills.read_text().splitlines()]
    for moment in ("before", "after"):
        assert set(kinds) <= {kind for point in points if point[0] == moment for kind in point}


def test_every_kind_of_event_is_killed_in_some_story():
    covered = {kind for _, kinds in STORIES.values() for kind in kinds}
    covered.update(test_pull_request_recovery.KILLED_AROUND)  # these need `gh`
    covered.add("Passed")  # only earlier releases wrote it
    assert covered == {kind.__name__ for kind in Event.__subclasses__()}


SLOW_BUILDER = """
    def builder():
        sh("echo work >> a.txt")
        signal("started")
        wait_for("go")
        return {"learned": "it outlived the run"}
"""


def kill_a_run_at(project, signalled):
    run = project.spawn("takeover", *RUN)
    wait_until((project.shared / signalled).exists)
    run.kill()
    run.wait()


def resume(project):
    """A run in the background, once it has taken the repository over."""
    run = project.spawn("takeover", *RUN)
    wait_until(lambda: f'"pid":{run.pid},' in project.read(".git/handoff/holder.json"))
    project.command(shutil.which("takeover"), "status", code=0)  # a slow start: time enough to do the wrong thing
    return run


def test_an_agent_that_survives_the_kill_is_waited_for_and_never_doubled(project):
    start(project, "a", agent=SLOW_BUILDER)
    kill_a_run_at(project, "started")

    run = resume(project)
    (project.shared / "go").touch()

    assert run.wait(60) == 0
    assert len(project.calls("builder")) == 1
    assert project.read("a.txt") == "work\n"
    assert "it outlived the run" in project.read("docs/handoffs/done/a/log.md")


def test_an_agent_that_dies_with_the_run_is_called_again_at_no_cost(project):
    agent = """
        def builder():
            if first("call"):
                write("half.txt")
                signal("started")
                wait_for("never")
            write("a.txt")
    """
    start(project, "a", agent=agent, run={"attempts": 1})
    kill_a_run_at(project, "started")
    pid = project.calls("builder")[0]["pid"]
    project.command("sh", "-c", f"kill -9 {pid}", code=0)

    project.run()

    assert [call["attempt"] for call in project.calls("builder")] == [1, 1]
    assert project.read("half.txt") == project.read("a.txt") == "done\n"


def test_a_check_that_survives_the_kill_is_ended(project):
    note = project.shared / "pid"
    start(
        project, "a", checks={"test": f"test -e {note} || {{ echo $$ > {note}.new; mv {note}.new {note}; sleep 90; }}"}
    )
    kill_a_run_at(project, "pid")

    assert project.run()["finished"]

    assert not is_alive(note.read_text())


def test_a_fast_forward_outlives_the_kill_and_lands_once(project):
    start(project, "a")
    slow = f"touch {project.shared}/landing; until test -e {project.shared}/go; do sleep 0.05; done"
    project.git("config", "filter.slow.smudge", f'if test "$(pwd -P)" = {project.root}; then {slow}; fi; cat')
    project.write(".git/info/attributes", "a.txt filter=slow\n")
    kill_a_run_at(project, "landing")

    run = resume(project)
    (project.shared / "go").touch()

    assert run.wait(60) == 0, run.output.read_text()
    assert (project.landed(), project.done()) == (["a"], ["a"])
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("cut", [1, 25], ids=["only the newline", "half the line"])
def test_a_torn_last_line_of_the_journal_is_ignored(project, cut):
    start(project, "a")
    project.next()
    project.takeover("submit", "a")
    journal(project).write_bytes(journal(project).read_bytes()[:-cut])

    assert project.lanes()["a"]["state"] == "building"
    lane = project.run()["lanes"][0]
    assert (lane["state"], lane["attempt"]) == ("closed", 1)


def test_a_deleted_worktrees_folder_is_made_again(project):
    start(project, "a")
    project.next()
    shutil.rmtree(project.root.with_name("shop.worktrees"))

    assert project.run()["finished"]

    assert project.read("a.txt") == "done\n"


@pytest.mark.parametrize("reached", ["an empty folder", "no HEAD yet", "no files yet"])
def test_a_worktree_whose_making_was_killed_is_made_again(project, reached):
    start(project, "a")
    died = project.killed(["Prepared"], *RUN)
    assert died.code == -signal.SIGKILL
    folder, private = project.root.with_name("shop.worktrees") / "a", project.root / ".git/worktrees/a"
    # What git has written at three moments of `worktree add`.
    (private / "locked").write_text("initializing\n")
    (private / "index").unlink()
    for path in folder.iterdir():
        if path.name != ".git" or reached == "an empty folder":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name in {"an empty folder": ["HEAD", "commondir", "gitdir"], "no HEAD yet": ["HEAD", "commondir"]}.get(
        reached, []
    ):
        (private / name).unlink()

    assert project.run()["finished"]

    assert (project.read("README.md"), project.read("a.txt")) == ("# shop\n", "done\n")
    assert worktrees(project) == []


@pytest.mark.parametrize("prefix", ["takeover--", ".handoff-"], ids=["this release", "an earlier one"])
def test_a_worktree_whose_removal_was_killed_is_gone_by_the_end(project, prefix):
    start(project, "a")
    spare = project.root.with_name("shop.worktrees") / f"{prefix}checks-9"
    project.git("worktree", "add", "-q", "--detach", str(spare))
    spare.rename(spare.with_name(f"{prefix}gone-{spare.name}"))  # git was to be told next

    assert project.run()["finished"]

    assert worktrees(project) == []
    assert not spare.parent.exists()
