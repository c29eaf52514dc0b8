"""A scout's todos take the place of the parser's, within limits."""

import pytest

from support.library import apply_reading, plan, planned, refusal, statuses
from support.scouting import DRAFT, EXPORT, LOG, PROSE, READING, SKY, TODO, export

PERSONS = "### Todos\n- [ ] T1 Write the file\n- [ ] T2 Deploy to production\n  - owner: person\n"


def open_ids(project):
    return [todo.id for todo in planned(project, "export").log.todos if todo.state == "open"]


def test_a_draft_item_without_a_box_goes_when_the_reading_lacks_it(project):
    project.log("export", DRAFT.replace("[ ] ", ""))
    apply_reading(project, READING | {"left_out": [SKY]})
    assert open_ids(project) == ["T1"]


def test_an_open_box_must_be_a_todo_or_have_a_reason(project):
    project.log("export", DRAFT)
    assert "each open box must be a todo" in refusal(apply_reading, project, READING | {"left_out": []})
    for left in {"quote": "Get a laptop"}, {"quote": "Get a laptop", "reason": " "}:
        assert "with no reason" in refusal(apply_reading, project, READING | {"left_out": [left]}), left
    assert project.read(LOG) == DRAFT


def test_one_quote_does_not_account_for_another_box_that_begins_alike(project):
    project.log("export", "## Plan\n- [ ] Add tests\n- [ ] Add tests for the import\n")
    said = refusal(apply_reading, project, {"name": "export", "todos": [{"text": "Add tests", "quote": "Add tests"}]})
    assert "for the import" in said


@pytest.mark.parametrize("todos", [[], [{"id": "T1", "quote": "- [x] Add tests"}]], ids=["unmentioned", "mentioned"])
@pytest.mark.parametrize("box", ["Add tests for the import", "tests"])
def test_a_ticked_todo_does_not_account_for_an_open_box_with_similar_words(project, todos, box):
    project.log("export", f"## Todos\n- [x] Add tests\n## Checklist\n- [ ] {box}\n")
    assert f'line 4 "{box}"' in refusal(apply_reading, project, export(*todos))


def test_a_box_that_a_scout_found_done_is_still_accounted_for_in_the_next_reading(project):
    project.log("export", "## Todos\n- [ ] Add tests\n## Thanks\nThe tests are in.\n")
    apply_reading(project, export({"id": "T1", "state": "done", "quote": "Add tests"}))
    project.write(LOG, project.read(LOG) + "\nThanks again.\n")
    apply_reading(project, export())
    assert statuses(project) == {"export": "finished"}


def test_leaving_out_a_box_does_not_drop_a_question_that_has_its_words(project):
    project.log("export", DRAFT.replace("Get a laptop", "Docs").replace("Why is the sky blue", "Are the docs public"))
    apply_reading(project, READING | {"left_out": [{"quote": "Docs", "reason": "a reminder"}]})
    assert [ask.text for ask in plan(project).questions] == ["Are the docs public?"]


def test_new_work_whose_quote_mentions_a_finished_todo_is_still_open(project):
    project.log("export", "## Todos\n- [x] Export\n## One more thing\nThe export needs a header row.\n")
    todo = {"text": "Add a header row", "quote": "The export needs a header row."}
    apply_reading(project, {"name": "export", "todos": [todo]})
    assert planned(project, "export").status == "ready"


def test_a_box_that_the_draft_missed_must_be_accounted_for_too(project):
    project.log("export", f"{DRAFT}## Acceptance\n- [ ] It is fast\n")
    assert "It is fast" in refusal(apply_reading, project, READING)


def test_typography_is_no_difference_in_a_quote(project):
    for quote in (
        "Write the **CSV** export",
        "with Dana\u2019s \u201corder id\u201d column",
        "Write  the\nCSV export",
        "- [ ] Write the CSV export",
        "column in export.txt",
    ):
        project.log("export", DRAFT)
        apply_reading(project, READING | {"todos": [{"text": "Export", "quote": quote}]})
        assert len(open_ids(project)) == 1, quote


