"""Release 0.1.0 trusted logs that are now drafts. What it had begun on them carries on."""

import json
from pathlib import Path

import pytest

from support import half_done

STORED = Path(__file__).parents[1] / "stored" / "free-form-0.1.0.json"


@pytest.fixture
def project(project):
    half_done.unpack(project, json.loads(STORED.read_text(encoding="utf-8")))
    (project.shared / "behaviour.py").touch()
    return project


def test_ids_and_ticks_are_kept(project):
    topics = {topic["name"]: topic["todos"] for topic in project.plan()["topics"]}
    assert [(todo["id"], todo["state"]) for todo in topics["partial"]] == [("T1", "done"), ("T2", "open")]
    assert {(todo["id"], todo["text"]) for todos in topics.values() for todo in todos} == {
        ("T1", "Write the rows"),
        ("T2", "Add a button"),
    }


@pytest.mark.parametrize(("topic", "built"), [
    ("building", [["T1", "T2"]]), ("approved", []), ("table", []), ("partial", [["T2"]]),
    ("answered", [["T1", "T2"]]), ("checked", [["T1", "T2"]]), ("restated", [["T1"]]),
])  # fmt: skip
def test_a_takeover_carries_on_and_builds_only_what_is_left(project, topic, built):
    project.takeover("answer", "partial#Q1", "Red")

    project.run(topic, code=None, env=half_done.environment(project))

    assert topic in project.done()
    assert [call["todos"] for call in project.calls("builder", topic)] == built


def test_what_was_written_after_the_lane_opened_is_not_accepted_unread(project):
    path = "docs/handoffs/approved/log.md"
    project.write(path, project.read(path) + "\n## 2026-03-09\nThe export needs a header row too.\n")

    project.run("approved", code=None, env=half_done.environment(project))

    assert "approved" not in project.done()
