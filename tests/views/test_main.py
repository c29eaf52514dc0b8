"""The two programs: their help, their start, and what they say of a bug."""

import re
import sys

from handoff_takeover.cli import main

LOAD_EVERY_COMMAND = """
import sys
from handoff_takeover.cli import main
main.handoff_app(), main.takeover_app()
print(*sys.modules)
"""


def test_help_groups_the_commands_and_the_shell_is_offered_topics(project):
    project.log("login")
    project.log("billing")
    asking = {"_TAKEOVER_COMPLETE": "complete_bash", "COMP_WORDS": "takeover run lo", "COMP_CWORD": "2"}

    assert project.takeover(env=asking).out.split() == ["login"]
    assert re.search("Start here.*run.*When something went wrong.*undo.*Examples", project.takeover("--help").text)
    assert re.fullmatch(r"handoff \d+\.\d+\.\d+\n", project.handoff("--version").out)


def test_a_command_imports_what_is_slow_only_when_it_runs(project):
    loaded = project.command(sys.executable, "-c", LOAD_EVERY_COMMAND, code=0).out.split()

    slow = {"rich", "git", "jinja2", *(f"handoff_takeover.{name}" for name in ("config", "logs", "core", "commands"))}
    assert slow.intersection(loaded) == set()


def test_a_bug_is_named_with_its_type_and_gets_a_log():
    error = main._explain(KeyError("lane"), "takeover")

    assert error.message == "a bug in handoff-takeover: KeyError('lane')"
    with open(error.hint.rpartition("with ")[2]) as log:
        assert "KeyError: 'lane'" in log.read()
