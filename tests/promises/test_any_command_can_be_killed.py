"""Any command can be killed.

Running the same command again carries on, and nothing lands twice. An agent that outlived the kill is waited for.
What a kill leaves half made, and a kill that meets a reset, are in core/test_recovery.py.
"""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
from real_tools import test_pull_request_recovery

from handoff_takeover.core.journal.events import Event
from handoff_takeover.report import status
from support.background import Background
from support.library import workspace
from support.observing import branches, is_alive, journal, worktrees
from support.project import Project, start, wait_until

RUN = ("run", "--yes")
STORIES = {}
UNBROKEN = Path(__file__).with_name("unbroken")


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


@story(
    "Shown Stalled Gating Gated Resumed Landing Requeued LogUpdate LogUpdateEnded Landed Logged Closing Closed Cleaned"
    " Ended Undoing Undone"
)
def waiting_landing_and_undoing_in_a_dirty_checkout(project, do):
    start(project, "a")
    project.write("staged.txt", "staged\n")
    project.git("add", "staged.txt")
    project.write("README.md", "unstaged\n")
    project.write("docs/handoffs/a/notes.txt", "an untracked attachment\n")
    in_the_way = project.write("a.txt", "mine\n")
    do("next", "--yes", code=3)
    do(*RUN, code=3)
    assert in_the_way.read_text() == "mine\n"
    in_the_way.unlink()
    do(*RUN)
    assert project.landed() == project.done() == ["a"]
    do("undo", "a", repeated=2)
    assert project.plan()["topics"][0]["todos"][0]["state"] == "open"


