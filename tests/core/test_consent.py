"""Which commands need the user's consent, and how it is given and kept."""

import json
import os
import pty
import subprocess

import pytest

from support.commands_that_ran import ran, touch, with_check
from support.project import start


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


def test_new_arguments_of_an_agent_need_consent(project):
    start(project)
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
    start(project, "a", run={"reviewer": "person"})
    project.run(code=3)
    project.takeover("review", "a", "--changes", "again")
    project.log("a", f"### Todos\n- [ ] T1 Write the file\n  - check: `touch {project.shared}/ran`\n")
    project.takeover("run", code=3)
    assert not (project.shared / "ran").exists()
