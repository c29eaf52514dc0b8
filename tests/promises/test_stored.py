"""What a release stored opens in every later one. Never rewrite a file in `stored/`: add one for a new format."""

import json
from pathlib import Path

import pytest

from support import half_done
from support.observing import branches, journal, worktrees

FOLDER = Path(__file__).parents[1] / "stored"
STORED = sorted(FOLDER.glob("format-*.json"))


@pytest.fixture(params=STORED, ids=lambda path: path.stem)
def stored(project, request):
    for path, text in json.loads(request.param.read_text(encoding="utf-8")).items():
        project.write(path, text)
    return project


def test_logs_the_journal_consent_and_mail_open_whole(stored):
    assert {topic: lane["state"] for topic, lane in stored.lanes().items()} == {"login": "closed", "付款": "failed"}
    report = stored.takeover("report").text
    for kept in ("The short one", "a lesson", "`test -f login.txt` passed", "not yet"):
        assert kept in report
    topics = stored.handoff("list", "--all", "--json").json["topics"]
    assert [(topic["name"], topic["done"], topic["todos"]) for topic in topics] == [("付款", 0, 1), ("login", 1, 1)]
    assert stored.takeover("next", "--json", code=1).json["jobs"] == []  # no consent is asked, and no scout
    assert [message["text"] for message in stored.handoff("inbox", "<discuss>a", "--json").json["messages"]] == [
        "hello"
    ]


def test_a_journal_of_a_newer_format_is_refused_with_its_cause(project):
    project.write(".git/handoff/journal.jsonl", '{"format": 99, "events": []}\n')
    assert "upgrade handoff-takeover" in project.takeover("status", code=2).err


@pytest.mark.parametrize("path", sorted(FOLDER.glob("half-done-*.json")), ids=lambda path: path.stem)
def test_a_takeover_that_a_release_left_half_done_finishes(project, path):
    half_done.unpack(project, json.loads(path.read_text(encoding="utf-8")))
    (project.shared / "behaviour.py").touch()
    named = ["approved", "blocked", "building", "closed", "failed", "reviewing"]  # each for where it was left
    states = {topic: lane["state"] for topic, lane in project.lanes().items()}
    assert states == {topic: topic for topic in named} | {"blocked": "building"}

    project.takeover("answer", "blocked#Q1", "Blue, of course")
    project.takeover("retry", "failed")
    status = project.takeover("run", "--json", env=half_done.environment(project)).json  # no --yes: consent holds

    assert (status["finished"], status["problems"]) == (True, [])
    assert sorted(project.landed()) == project.done() == named
    for name in "approved", "reviewing", "blocked-old", "building-old", "closed-old", "failed-old":
        assert project.git("show", f"main:{name}.txt") == "old work"
    assert "An edit that was never committed." in project.git("show", "main:README.md")
    assert project.git("log", "--format=%s", "main", "--", "made-by-setup.txt", "deps") == ""
    assert sorted(call["topic"] for call in project.calls("builder")) == ["blocked", "building", "failed"]
    # The first release measured no proof, which is required now, so what it had verified is reviewed anew.
    again = ["approved", "reviewing"] if "0.1.0" in path.name else []
    reviewed = sorted(call["topic"] for call in project.calls("reviewer"))
    assert reviewed == sorted(["blocked", "building", "failed", "reviewing", *again])
    assert "The file is still missing" in project.calls("builder", "failed")[0]["brief"]
    assert "Blue, of course" in project.calls("builder", "blocked")[0]["brief"]
    assert '"format":1' not in journal(project).read_text()
    assert (worktrees(project), branches(project), project.git("status", "--porcelain")) == ([], ["main"], "")


def test_lanes_that_a_release_had_landed_and_not_closed_are_closed_through_the_gate(project):
    half_done.unpack(project, json.loads((FOLDER / "landed-not-closed-7f9c5d4.json").read_text(encoding="utf-8")))
    (project.shared / "behaviour.py").touch()
    named = ["approved", "landed", "logged", "moved", "reviewing"]  # each for where it was left
    assert sorted(project.landed()) == ["landed", "logged", "moved"]

    status = project.takeover("run", "--json", env=half_done.environment(project)).json

    assert (status["finished"], status["problems"], status["health"]) == (True, [], "green")
    assert sorted(project.landed()) == project.done() == named
    assert project.git("ls-files", "docs").split() == [f"docs/handoffs/done/{name}/log.md" for name in named]
    assert [project.read(f"docs/handoffs/done/{name}/log.md").count("[x] T1") for name in named] == [1] * 5
    assert [(call["role"], call["topic"]) for call in project.calls()] == [("reviewer", "reviewing")]
    moves = project.git("reflog", "--format=%H %gs", "main").splitlines()
    ours = {move.split()[0] for move in moves if move.endswith("takeover: land")}
    assert ours and ours <= set((project.shared / "tested").read_text().split())
    assert (worktrees(project), branches(project), project.git("status", "--porcelain")) == ([], ["main"], "")
    assert not project.root.with_name("shop.worktrees").exists()
