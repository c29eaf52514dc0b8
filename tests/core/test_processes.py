"""Children, signals, a second takeover, large input and output, and a disk that refuses."""

import signal
import sys
from pathlib import Path

import pytest

from support.observing import is_alive, journal, start
from support.project import wait_until

FAMILY = """
    def start_family():
        plain = subprocess.Popen(["sleep", "90"])
        own_session = subprocess.Popen(["sleep", "90"], start_new_session=True)
        no_environment = subprocess.Popen(["env", "-i", shutil.which("sleep"), "90"])
        orphan = sh("sleep 90 > /dev/null & echo $!")
        write(shared / "pids", f"{os.getpid()} {plain.pid} {own_session.pid} {no_environment.pid} {orphan}")
        signal("started")
    import shutil
"""
HANGS_ONCE = f"""{FAMILY}
    def builder():
        write("a.txt")
        if first("call"):
            start_family()
            wait_for("go")
"""


def survivors(project):
    return [pid for pid in (project.shared / "pids").read_text().split() if is_alive(pid)]


def started_run(project):
    run = project.spawn("takeover", "run", "--yes")
    wait_until((project.shared / "started").exists)
    return run


def test_an_agent_that_exits_leaves_no_process_behind_even_one_that_ignores_sigterm(project):
    agent = f"""{FAMILY}
    def builder():
        import signal as signals
        signals.signal(signals.SIGTERM, signals.SIG_IGN)
        start_family()
        write("a.txt")
    """
    start(project, "a", agent=agent)

    assert project.run()["finished"]

    assert survivors(project) == []


def test_a_timeout_ends_the_whole_tree_and_costs_an_attempt(project):
    start(project, "a", agent=HANGS_ONCE, run={"timeout": 3, "attempts": 1})

    lane = project.run(code=1)["lanes"][0]

    assert lane["state"] == "failed" and "timed out" in lane["reason"]
    assert survivors(project) == []
    assert Path(lane["worktree"], "a.txt").exists()


def test_a_check_that_hangs_is_ended_and_fails(project):
    test = f"test ! -e a.txt || {{ sleep 90 & echo $$ $! > {project.shared}/pids; wait; }}"
    start(project, "a", checks={"test": test, "timeout": 1}, run={"attempts": 1})

    assert "timed out" in project.run(code=1)["lanes"][0]["reason"]

    assert survivors(project) == []
    assert project.landed() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_an_interruption_ends_every_child_and_says_how_to_carry_on(project, number):
    start(project, "a", agent=HANGS_ONCE, run={"attempts": 1})
    run = started_run(project)

    run.send_signal(number)

    assert run.wait(60) == 130
    assert survivors(project) == []
    assert "again to carry on" in run.output.read_text()
    assert project.run()["finished"]


def test_ctrl_c_during_the_gate_ends_the_check_and_blames_no_lane(project):
    hang = f"sleep 90 & echo $$ $! > {project.shared}/pids; touch {project.shared}/started; wait"
    start(project, "a", checks={"e2e": f"test -e {project.shared}/pids || {{ {hang}; }}"}, run={"attempts": 1})
    run = started_run(project)

    run.send_signal(signal.SIGINT)

    assert run.wait(60) == 130
    assert survivors(project) == []
    assert project.lanes()["a"]["state"] == "approved"
    assert project.run()["finished"]


def test_a_rate_limit_costs_no_attempt(project):
    agent = "def builder(): sys.exit(75) if first('call') else write('a.txt')"
    start(project, "a", agent=agent, run={"attempts": 1})

    assert project.run()["finished"]

    assert [call["attempt"] for call in project.calls("builder")] == [1, 1]


def test_a_rate_limit_that_outlasts_the_timeout_pauses_the_run(project):
    start(project, "a", agent="def builder(): sys.exit(75)", run={"attempts": 1, "timeout": 2})

    assert "rate limit" in project.takeover("run", "--yes", code=3).text

    project.configure(run={"attempts": 1})
    assert project.run()["finished"]


def test_a_second_takeover_exits_4_and_names_the_first(project):
    start(project, "a", agent=HANGS_ONCE)
    run = started_run(project)

    for command in ("run", "next"):
        text = project.takeover(command, "--yes", code=4).text
        assert f"pid {run.pid}" in text and "takeover run --yes" in text

    assert len(survivors(project)) == 5
    (project.shared / "go").touch()
    assert run.wait(60) == 0


