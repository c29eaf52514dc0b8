"""When a takeover calls a scout, and what it does with a reply that is silent or wrong."""

import re

import pytest

from support.documents import jobs
from support.library import planned, workspace
from support.scouting import DRAFT, EXPORT, LOG, PROSE, READING, TODO, export, replying, scouting

TWO_ENTRIES = (
    "## 2026-03-01\n### Todos\n- [ ] T1 Export\n- [ ] T2 Import\n## 2026-03-02\n### Context\nForget the import.\n"
)


def test_a_run_has_the_logs_read_first_and_a_check_lifted_from_prose_needs_its_own_consent(project):
    check = f"touch {project.shared}/ran"
    project.configure(replying(READING | {"todos": [EXPORT | {"check": check}]}), run={"scout": "scripted"})
    project.log("export", DRAFT.replace("test -f export.txt", check))

    assert check in project.takeover("run", "--yes", code=3).text
    assert not (project.shared / "ran").exists()

    assert project.run()["finished"]
    assert (project.shared / "ran").exists()
    roles = [call["role"] for call in project.calls()]
    assert (roles[0], roles.count("scout")) == ("scout", 1)
    assert project.done() == ["export"]
    # The draft's false todo and its false question are gone, and the log says why.
    assert [call["todos"] for call in project.calls("builder", "export")] == [["T1"]]
    assert "onboarding" in project.read("docs/handoffs/done/export/log.md")


def test_one_clear_log_needs_no_scout(project):
    project.configure(None, run={"scout": "scripted"})
    project.log("export")
    assert [job["role"] for job in project.next()["jobs"]] == ["builder"]
    assert project.calls() == []


def test_a_log_with_several_entries_goes_to_the_scout_even_alone(project):
    todos = [{"id": "T1", "quote": "Export"}, {"id": "T2", "state": "dropped", "quote": "Forget the import."}]
    scouting(project, replying(export(*todos)))
    project.log("export", TWO_ENTRIES)

    assert jobs(project.run(code=3)) == [("builder", "export")]

    assert [call["role"] for call in project.calls()] == ["scout"]
    assert list(workspace(project).state.latest["export"].work.todos) == ["T1"]


def test_with_no_scout_plan_warns_of_several_entries(project):
    project.configure(checks={"test": "true"})
    project.log("export", TWO_ENTRIES)
    [problem] = project.plan()["problems"]
    assert (problem["level"], "entries" in problem["message"]) == ("warning", True)


def test_without_a_scout_an_unreadable_log_waits_and_the_rest_go_ahead(project):
    project.configure(replying(export(TODO)), run={"reviewer": "person"})
    project.log("export", PROSE)
    project.log("clear")

    found = project.run(code=3)

    assert (found["finished"], jobs(found), project.calls("scout")) == (False, [("reviewer", "clear")], [])
    assert "export" in [problem["topic"] for problem in found["problems"]]
    assert "scout" in project.takeover("read", "--yes", code=2).text


@pytest.mark.parametrize("topics", [[], [{"name": "export"}, {"name": "clear"}]], ids=["no-topic", "no-todos"])
def test_a_silent_reply_confirms_a_trusted_log_and_leaves_a_doubted_one(project, topics):
    scouting(project, replying(*topics))
    project.log("export", DRAFT)
    project.log("clear")

    assert jobs(project.run(code=3)) == [("builder", "clear")]

    assert (planned(project, "export").status, project.read(LOG)) == ("needs_reading", DRAFT)


def test_a_refusal_is_shown_in_the_second_try_which_is_of_that_topic_alone(project):
    other = {"name": "other", "todos": [{"text": "Tidy", "quote": "Tidy up the attic."}]}
    wrong = READING | {"todos": [{"id": "T1", "quote": "words never written"}]}
    scouting(project, f"def scout():\n    return {{'topics': {[wrong, other]} if first('try') else {[READING]}}}\n")
    project.log("export", DRAFT)
    project.log("other", "Tidy up the attic.\n")

    assert jobs(project.run(code=3)) == [("builder", "export"), ("builder", "other")]

    _, second = (call["brief"] for call in project.calls("scout"))
    assert "words never written" in second
    assert "Tidy up the attic." not in second


def test_after_two_refusals_a_trusted_log_goes_ahead_and_a_doubted_one_waits(project):
    invented = [{"text": "Invented", "quote": "words never written"}]
    scouting(project, replying({"name": "export", "todos": invented}, {"name": "clear", "todos": invented}))
    project.log("export", DRAFT)
    project.log("clear")

    found = project.run(code=3)

    assert (len(project.calls("scout")), jobs(found), project.read(LOG)) == (2, [("builder", "clear")], DRAFT)
    assert "words never written" in str(found["needs"] + found["problems"])
    assert "words never written" in project.takeover("status").text


BROKEN = "def scout():\n    raise SystemExit(1)\n"


def test_a_later_entry_that_no_scout_could_read_holds_only_its_topic_until_the_person_has_read_it(project):
    scouting(project, BROKEN)
    project.log("export", TWO_ENTRIES)
    project.log("clear")

    found = project.run(code=3)

    [need] = found["needs"]
    assert (jobs(found), need["topic"]) == ([("builder", "clear")], "export")
    assert "takeover read export --accept" in need["hint"]

    project.takeover("read", "export", "--accept")

    found = project.run(code=3)
    assert (jobs(found), found["needs"]) == ([("builder", "clear"), ("builder", "export")], [])
    assert len(project.calls("scout")) == 2


def test_a_topic_whose_boxes_are_all_ticked_does_not_close_over_an_entry_that_no_scout_could_read(project):
    scouting(project, BROKEN)
    project.log("export", TWO_ENTRIES.replace("[ ]", "[x]"))
    assert (len(project.run(code=3)["needs"]), project.done()) == (1, [])


def test_the_wait_for_an_unread_entry_ends_with_a_reading_or_with_the_scout_turned_off(project):
    scouting(project, BROKEN)
    project.log("export", TWO_ENTRIES)
    project.takeover("read", "--yes", code=1)
    assert planned(project, "export").status == "held"

    project.configure()
    assert planned(project, "export").status == "ready"

    scouting(project, replying(export()))
    project.takeover("read", "export", "--yes")
    assert planned(project, "export").status == "ready"


def test_a_draft_that_the_person_has_accepted_does_not_wait_for_a_scout_that_fails(project):
    scouting(project, BROKEN)
    project.log("export", f"{TWO_ENTRIES}### Thanks\nTo Dana.\n")
    project.takeover("read", "export", "--accept")
    assert jobs(project.run(code=3)) == [("builder", "export")]


def test_the_brief_shows_what_each_question_blocks(project):
    scouting(project)
    project.log(
        "export", f"{TWO_ENTRIES}### Open questions\n- Q1 A?\n  - blocks: T2\n- Q2 B?\n- Q3 C?\n  - blocks: none"
    )
    project.takeover("read", "--yes")
    blocks = re.findall(r"(?m)^- Q\d \(.*blocks (.*)\)", project.calls("scout")[0]["brief"])
    assert blocks == ["T2", "every todo", "no todo"]
