"""`takeover doctor` starts each agent's program with its flags, and with no prompt."""

import os

import pytest

from handoff_takeover.onboarding import agent_flags
from support.library import workspace

TURBO = 'roles.reviewer.args = ["--turbo"]'


@pytest.fixture
def install(project, monkeypatch):
    """`install(name)` puts a program on PATH that knows every flag but `--turbo`."""
    script = f"""#!/bin/sh
        cat >> {project.shared}/prompts
        case "$*" in
            *--turbo*) echo Usage; echo "error: unknown option '--turbo'";;
            *) echo No prompt provided;;
        esac >&2
        exit 1
    """
    monkeypatch.setenv("PATH", f"{project.shared}:{os.environ['PATH']}")
    return lambda name: project.write(project.shared / name, script).chmod(0o755)


def try_flags(project, *, yes):
    ws = workspace(project)
    return list(agent_flags.try_all(ws, project.root, lambda commands: False, yes=yes))


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_program_that_rejects_a_flag_is_an_error_in_its_own_words(project, install, name):
    install(name)
    project.configure(run={"agent": name}, extra=TURBO)

    [rejected] = try_flags(project, yes=True)

    assert rejected.is_error and rejected.hint
    assert (
        str(rejected.message) == f"`{name}` does not start with the reviewer's flags: error: unknown option '--turbo'"
    )
    assert (project.shared / "prompts").read_text() == ""


def test_flags_from_the_config_are_not_tried_without_consent(project, install):
    install("claude")
    project.configure(run={"agent": "claude"}, extra=TURBO)

    [untried] = try_flags(project, yes=False)

    assert str(untried.message).startswith("the reviewer's flags were not tried")


def test_in_chinese_the_hint_names_the_table_as_the_config_spells_it(project, install):
    install("claude")
    project.configure(run={"agent": "claude"}, checks={"test": ""}, extra=f'language = "zh-TW"\n{TURBO}')
    project.commit()

    found = project.takeover("doctor", "--json", "--yes", code=1).json["findings"]

    [rejected] = [finding for finding in found if finding["level"] == "error"]
    assert rejected["check"] == "agent"
    assert "[roles.reviewer]" in rejected["hint"] and not rejected["hint"].isascii()
    assert "reviewer" not in rejected["message"]
