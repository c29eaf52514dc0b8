"""No command runs without your consent.

A check that turns up after you have consented holds back only its own topic. core/test_consent.py has the details.
"""

import pytest

from support.commands_that_ran import ran, touch, with_check
from support.project import start


def test_off_a_terminal_the_commands_are_shown_and_nothing_runs(project):
    project.configure(checks={name: touch(project, name) for name in ("setup", "test", "e2e")})
    project.log("a", with_check(touch(project, "check")))
    project.commit()

    for command in "next", "run":
        said = project.takeover(command, code=3, stdin="y\n").err
        assert all(f"ran-{name}" in said for name in ("setup", "test", "e2e", "check"))
        assert "--yes" in said

    assert (ran(project), project.calls(), project.lanes()) == ([], [], {})


@pytest.mark.usefixtures("unconfined")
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
    assert ["ran-later" in need["message"] for need in found["needs"] if need["topic"] == "later"] == [True]
    project.log("b")
    project.takeover("run", code=3)
    assert (project.done(), ran(project)) == (["a", "b"], [])


def test_undo_runs_no_command_without_consent(project, steps):
    start(project, "a")
    steps.landed()
    steps.release()
    project.configure(checks={"test": touch(project, "pulled")})
    tip = project.commit()

    result = project.takeover("undo", "a", code=None)

    assert ran(project) == []
    assert (result.code, project.git("rev-parse", "main")) == (3, tip)
