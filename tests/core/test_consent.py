"""No command runs without the user's consent, and a builder does not decide for the user."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from support.observing import start


def with_check(check):
    return f"### Todos\n- [ ] T1 Write the file\n  - check: `{check}`\n"


def touch(project, name):
    return f"touch {project.shared}/ran-{name}"


def ran(project):
    return sorted(path.name.removeprefix("ran-") for path in project.shared.glob("ran-*"))


def test_off_a_terminal_the_commands_are_shown_and_nothing_runs(project):
    project.configure(checks={name: touch(project, name) for name in ("setup", "test", "e2e")})
    project.log("a", with_check(touch(project, "check")))
    project.commit()

    for command in "next", "run":
        said = project.takeover(command, code=3, stdin="y\n").err
        assert all(f"ran-{name}" in said for name in ("setup", "test", "e2e", "check"))
        assert "--yes" in said

    assert (ran(project), project.calls(), project.lanes()) == ([], [], {})


@pytest.mark.parametrize(("typed", "expected"), [("y", ["test"]), ("", [])])
def test_on_a_terminal_the_user_is_asked(project, typed, expected):
    project.configure(None, checks={"test": touch(project, "test")})
    project.log("a")
    ours, theirs = pty.openpty()
    os.write(ours, f"{typed}\n".encode())

    subprocess.run(
        ["takeover", "next"], cwd=project.root, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL, timeout=120
    )

    assert b"ran-test" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert ran(project) == expected


def test_consent_is_remembered_until_a_command_changes(project):
    project.configure(None)
    project.log("a")
    project.next()
    assert project.takeover("next", "--json", code=3).json["jobs"]

    project.configure(None, checks={"test": touch(project, "changed")})
    project.log("b")

    assert "ran-changed" in project.takeover("next", "--json", code=3).json["error"]["message"]
    assert ran(project) == []


def test_an_agent_program_needs_consent_too(project):
    project.configure(checks={})
    project.log("a")

    assert "agent.py" in project.takeover("run", code=3).err
    assert project.calls() == []


def test_what_came_through_init_and_new_has_consent(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.commit()
    project.handoff("init")
    project.handoff("new", "a", "--from", "-", stdin=with_check("true"))
    assert "make test" in project.read("handoff.toml")

    found = project.takeover("next", "--allow-red-base", "--json", code=3).json

    assert [job["role"] for job in found["jobs"]] == ["builder"]


def test_init_and_new_give_no_consent_to_what_was_there_already(project):
    project.configure(None, checks={"test": touch(project, "test")})
    project.log("a", with_check(touch(project, "check")))
    project.handoff("init")
    project.handoff("new", "a", "--from", "-", stdin="### Todos\n- [ ] Something harmless\n")

    said = project.takeover("next", code=3).err

    assert "ran-test" in said
    assert "ran-check" in said


def test_a_command_that_turns_up_later_holds_back_its_own_topic_only(project):
    project.configure(f"""
        def builder():
            write(f"{{topic}}.txt")
            if topic == "a":
                sh("handoff new later --from - <<'END'\\n" + {with_check(touch(project, "later"))!r} + "END")
    """)
    project.log("a")
    project.commit()

    found = project.run(code=3)

    assert (project.done(), ran(project), project.calls(topic="later")) == (["a"], [], [])
    assert ["ran-later" in problem["message"] for problem in found["problems"] if problem["topic"] == "later"] == [True]
    project.log("b")
    project.takeover("run", code=3)
    assert (project.done(), ran(project)) == (["a", "b"], [])


def test_undo_runs_no_command_without_consent(project):
    project.configure()
    project.log("a")
    project.commit()
    project.run()
    project.configure(checks={"test": touch(project, "pulled")})
    tip = project.commit()

    result = project.takeover("undo", "a", code=None)

    assert ran(project) == []
    assert (result.code, project.git("rev-parse", "main")) == (3, tip)


def test_a_builder_cannot_consent_for_the_user(project):
    project.configure(None, checks={"test": touch(project, "test")})
    project.log("a")

    project.takeover("next", "--yes", code=None, env={"HANDOFF_ROLE": "builder"})

    assert ran(project) == []


def test_a_builder_may_submit_but_not_review_answer_drop_or_undo(project):
    project.configure(None)
    log = project.log("a", with_check("true") + "\n### Open questions\n- Q1 Why?\n  - blocks: none\n")
    before, builder = log.read_text(), {"HANDOFF_ROLE": "builder"}
    Path(project.next()["jobs"][0]["cwd"], "a.txt").touch()
    project.takeover("submit", "a", env=builder)
    project.next()

    for command in "review a --approve", "answer a#Q1 because", "drop a#T1 --why hard", "undo a":
        assert "a builder may not" in project.takeover(*command.split(), code=2, env=builder).err

    assert (project.lanes()["a"]["state"], log.read_text()) == ("reviewing", before)


def test_new_arguments_of_an_agent_need_consent(project):
    start(project, "a")
    project.run()
    project.configure(extra='roles.builder = { args = ["--more"] }')
    project.log("b")
    assert "--more" in project.takeover("run", code=3).err


def test_a_check_that_a_scout_finds_needs_consent(project):
    check = f"touch {project.shared}/ran"
    project.configure(checks={})
    project.run()
    project.log("a", f"# A\nSomeone should write it. Prove it with `{check}`.\n")
    todo = {"text": "Write it", "quote": "write it", "check": check}
    project.takeover("read", "--apply", "-", stdin=json.dumps({"topics": [{"name": "a", "todos": [todo]}]}))
    assert project.takeover("next", "--json", code=3).json["jobs"] == []


def test_a_check_added_between_two_rounds_waits_for_consent(project):
    project.configure(run={"reviewer": "person"})
    project.log("a")
    project.commit()
    project.run(code=3)
    project.takeover("review", "a", "--changes", "again")
    project.log("a", f"### Todos\n- [ ] T1 Write the file\n  - check: `touch {project.shared}/ran`\n")
    project.takeover("run", code=3)
    assert not (project.shared / "ran").exists()
