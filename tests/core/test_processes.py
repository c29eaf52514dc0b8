"""Children, signals, a second takeover, large input and output, and a disk that refuses."""

import signal
import sys
from pathlib import Path

from support.background import Background
from support.observing import is_alive, journal
from support.project import start, wait_until

RUN = ("run", "--yes")
FAMILY = """
    def start_family():
        plain = subprocess.Popen(["sleep", "90"])
        own_session = subprocess.Popen(["sleep", "90"], start_new_session=True)
        no_environment = subprocess.Popen(["env", "-i", shutil.which("sleep"), "90"])
        orphan = sh("sleep 90 > /dev/null & echo $!")
        write(shared / "pids", f"{os.getpid()} {plain.pid} {own_session.pid} {no_environment.pid} {orphan}")
        signal("started")
    import shutil, subprocess
"""
HANGS = f"""{FAMILY}
    def builder():
        write(f"{{topic}}.txt")
        if topic == "a" and not (shared / "go").exists():
            start_family()
            wait_for("go")
"""


def survivors(project, name="pids"):
    return [pid for pid in (project.shared / name).read_text().split() if is_alive(pid)]


def wait_for_the_start(project):
    started = project.shared / "started"
    wait_until(started.exists)
    started.unlink()


def call_the_builder(steps):
    lane = steps.start()
    steps.call(lane)
    return lane


def test_an_agent_that_exits_leaves_no_process_behind_even_one_that_ignores_sigterm(project, steps, set_waits):
    set_waits(grace=0.3)
    agent = f"""{FAMILY}
    def builder():
        import signal as signals
        signals.signal(signals.SIGTERM, signals.SIG_IGN)
        start_family()
        write("a.txt")
    """
    start(project, "a", agent=agent)

    lane = call_the_builder(steps)

    assert survivors(project) == []
    assert (lane.phase, lane.work.built.trouble) == ("built", "")


def test_a_timeout_of_an_agent_or_a_check_ends_the_whole_tree_and_costs_an_attempt(project):
    test = f"test ! -e b.txt || {{ sleep 90 & echo $$ $! > {project.shared}/check-pids; wait; }}"
    start(project, "a", "b", agent=HANGS, checks={"test": test, "timeout": 1}, run={"timeout": 2, "attempts": 1})

    lanes = project.run(code=1)["lanes"]

    assert [lane["state"] for lane in lanes] == ["failed", "failed"]
    for lane in lanes:
        assert "timed out" in lane["reason"]
        assert Path(lane["worktree"], f"{lane['topic']}.txt").exists()
    assert survivors(project) == survivors(project, "check-pids") == []
    assert project.landed() == []


def test_an_interruption_ends_every_child_says_how_to_carry_on_and_blames_no_lane(project):
    hang = f"sleep 90 & echo $$ $! > {project.shared}/gate-pids; touch {project.shared}/started; wait"
    e2e = f"test -e {project.shared}/gate-pids || {{ {hang}; }}"
    start(project, "a", agent=HANGS, checks={"e2e": e2e}, run={"attempts": 1})

    def interrupt(number):
        with Background(project, *RUN) as run:
            wait_for_the_start(project)
            result = run.stop(number)
        assert result.code == 130 and "again to carry on" in result.text, number

    for number in (signal.SIGINT, signal.SIGTERM):
        interrupt(number)
        assert survivors(project) == [], number

    (project.shared / "go").touch()
    interrupt(signal.SIGINT)  # during the gate
    assert survivors(project, "gate-pids") == []
    assert project.lanes()["a"]["state"] == "approved"

    assert project.run()["finished"]


def test_a_rate_limit_costs_no_attempt_and_pauses_the_run_only_if_it_outlasts_the_wait(project):
    start(project, "a", agent="def builder(): sys.exit(75)", run={"attempts": 1, "wait": 0.3})
    assert "rate limit" in project.takeover(*RUN, code=3).text
    earlier = len(project.calls("builder"))

    project.configure("def builder(): sys.exit(75) if first('call') else write('a.txt')", run={"attempts": 1})

    assert project.run()["finished"]
    assert [call["attempt"] for call in project.calls("builder")[earlier:]] == [1, 1]


def test_a_second_takeover_exits_4_and_names_the_first(project):
    start(project, "a", agent=HANGS)

    with Background(project, *RUN) as run:
        wait_for_the_start(project)
        for command in ("run", "next"):
            text = project.takeover(command, "--yes", code=4).text
            assert f"pid {run.pid}" in text and "takeover run --yes" in text

        assert len(survivors(project)) == 5
        (project.shared / "go").touch()
        assert run.wait().code == 0


def test_abandoning_beside_a_live_run_ends_the_agent_and_keeps_its_work(project):
    start(project, "a", agent=HANGS)

    with Background(project, *RUN) as run:
        wait_for_the_start(project)
        project.takeover("abandon", "a")
        assert run.wait().code == 3

    assert survivors(project) == []
    assert project.git("show", "handoff/a:a.txt") == "done"


def test_a_huge_brief_arrives_whole(project, steps):
    project.log("a", "### Context\n" + "Some background.\n\n" * 12_000 + "The end.\n### Todos\n- [ ] T1 Write it\n")
    start(project)

    call_the_builder(steps)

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


def test_a_run_that_cannot_make_its_folder_or_write_its_journal_stops_clearly_and_carries_on_later(project):
    start(project, "a")
    blocker = project.write("../shop.worktrees", "a file is in the way\n")
    assert "shop.worktrees" in project.takeover(*RUN, code=1).text
    blocker.unlink()

    project.next()
    size = journal(project).stat().st_size + 20
    result = project.command(*with_files_limited_to(size, "takeover", *RUN), code=1)
    assert "free space" in result.text and "Traceback" not in result.text

    assert project.run()["finished"]
    assert project.landed() == ["a"]