@story("Generated Noted Returned Moved")
def a_rejection_and_a_late_commit(project, do):
    project.opened = (".git",)  # the reviewer stands in for the person, who commits in the lane
    project.write(".gitignore", "*.out\n")
    agent = """
        def builder():
            sh(f"echo round {attempt} >> a.txt; echo {{}} > package.json; touch .env")
        def reviewer():
            if attempt == 1:
                return {"verdict": "changes", "findings": ["once more"]}
            if first("late"):
                sh("git -C ../a commit -q --allow-empty -m Late")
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


@story("InLine Returned Synced Built")
def a_joint_behind_another_lane(project, do):
    agent = f"""
        def has_happened(event):
            return event in Path({str(journal(project))!r}).read_text()
        def builder():
            write("README.md", f"# shop\\n{{topic}}\\n")
            while topic == "b" and not has_happened('"verified"'):
                time.sleep(0.05)
        def reviewer():
            while not has_happened('"behind"'):
                time.sleep(0.05)
            return APPROVE
    """
    start(project, "a", "b", agent=agent, run={"timeout": 60})
    do(*RUN)
    assert project.read("README.md") == "# shop\na\nb\n"


@story("Failed Retried Abandoned Cleaned")
def failing_retrying_and_abandoning(project, do):
    agent = "def builder(): sh('echo more >> a.txt')"
    start(project, "a", agent=agent, checks={"test": "test ! -e a.txt"}, run={"attempts": 1})
    do(*RUN, code=1)
    do("retry", "a", repeated=2)
    do(*RUN, code=1)
    do("abandon", "a")
    assert project.git("show", "handoff/a:a.txt") == "more\nmore"


@story("CheckoutChanged Relocated Flaked")
def a_stray_write_a_moved_worktree_and_a_flaky_test(project, do):
    project.opened = (".", ".git")
    agent = f"def builder(): write('a.txt'); write({str(project.root / 'stray.txt')!r})"
    flip = project.shared / "flip"
    fails_every_other_time_in_a_lane = f'test -z "$HANDOFF_TOPIC" || rm {flip} || {{ touch {flip}; false; }}'
    start(project, "a", agent=agent, checks={"test": fails_every_other_time_in_a_lane})
    do("next", "--yes", code=3)
    project.git("worktree", "move", "../shop.worktrees/a", "../elsewhere")
    do(*RUN)
    assert "stray.txt" in project.takeover("status").text
    assert "flaky" in project.takeover("report").out


@story("Checked Unexplained")
def a_red_target_and_a_test_that_changes(project, do):
    project.write("tests/check.sh", "false\n")
    agent = "def builder(): write('tests/check.sh', 'true')"
    start(project, "a", agent=agent, checks={"test": "sh tests/check.sh", "proof": "require"})
    do(*RUN, code=1)
    do(*RUN, "--allow-red-base", code=3)
    assert len(project.calls("reviewer")) == 2


@story("LogUpdate LogUpdateEnded Landed")
def a_log_that_would_turn_the_target_red_and_a_topic_with_no_work(project, do):
    start(project, checks={"test": "! grep -rs SLOPPY docs"})
    project.log("a", "### Context\nSLOPPY\n### Todos\n- [ ] T1 Write the file\n")
    do(*RUN)
    project.log("b", "### Todos\n- [x] T1 It was done by hand\n")
    do(*RUN)
    assert (project.done(), project.git("ls-files", "docs")) == (["a", "b"], "docs/handoffs/done/b/log.md")


@story("StoodStill Accepted LogUpdate Landed")
def findings_that_the_person_looks_at_first(project, do):
    start(project, agent="def builder(): write('docs/handoffs/a/found.md')")
    project.log("a", "---\nreview: person\n---\n### Todos\n- [ ] T1 Find out\n")
    do(*RUN, code=3)
    do("review", "a", "--approve", repeated=2)
    do(*RUN)
    assert project.git("show", "main:docs/handoffs/done/a/found.md") == "done"


@story("Reopened Undone")
def an_undo_that_conflicts(project, do):
    agent = "def builder(): write('README.md', 'later' if todos == ['T2'] else 'a')"
    start(project, "a", agent=agent)
    project.run()
    project.write("README.md", "a, later")
    project.commit()
    do("undo", "a", repeated=2)
    assert project.read("README.md") == "later"


@story("Read")
def a_reading_by_hand(project, do):
    start(project, "a", "b")
    do("read", "a", "b", "--apply", project.write("../reply.json", "{}"))
    assert project.plan()["not_scouted"] == []


def named(folders):
    """How many worktrees the checks take depends on the machine, so theirs count as one."""
    return sorted({re.sub(r"--checks-\d+", "--checks", Path(folder).name) for folder in folders})


def outcome(project):
    """All that a user could tell two runs apart by, but for times and commit ids."""
    logs = {str(path.relative_to(project.root)): path.read_text() for path in project.root.glob("docs/**/log.md")}
    files = project.git("ls-tree", "-r", "main").split("\n")
    lanes_folder = project.root.with_name("shop.worktrees")
    lanes = status.gather(workspace(project)).lanes
    return {
        "files": [line.split("\t")[1] if line.endswith(("log.md", "handoff.toml")) else line for line in files],
        "commits": sorted(project.git("log", "--first-parent", "--format=%s", "main").split("\n")),
        "landed": project.landed(),
        "logs": {path: re.findall(r"entry kind=\w+|- \[.\] T\d+", text) for path, text in logs.items()},
        "checkout": [project.git(*args) for args in (["status", "--porcelain"], ["diff"], ["diff", "--cached"])],
        "branches": branches(project),
        "worktrees": named(worktrees(project)),
        "folders": lanes_folder.exists() and named(lanes_folder.iterdir()),
        "lanes": {lane.topic: f"{lane.state} {lane.attempt}" for lane in lanes},
        "agent calls": sorted("{role} {topic} {attempt}".format(**call) for call in project.calls()),
    }


def unbroken_outcomes(name, folder):
    """The outcome of each command of a story if nothing is killed. Delete its file to have it recorded again."""
    path = UNBROKEN / f"{name}.json"
    if not path.exists():
        project = Project(folder)
        outcomes = []

        def in_one_go(*args, code=0, repeated=None):
            project.takeover(*args, code=code)
            outcomes.append(outcome(project))

        tell, _ = STORIES[name]
        tell(project, in_one_go)
        path.write_text(json.dumps(outcomes, indent=1) + "\n")
    return json.loads(path.read_text())


@pytest.mark.parametrize("name", STORIES)
def test_a_command_killed_around_each_event_ends_like_an_unbroken_one(project, tmp_path, set_waits, name):
    tell, kinds = STORIES[name]
    if "ConflictPredicted" in kinds:
        set_waits(conflict_watch=0.2)
    expected = unbroken_outcomes(name, tmp_path / "unbroken")
    kills = project.shared / "kills"

    def through_kills(*args, code=0, repeated=None):
        """`repeated` is the exit code of a command that finds its work done already."""
        result = project.killed(kinds, *args)
        while result.code == -signal.SIGKILL:
            result = project.killed(kinds, *args)
        assert result.code in (code, repeated), f"{result.text}\nkilled at:\n{kills.read_text()}"
        assert outcome(project) == expected.pop(0), f"after {args}. If that is meant, delete unbroken/{name}.json"

    tell(project, through_kills)

    points = [line.split() for line in kills.read_text().splitlines()]
    for moment in ("before", "after"):
        assert set(kinds) <= {kind for point in points if point[0] == moment for kind in point}


def test_every_kind_of_event_is_killed_in_some_story():
    covered = {kind for _, kinds in STORIES.values() for kind in kinds}
    covered.update(test_pull_request_recovery.KILLED_AROUND)  # these need `gh`
    assert covered == {kind.__name__ for kind in Event.__subclasses__()}


def kill_a_run_at(project, *signalled):
    with Background(project, *RUN) as run:
        wait_until(lambda: all((project.shared / name).exists() for name in signalled))
        run.stop(signal.SIGKILL)


def test_an_agent_that_survives_the_kill_is_waited_for_and_one_that_dies_is_called_again_at_no_cost(project):
    agent = """
        def builder():
            if topic == "survives":
                sh("echo work >> survives.txt")
                signal(topic)
                wait_for("go")
                return {"learned": "it outlived the run"}
            if first("call"):
                write("half.txt")
                signal(topic)
                wait_for("never")
            write("whole.txt")
    """
    start(project, "survives", "dies", agent=agent, run={"attempts": 1})
    kill_a_run_at(project, "survives", "dies")
    os.kill(project.calls("builder", "dies")[0]["pid"], signal.SIGKILL)

    with Background(project, *RUN) as run:
        wait_until(lambda: project.calls("reviewer", "dies"))  # time enough to do the wrong thing to the other
        (project.shared / "go").touch()
        assert run.wait().code == 0

    assert len(project.calls("builder", "survives")) == 1
    assert project.read("survives.txt") == "work\n"
    assert "it outlived the run" in project.read("docs/handoffs/done/survives/log.md")
    assert [call["attempt"] for call in project.calls("builder", "dies")] == [1, 1]
    assert project.read("half.txt") == project.read("whole.txt") == "done\n"


def test_a_check_that_survives_the_kill_is_ended_and_a_fast_forward_is_waited_for(project):
    note = project.shared / "pid"
    hangs_once = f"test -e {note} || {{ echo $$ > {note}.new; mv {note}.new {note}; sleep 90; }}"
    start(project, "a", checks={"test": hangs_once})
    slow = f"touch {project.shared}/landing; until test -e {project.shared}/go; do sleep 0.05; done"
    project.git("config", "filter.slow.smudge", f'if test "$(pwd -P)" = {project.root}; then {slow}; fi; cat')
    project.write(".git/info/attributes", "a.txt filter=slow\n")

    kill_a_run_at(project, "pid")
    kill_a_run_at(project, "landing")
    assert not is_alive(note.read_text())

    with Background(project, *RUN) as run:
        time.sleep(0.5)  # time enough to do the wrong thing
        (project.shared / "go").touch()
        assert run.wait().code == 0, run.wait().text

    assert (project.landed(), project.done()) == (["a"], ["a"])
    assert project.git("status", "--porcelain") == ""
