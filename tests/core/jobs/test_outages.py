"""What happens at night: a service fails, a reviewer falls silent, the run is killed, and the person is called."""

import json
import os
import pty
import subprocess
import sys
import time

import pytest

from handoff_takeover.core.jobs.outages import Paused
from support.meddling import SHORT
from support.observing import is_alive
from support.project import wait_until

LIMITED = "def builder():\n    print('額度用完', file=sys.stderr)\n    sys.exit(75)"
SLOW = "def builder():\n    signal('working')\n    wait_for('go')\n    write('a.txt')"
ASKS = "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 要保留 $(touch oops) 嗎？\n"


def start(project, agent="", topics="a", **run):
    project.configure(agent, checks={}, run={"attempts": 1, **run})
    for topic in topics:
        project.log(topic)
    project.commit()


def transcripts(project):
    """How many calls were made. An agent that times out may not have come as far as noting its own."""
    return len(list(project.root.glob(".git/handoff/calls/*")))


def run_until_working(project):
    running = project.spawn("takeover", "run", "--yes")
    wait_until((project.shared / "working").exists)
    return running


@pytest.fixture
def stand_in(tmp_path, environment, monkeypatch):
    """`stand_in(name, script)` puts a shell script on the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def make(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return make


def test_a_limit_is_waited_out_at_no_cost_while_other_lanes_land(project):
    agent = """
        def builder():
            if topic == "a" and "b.txt" not in sh("git ls-tree main"):
                sys.exit(75)
            write(f"{topic}.txt")
    """
    start(project, agent, "ab", wait=60)

    assert project.run()["finished"]

    assert project.landed() == ["b", "a"]
    assert [call["attempt"] for call in project.calls("builder", "a")][:2] == [1, 1]


def test_waiting_is_bounded_and_the_next_run_carries_on(project):
    start(project, LIMITED, wait=0.1)

    said = project.takeover("run", "--yes", code=3).text

    assert "run.wait" in said and "額度用完" in said
    assert len(project.calls()) > 1
    (project.shared / "behaviour.py").write_text("")
    assert project.run()["finished"]


def test_with_no_time_to_wait_a_limited_agent_is_called_once(project, steps):
    start(project, LIMITED, wait=0)
    lane = steps.start()

    with pytest.raises(Paused, match=r"outlasts `run\.wait`: 額度用完"):
        steps.call(lane)

    assert (len(project.calls()), lane.phase, lane.failures) == (1, "building", 0)


def test_a_long_wait_is_shown_and_tell_cuts_it_short(project, set_waits):
    set_waits(first_rate_limit=200)
    start(project, "def builder():\n    sys.exit(75) if first('call') else write('a.txt')")
    running = project.spawn("takeover", "run", "--yes")
    wait_until(lambda: "trying again at" in running.output.read_text())
    assert "trying again at" in project.lanes()["a"]["activity"]

    project.takeover("tell", "a", "Try now")

    assert running.wait(30) == 0


@pytest.mark.parametrize(("ending", "timeout"), [("sys.exit(1)", 60), ("time.sleep(60)", SHORT)])
def test_no_other_ending_of_a_configured_program_is_an_outage_whatever_it_prints(project, ending, timeout):
    start(
        project,
        f"def builder():\n    print('429 rate limit; not logged in', flush=True)\n    {ending}",
        timeout=timeout,
    )

    assert project.run(code=1)["lanes"][0]["state"] == "failed"

    assert transcripts(project) == 1


def test_a_program_that_fails_at_start_up_pauses_the_run_at_no_cost(project, steps, stand_in):
    stand_in("claude", "echo \"error: unknown option '--verbose'\" >&2; exit 1")
    start(project)
    lane = steps.start()

    with pytest.raises(Paused, match="unknown option '--verbose'") as paused:
        steps.call(lane, "claude")

    assert "takeover doctor" in str(paused.value.hint)
    steps.call(lane)
    assert (steps.verify(lane), project.calls("builder")[0]["attempt"]) == (None, 1)


def assert_asks_the_person(status, why):
    [need] = status["needs"]
    assert why in need["message"]
    assert all(words in need["hint"] for words in ("takeover show a --diff", "takeover review a", "takeover retry a"))


def test_a_reviewer_with_no_verdict_is_asked_again_and_then_the_person_is(project):
    start(project, "def reviewer():\n    return 'Looks fine to me'")

    for _ in range(2):
        assert_asks_the_person(project.run(code=3), "no verdict")
        assert [call["role"] for call in project.calls()] == ["builder", "reviewer", "reviewer"]

    assert project.landed() == []
    (project.shared / "behaviour.py").write_text("")
    project.takeover("retry", "a")
    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1


@pytest.mark.parametrize(
    ("silence", "timeout", "why"),
    [("return None", 60, "no verdict"), ("return {}", 60, "no verdict"), ("time.sleep(60)", 0.1, "timed out")],
)
def test_silence_is_no_approval_and_the_person_can_give_one(project, steps, silence, timeout, why):
    start(project, f"def reviewer():\n    {silence}", timeout=timeout)
    lane = steps.in_review()

    steps.call(lane)
    assert not lane.worker.awaits_person
    steps.call(lane)

    assert lane.worker.awaits_person and transcripts(project) == 2
    assert_asks_the_person(steps.status(), why)
    steps.release()
    project.takeover("review", "a", "--approve")
    assert (steps.lane().phase, steps.lane().work.round) == ("approved", 1)


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_machine_is_kept_awake_only_while_the_run_works(project, stand_in, is_killed):
    note = project.shared / "awake"
    stand_in("caffeinate", f'echo $$ >> {note}; shift; exec "$@"')
    start(project, SLOW, reviewer="person")
    running = run_until_working(project)
    wait_until(lambda: note.exists() and any(map(is_alive, note.read_text().split())), 10)

    if is_killed:
        running.kill()
    (project.shared / "go").touch()

    running.wait(60)
    wait_until(lambda: not any(map(is_alive, note.read_text().split())), 10)


def test_a_surviving_agent_whose_environment_is_hidden_is_found_and_not_doubled(project):
    start(project, SLOW)
    killed = run_until_working(project)
    killed.kill()
    killed.wait()
    as_on_macos = (
        "import psutil, sys; psutil.Process.environ = lambda _: {}\n"
        "from handoff_takeover.cli.main import takeover; sys.exit(takeover())"
    )

    running = project.spawn(sys.executable, "-c", as_on_macos, "run", "--yes")
    wait_until(lambda: project.status()["running"] == running.pid)
    time.sleep(0.4)  # time enough to start a second builder
    (project.shared / "go").touch()

    assert running.wait(60) == 0
    assert (project.landed(), len(project.calls("builder"))) == (["a"], 1)


def notified(project):
    path = project.shared / "events"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_notify_needs_consent(project):
    start(project, reviewer="person")
    project.run(code=3)
    start(project, reviewer="person", notify=f"cat >> {project.shared}/events")

    assert "notify" in project.takeover("run", code=3).text
    assert notified(project) == []


def test_the_person_is_told_of_each_cause_once_while_work_goes_on_and_of_the_end(project, set_waits):
    set_waits(glance=0.05)
    start(project, SLOW, notify=f'cat >> {project.shared}/events; echo "$HANDOFF_MESSAGE"', reviewer="person")
    project.log("db", ASKS)
    running = run_until_working(project)
    wait_until(lambda: notified(project))
    time.sleep(0.3)
    (project.shared / "go").touch()

    assert running.wait(60) == 3
    question, review, end = notified(project)
    assert (question["event"], question["topic"], review["topic"]) == ("needs_you", "db", "a")
    assert "要保留 $(touch oops) 嗎？" in question["message"]
    assert "takeover show a --diff" in review["hint"]
    assert (end["event"], end["exit"]) == ("ended", 3)
    assert not (project.root / "oops").exists()


def test_a_notify_that_fails_stops_nothing(project):
    start(project, notify=f"cat >> {project.shared}/events; echo noise; no-such-program")
    assert project.run()["finished"]
    assert [(event["event"], event["exit"]) for event in notified(project)] == [("ended", 0)]


def test_only_a_terminal_gets_a_bell(project):
    start(project, reviewer="person")
    assert "\a" not in project.takeover("run", "--yes", code=3).text
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)

    subprocess.run(["takeover", "run", "--json"], cwd=project.root, stdout=subprocess.DEVNULL, stderr=theirs)

    assert b"\a" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