def test_a_live_run_notices_what_is_recorded_beside_it(project):
    agent = """
        def builder():
            write(f"{topic}.txt")
            if topic == "slow":
                signal("started")
                wait_for("go")
    """
    project.log("asked", "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 Which colour?\n")
    project.log("dropped", "---\ndepends_on: [slow]\n---\n### Todos\n- [ ] T1 Write it\n")
    start(project, "slow", agent=agent, run={"reviewer": "person"})
    run = started_run(project)

    project.takeover("answer", "asked#Q1", "Green")
    project.takeover("drop", "dropped#T1", "--why", "Not needed")
    project.handoff("send", "slow", "Hurry up", "--from", "person")
    project.takeover("submit", "slow")
    wait_until(lambda: project.lanes().get("asked", {}).get("state") == "reviewing")
    project.takeover("review", "asked", "--approve")
    wait_until(lambda: project.done() == ["asked", "dropped"])
    (project.shared / "go").touch()

    assert run.wait(60) == 3
    assert project.landed() == ["asked"]
    assert project.lanes()["slow"]["state"] == "reviewing"
    assert ["Hurry up" in call["brief"] for call in project.calls("builder", "slow")] == [False, True]


def test_abandoning_beside_a_live_run_ends_the_agent_and_keeps_its_work(project):
    start(project, "a", agent=HANGS_ONCE)
    run = started_run(project)

    project.takeover("abandon", "a")

    assert run.wait(60) == 3
    assert survivors(project) == []
    assert project.git("show", "handoff/a:a.txt") == "done"


def test_a_huge_brief_arrives_whole(project):
    project.log("a", "### Context\n" + "Some background.\n\n" * 12_000 + "The end.\n### Todos\n- [ ] T1 Write it\n")
    start(project)

    project.run()

    brief = project.calls("builder")[0]["brief"]
    assert len(brief) > 200_000 and "The end." in brief


def test_an_agent_that_prints_100_mb_and_never_reads_its_brief_blocks_nothing(project):
    project.log("a", "### Context\n" + "Some background.\n\n" * 12_000 + "### Todos\n- [ ] T1 Write it\n")
    noisy = '[agents.noisy]\ncommand = ["sh", "-c", "head -c 100000000 /dev/zero; echo done > a.txt"]'
    start(project, run={"agent": "noisy", "reviewer": "scripted"}, extra=noisy)

    result = project.takeover("run", "--yes")

    assert project.landed() == ["a"]
    assert len(result.text) < 10_000
    for output in project.root.glob(".git/handoff/calls/*/stdout"):
        output.unlink()  # pytest keeps the folders of its last runs


def with_files_limited_to(size, *argv):
    """To a program, this limit is a disk that fills up in the middle of a write."""
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    return sys.executable, "-c", f"import os, resource, sys; {limit}; os.execvp(sys.argv[1], sys.argv[1:])", *argv


def test_a_full_disk_is_a_clear_error_and_leaves_the_log_whole(project):
    log = project.log("a", "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 Which colour?\n")
    before = log.read_bytes()

    result = project.command(*with_files_limited_to(len(before) + 20, "takeover", "answer", "a#Q1", "Green"), code=1)

    assert "log.md" in result.text and "free space" in result.text
    assert log.read_bytes() == before


def test_a_run_whose_journal_cannot_grow_stops_clearly_and_carries_on_later(project):
    start(project, "a")
    project.next()
    size = journal(project).stat().st_size + 20

    result = project.command(*with_files_limited_to(size, "takeover", "run", "--yes"), code=1)

    assert "free space" in result.text and "Traceback" not in result.text
    assert project.run()["finished"]
    assert project.landed() == ["a"]


def test_a_worktrees_folder_that_cannot_be_made_is_a_clear_error(project):
    start(project, "a")
    blocker = project.write("../shop.worktrees", "a file is in the way\n")

    assert "shop.worktrees" in project.takeover("run", "--yes", code=1).text

    blocker.unlink()
    assert project.run()["finished"]