def test_no_quote_no_item(project):
    project.log("export", DRAFT)
    for more in (
        {"todos": [EXPORT, {"text": "Invented"}]},
        {"todos": [EXPORT, {"text": "Invented", "quote": "** `"}]},
        {"todos": [EXPORT, {"id": "T9", "text": "Invented"}]},
        {"decisions": [{"text": "Invented"}]},
    ):
        assert "Invented" in refusal(apply_reading, project, READING | more), more
        assert project.read(LOG) == DRAFT, more


def test_a_check_cut_out_of_a_longer_command_is_refused(project):
    project.log("export", "Someone should add a CSV export. Prove it with `rm -r build/tmp && make`.\n")
    assert "rm -r build" in refusal(apply_reading, project, export(TODO | {"check": "rm -r build"}))


def test_a_scout_that_knows_nothing_of_owners_or_left_out_keeps_working(project):
    project.log("export", "## Plan\n- [ ] Write the export\n## Thanks\nDescribe it, please.\n")
    project.log("clear")
    todo = {"id": "", "state": "open", "files": ["export.txt"], "avoid": [], "accept": "", "check": ""}
    todos = [todo | {"text": text, "quote": text} for text in ("Write the export", "Describe it")]
    empty = {"branch": "", "depends_on": [], "todos": [], "decisions": []}

    apply_reading(project, empty | {"name": "export", "todos": todos}, empty | {"name": "clear"})

    assert statuses(project) == {"export": "ready", "clear": "ready"}
    assert {name: len(topic.workable) for name, topic in plan(project).topics.items()} == {"export": 2, "clear": 1}


def test_a_topic_that_a_reply_gives_twice_gets_its_todos_once(project):
    project.log("export", PROSE)
    apply_reading(project, export(TODO), export(TODO))
    assert len(open_ids(project)) == 1


def test_a_scout_can_give_a_todo_to_the_person_and_cannot_take_one_away(project):
    project.log("export", f"{PERSONS}- [ ] T3 Ask Dana\n")
    todos = [
        {"id": "T1", "quote": "Write the file"},
        {"id": "T2", "owner": "agent", "quote": "Deploy to production"},
        {"id": "T3", "owner": "person", "quote": "Ask Dana"},
    ]
    apply_reading(project, export(*todos))
    assert [todo.owner for todo in planned(project, "export").log.todos] == ["", "person", "person"]


@pytest.mark.parametrize("change", [{"state": "done"}, {"id": "", "text": "Ship it"}], ids=["ticked", "reworded"])
def test_a_reading_neither_ticks_the_persons_todo_nor_rewords_it_into_a_builders(project, change):
    project.log("export", PERSONS)
    theirs = {"id": "T2", "quote": "Deploy to production"} | change
    apply_reading(project, export({"id": "T1", "quote": "Write the file"}, theirs))
    assert [todo.owner for todo in planned(project, "export").log.todos if todo.state == "open"] == ["", "person"]


def test_a_reading_keeps_a_show_and_the_persons_answer_to_a_decision(project):
    project.log("export", "### Decisions\n#### Pending\n- D1 Use CSV\n### Todos\n- [ ] T1 Export\n  - show: `cat a`\n")
    project.takeover("answer", "export#D1", "No, JSON")
    decisions = [{"id": "D1", "approved": False}, {"text": "Export it", "quote": "Export"}]

    apply_reading(project, export({"id": "T1", "files": ["a.py"]}) | {"decisions": decisions})

    log = planned(project, "export").log
    assert (log.todos[0].files, log.todos[0].shows) == (["a.py"], ["cat a"])
    assert (len(log.decisions), log.decisions[0].approved, log.decisions[0].answer) == (2, True, "No, JSON")
