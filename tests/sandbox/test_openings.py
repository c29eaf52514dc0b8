"""What `[sandbox]` opens, how the user learns which line to add, and the consent that it needs."""

import re
from pathlib import Path

import pytest

from handoff_takeover.sandbox import refusals
from handoff_takeover.sandbox.policy import Policy
from support.doctoring import errors
from support.project import start

NEEDS = {
    "mkdir -p ~/.shop/deep && echo 1 > ~/.shop/deep/state": 'write = ["~/.shop/"]',
    "echo 1 > ~/shop.log": 'write = ["~/shop.log"]',
    "python -c \"import os; open(os.path.expanduser('~/my data/資料.db'), 'w')\"": 'write = ["~/my data/"]',
    "cat ~/.ssh/deploy": 'read = ["~/.ssh/deploy"]',
    "python -c \"import os; os.environ['DATABASE_URL']\"": 'env = ["DATABASE_URL"]',
}


@pytest.mark.parametrize(("test", "line"), NEEDS.items())
def test_the_line_that_is_offered_is_the_one_that_helps(confined, project, monkeypatch, test, line):
    project.sh("mkdir ~/.ssh ~/'my data' && touch ~/.ssh/deploy")
    monkeypatch.setenv("DATABASE_URL", "postgres:///shop")
    start(project, "a", checks={"test": test})

    assert f"`{line}` under [sandbox]" in errors(project)["baseline"][1]
    said = project.takeover("run", "--yes", code=1).text
    assert "it is confined" in said and not project.calls()
    assert sorted(path.name for path in Path.home().glob("*shop*")) == [], "it was never run unconfined"

    offered = re.search(r"put `(.*)` under", said)[1]
    project.write("handoff.toml", f"{project.read('handoff.toml')}[sandbox]\n{offered}\n")
    assert "consent" in project.takeover("run", code=3).text
    project.next()


@pytest.mark.parametrize(
    "output",
    [
        "/bin/sh: 1: cannot create {folder}/file: Permission denied",
        "bash: line 1: {folder}/file: Operation not permitted",
        "Error: EACCES: permission denied, open '{folder}/file'",
        "error: failed to create directory `{folder}`\n\nCaused by:\n  Permission denied (os error 13)",
        "open {folder}/file: permission denied",
        "java.io.FileNotFoundException: {folder}/file (Permission denied)",
        "java.nio.file.AccessDeniedException: {folder}/file",
        "Permission denied @ rb_sysopen - {folder}/file (Errno::EACCES)",
        "touch: cannot touch ‘{folder}/file’: 拒絕不符權限的操作",
    ],
)
def test_the_path_is_read_from_the_words_of_each_language(output):
    said = output.format(folder=Path.home() / "state")

    assert refusals.find(said, Policy([], [], [], []), []) == (["~/state/"], [], [])


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ("echo 1 > ~/.shoprc", "make the file ~/.shoprc yourself"),
        ("python -c \"import os, sqlite3; sqlite3.connect(os.path.expanduser('~/shop.db'))\"", "add its folder"),
    ],
)
def test_where_no_line_alone_would_help_the_hint_says_what_would(confined, project, test, said):
    start(project, "a", checks={"test": test})

    assert said in errors(project)["baseline"][1]


def test_an_agent_of_the_users_own_that_lacks_its_key_is_explained(project, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "set")
    start(project, "a", agent="os.environ['MODEL_API_KEY']", run={"attempts": 1})

    assert '`env = ["MODEL_API_KEY"]` under [sandbox]' in project.takeover("run", "--yes", code=1).text


def test_a_failure_with_another_cause_is_not_put_down_to_confinement(tmp_path):
    output = f"sh: 1: {tmp_path}/run.sh: Permission denied\nNo such file: '{Path.home()}'\nKeyError: 'NEVER_SET' PWD"

    assert refusals.find(output, Policy([tmp_path], [Path.home()], [], []), ["DATABASE_URL", "PWD"]) == ([], [], [])


def test_an_entry_without_consent_opens_nothing(project, steps, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres:///shop")
    start(project, "a", agent=None, extra='sandbox = {write = ["~/.shop"], env = ["*"]}')
    lane = steps.start("a")

    sandbox = steps.ws.confinement.sandbox(lane.worktree, [])

    assert "DATABASE_URL" not in sandbox.env and not sandbox.policy.may_write(Path.home() / ".shop")
    steps.release()
    assert "consent" in project.takeover("exec", "a", "--", "true", code=3).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('checks = {test = "true"}', 'checks = {test = "true", proof = "report"}'),
        ('checks = {test = "true"}', 'checks = {test = "true", proof = "off"}'),
        ('checks = {test = "true"}', ""),
        ("", 'checks = {test = ""}'),
        ('checks = {e2e = "true"}', ""),
        ("", 'land = {how = "squash"}'),
        ('run = {reviewer = "person"}', ""),
    ],
)
def test_a_weaker_guard_needs_consent_each_time(project, before, after):
    project.log("a")
    for _ in range(2):
        project.write("handoff.toml", before)
        project.next()
        project.write("handoff.toml", after)

        assert "a weaker guard" in project.takeover("next", code=3).text

        project.next()
        assert "consent" not in project.takeover("next", code=3).text


def test_a_stronger_guard_needs_none_and_is_then_held_to(project):
    start(project, "a", agent=None)
    project.next()
    weak = project.read("handoff.toml")

    project.write("handoff.toml", weak.replace('proof = "report"', ""))
    assert "consent" not in project.takeover("next", code=3).text

    project.write("handoff.toml", weak)
    assert 'checks.proof = "report"' in project.takeover("next", code=3).text


def test_the_guards_that_init_writes_are_held_to_from_the_start(project):
    project.handoff("init")
    project.log("a")
    project.write("handoff.toml", project.read("handoff.toml").replace('# proof = "require"', 'proof = "report"'))

    assert "a weaker guard" in project.takeover("next", code=3).text
