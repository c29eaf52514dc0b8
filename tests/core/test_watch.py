"""`takeover run --watch` serves a project all day."""

import os
import signal
import time

from support.observing import start, worktrees
from support.project import wait_until


def watch(project):
    """A watching run, once it has finished the topic `first`."""
    run = project.spawn("takeover", "run", "--watch", "--yes")
    wait_until(lambda: "first" in project.done() and not worktrees(project))
    return run


def test_it_takes_new_handoffs_and_answers_as_they_arrive(project):
    start(project, "first")
    run = watch(project)

    project.log("second")
    project.log("asked", "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 Which colour?\n")
    wait_until(lambda: "second" in project.done())
    assert project.calls(topic="asked") == []
    project.takeover("answer", "asked#Q1", "Green, please")
    wait_until(lambda: "asked" in project.done())
    run.send_signal(signal.SIGINT)

    assert run.wait(60) == 130
    assert project.landed() == ["first", "second", "asked"]
    assert "Green, please" in project.calls("builder", "asked")[0]["brief"]


def test_off_a_terminal_it_still_says_what_it_waits_for(project):
    project.log("asked", "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 Which colour?\n")
    start(project, "first")

    run = watch(project)

    wait_until(lambda: "Which colour?" in run.output.read_text(), 20)


def test_it_leaves_half_written_logs_alone(project, set_waits):
    set_waits(settle=3)  # ten times the pause between two writes below
    start(project, "first")
    os.utime(project.root / "docs/handoffs/first/log.md", (0, 0))  # settled long ago
    watch(project)

    project.handoff("new", "scaffold")
    project.log("hinted", "### Todos\n- [ ] T1 Write it\n  - accept: <!-- fill: what can be seen -->\n")
    project.write("docs/handoffs/empty/log.md", "")
    project.log("prose", "# Prose\n\n### Context\nThe todos are still to come.\n")
    growing = project.log("growing", "### Todos\n")
    project.log("whole")
    todos = []
    while "whole" not in project.done() and len(todos) < 200:
        todos.append(f"T{len(todos) + 1}")
        with growing.open("a") as file:
            file.write(f"- [ ] {todos[-1]} Write part {len(todos)}\n")
        time.sleep(0.3)
    wait_until(lambda: "growing" in project.done())

    assert project.done() == ["first", "growing", "whole"]
    assert {call["topic"] for call in project.calls()} == {"first", "growing", "whole"}
    assert [call["todos"] for call in project.calls("builder", "growing")] == [todos]


def test_a_command_that_arrives_later_waits_for_consent_that_can_be_given_beside_it(project):
    start(project, "first")
    watch(project)
    ran = project.shared / "ran"

    project.log("pulled", f"### Todos\n- [ ] T1 Write it\n  - check: `touch {ran}`\n")
    project.log("plain")
    wait_until(lambda: "plain" in project.done())
    assert project.calls(topic="pulled") == [] and not ran.exists()

    hint = next(p["hint"] for p in project.takeover("status", "--json").json["problems"] if p["topic"] == "pulled")
    project.command(*hint.split("`")[1].split())
    wait_until(lambda: "pulled" in project.done(), 20)
    assert ran.exists()


def test_it_carries_on_once_a_red_target_is_repaired(project):
    broken = project.write("broken", "")
    start(project, "a", checks={"test": "test ! -e broken"})
    run = project.spawn("takeover", "run", "--watch", "--yes")
    wait_until(lambda: "already red" in run.output.read_text())
    assert project.calls() == []

    broken.unlink()
    project.commit("Repair")

    wait_until(lambda: project.done() == ["a"])


def test_it_cannot_be_combined_with_json(project):
    assert "--watch" in project.takeover("run", "--watch", "--json", code=2).json["error"]["message"]
