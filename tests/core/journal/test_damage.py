"""A damaged line of the journal is named, with the way out."""

import pytest

from handoff_takeover.core.journal.store import Journal
from handoff_takeover.errors import UsageError
from support.landings import prepared
from support.observing import journal
from support.project import start

DAMAGE = {
    "not JSON": lambda line: line[: len(line) // 2],
    "not UTF-8": lambda line: b"\xff\xfe" + line,
    "zeros": lambda line: bytes(len(line)),
    "an empty object": lambda line: b"{}",
    "a number": lambda line: b"7",
    "a renamed key": lambda line: line.replace(b'"branch"', b'"brunch"'),
    "a renamed kind": lambda line: line.replace(b"opened", b"opaned"),
    "gone": lambda line: None,
}


def open_a_lane(project):
    start(project, "a")
    project.next()


@pytest.fixture
def project(tmp_path):
    return prepared(tmp_path, open_a_lane)


def damage_the_opening(project, how):
    lines = journal(project).read_bytes().splitlines()
    lines = [DAMAGE[how](line) if b'"opened"' in line else line for line in lines]
    journal(project).write_bytes(b"".join(line + b"\n" for line in lines if line))


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_line_is_named(project, how):
    damage_the_opening(project, how)

    with pytest.raises(UsageError, match=r"journal\.jsonl:\d+ cannot be read") as raised:
        Journal(journal(project).parent).refresh()

    assert "mend that line, or move the file away" in str(raised.value.hint)


def test_every_command_stops_at_it_and_moving_the_journal_away_loses_no_work(project):
    begun = project.write("../shop.worktrees/a/begun.txt", "begun\n")
    damage_the_opening(project, "not JSON")

    for command in ["status"], ["report"], ["run", "--yes"]:
        said = project.takeover(*command, code=2).text
        assert "journal.jsonl" in said and "line" in said and "Hint:" in said
    assert begun.exists() and project.calls() == []

    journal(project).rename(project.shared / "old-journal")
    assert project.run()["finished"]
    assert begun.exists() or (project.root / "begun.txt").exists()
