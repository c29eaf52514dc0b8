"""`takeover run --watch` serves a project all day."""

import signal
import time

from support.background import Background
from support.commands_that_ran import ran, touch, with_check
from support.observing import worktrees
from support.project import start, wait_until

WATCH = ("run", "--watch", "--yes")
QUESTION = "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 Which colour?\n"


def test_it_takes_a_repair_a_handoff_an_answer_and_consent_as_they_arrive_and_says_what_it_waits_for(project):
    broken = project.write("broken", "")
    start(project, "first", checks={"test": "test ! -e broken"})
    run = project.spawn("takeover", *WATCH)
    wait_until(lambda: "already red" in run.output.read_text())
    assert project.calls() == []

    broken.unlink()
    project.commit("Repair")
    wait_until(lambda: project.done() == ["first"] and not worktrees(project))

    project.log("asked", QUESTION)
    project.log("pulled", with_check(touch(project, "check")))
    project.log("plain")
    wait_until(lambda: "plain" in project.done() and "Which colour?" in run.output.read_text())
    assert project.calls(topic="asked") == project.calls(topic="pulled") == ran(project) == []

    needs = project.status()["needs"]
    hint = next(need["hint"] for need in needs if need["topic"] == "pulled")
    project.command(*hint.split("`")[1].split())
    project.takeover("answer", "asked#Q1", "Green, please")
    wait_until(lambda: {"asked", "pulled"} <= set(project.done()))
    assert "Green, please" in project.calls("builder", "asked")[0]["brief"]
    assert ran(project) == ["check"]

    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 130
    first, second, *others = project.landed()
    assert (first, second, sorted(others)) == ("first", "plain", ["asked", "pulled"])


def test_it_leaves_half_written_logs_alone(project, set_waits):
    set_waits(settle=1)  # twenty times the pause between two writes below
    start(project)

    with Background(project, *WATCH):
        project.handoff("new", "scaffold")
        project.log("hinted", "### Todos\n- [ ] T1 Write it\n  - accept: <!-- fill: what can be seen -->\n")
        project.write("docs/handoffs/empty/log.md", "")
        project.log("prose", "# Prose\n\n### Context\nThe todos are still to come.\n")
        growing = project.log("growing", "### Todos\n")
        project.log("whole")
        todos = []
        while not project.calls(topic="whole") and len(todos) < 200:
            todos.append(f"T{len(todos) + 1}")
            with growing.open("a") as file:
                file.write(f"- [ ] {todos[-1]} Write part {len(todos)}\n")
            time.sleep(0.05)
        wait_until(lambda: {"growing", "whole"} <= set(project.done()))

    assert project.done() == ["growing", "whole"]
    assert {call["topic"] for call in project.calls()} == {"growing", "whole"}
    assert [call["todos"] for call in project.calls("builder", "growing")] == [todos]


def test_it_cannot_be_combined_with_json(project):
    assert "--watch" in project.takeover("run", "--watch", "--json", code=2).json["error"]["message"]
