"""A hook or a check that will not end is ended, with all that it started."""

import signal

import pytest

from support.meddling import SHORT, hook
from support.observing import builders, is_alive
from support.project import start, wait_until


def hanging(project):
    return f"sleep 300 & echo $! > {project.shared}/pid; wait"


@pytest.mark.parametrize("name", ["commit-msg", "pre-commit"])
def test_a_hook_that_hangs_on_a_lanes_commit_fails_the_run(project, name):
    start(project, "a", checks={"timeout": SHORT})
    hook(project, name, hanging(project))

    assert "timed out" in project.takeover("run", "--yes", code=1).text

    assert not is_alive((project.shared / "pid").read_text())
    assert len(builders(project)) <= 1


@pytest.mark.parametrize("name", ["pre-commit", "post-merge"], ids=["pre-commit of a log", "post-merge"])
def test_a_hook_that_hangs_on_a_landing_does_not_stop_it(project, steps, name):
    start(project, "a", checks={"timeout": SHORT})
    steps.approved()
    steps.release()
    hook(project, name, hanging(project))

    assert "timed out" in project.takeover("run", "--yes").text

    assert not is_alive((project.shared / "pid").read_text())
    assert builders(project) == []


@pytest.mark.parametrize(("command", "what"), [("run", "test"), ("run", "hook"), ("doctor", "test")])
def test_a_second_ctrl_c_ends_what_ignored_the_first(project, set_waits, command, what):
    set_waits(grace=300)
    note = project.shared / "pid"
    stubborn = f"trap 'touch {project.shared}/told' TERM; echo $$ > {note}.new; mv {note}.new {note}"
    stubborn += "; while :; do sleep 0.1; done"
    start(project, "a", checks={"test": stubborn if what == "test" else ""})
    hook(project, "pre-commit", stubborn)
    run = project.spawn("takeover", command, "--yes")
    wait_until(note.exists)

    run.send_signal(signal.SIGINT)
    wait_until((project.shared / "told").exists)
    run.send_signal(signal.SIGINT)

    assert run.wait(60) == 130
    assert not is_alive(note.read_text())
