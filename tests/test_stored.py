"""What a release stored opens in every later one. Never rewrite a file in `stored/`: add one for a new format."""

import json
from pathlib import Path

import pytest

STORED = sorted(Path(__file__).with_name("stored").glob("format-*.json"))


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
    project.write(".git/handoff/journal.jsonl", '{"format": 2, "events": []}\n')
    assert "upgrade handoff-takeover" in project.takeover("status", code=2).err
