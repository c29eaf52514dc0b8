"""A scout's reply is checked against the logs before any of it counts."""

from pathlib import Path

import pytest

from handoff_takeover.commands import answers
from support.library import apply_reading, plan, planned, refusal, statuses, workspace
from support.scouting import LOG, PROSE, TODO, export


@pytest.fixture
def project(project):
    project.log("export", PROSE)
    return project


def test_a_reading_is_appended_and_makes_prose_ready(project):
    decision = {"text": "Commas", "approved": False, "quote": "We agreed on commas."}
    apply_reading(project, export(TODO | {"check": "test -f export.txt"}, decisions=[decision]))

    topic = planned(project, "export")
    assert topic.status == "ready"
    [todo] = topic.log.todos
    assert (todo.id, todo.text, todo.files) == ("T1", "Add a CSV export", ["export.txt"])
    assert todo.checks == ["test -f export.txt"]
    assert [(decision.id, decision.approved) for decision in topic.log.decisions] == [("D1", False)]
    assert project.read(LOG).startswith(PROSE)


@pytest.mark.parametrize(("fault", "named"), [
    (export(TODO | {"quote": "add an XLSX export"}), "add an XLSX export"),
    (export(TODO | {"check": "touch invented"}), "touch invented"),
    (export(TODO, decisions=[{"text": "Tabs", "quote": "We agreed on tabs"}]), "We agreed on tabs"),
    (export(TODO, depends_on=[{"topic": "other", "quote": "after the other"}]), "after the other"),
    (export(TODO, depends_on=[{"topic": "nowhere", "quote": "Someone"}]), "nowhere"),
    (export(TODO | {"state": "perhaps"}), "state"),
    ({"name": "exprot"}, "export"),
], ids=["quote", "check", "decision", "dependency", "unknown-dependency", "state", "topic"])  # fmt: skip
def test_a_fault_refuses_its_own_topic_and_no_other(project, fault, named):
    project.log("other", "Tidy up.\n")
    sound = {"name": "other", "todos": [{"text": "Tidy", "quote": "Tidy up."}]}

    assert named in refusal(apply_reading, project, sound, fault)

    assert project.read(LOG) == PROSE
    assert statuses(project) == {"export": "needs_reading", "other": "ready"}


def test_editing_the_prose_above_a_reading_makes_it_stale(project):
    apply_reading(project, export(TODO))
    project.write(LOG, project.read(LOG).replace("Someone should", "Nobody should"))
    assert planned(project, "export").status == "needs_reading"


def test_a_later_reading_supersedes_an_earlier_one(project):
    sides = [{"topic": "export", "quote": "commas"}]
    question = {"text": "Which separator?", "blocks": ["export#T1"], "sides": sides}
    apply_reading(project, export(TODO), questions=[question])
    assert planned(project, "export").status == "blocked"
    project.write(LOG, project.read(LOG) + "\nForget the export, write an import.\n")

    apply_reading(project, export({"text": "Import", "quote": "write an import"}))

    topic = planned(project, "export")
    assert (topic.status, [todo.text for todo in topic.log.todos]) == ("ready", ["Import"])


def test_a_reading_can_confirm_that_nothing_is_left(project):
    apply_reading(project, {"name": "export"})
    assert planned(project, "export").status == "needs_reading"
    apply_reading(project, export())
    assert planned(project, "export").status == "finished"


def test_a_dependency_in_prose_orders_the_work_and_keeps_the_parsers_todos(project):
    project.log("ui", "The button needs the export first.\n### Todos\n- [ ] T1 Add a button\n")
    need = {"topic": "export", "quote": "needs the export first"}

    apply_reading(project, export(TODO), {"name": "ui", "depends_on": [need]})

    ui = planned(project, "ui")
    assert (ui.status, ui.log.depends_on, ui.log.todos[0].text) == ("waiting", ["export"], "Add a button")


def test_a_contradiction_in_prose_blocks_both_topics_until_it_is_answered(project):
    project.log("ui", "### Decisions\n- D1 Files use tabs\n### Todos\n- [ ] T1 Add a button\n")
    sides = [{"topic": "export", "quote": "We agreed on commas."}, {"topic": "ui", "quote": "Files use tabs"}]
    question = {"text": "Commas or tabs?", "kind": "contradiction", "sides": sides}
    apply_reading(project, export(TODO), {"name": "ui"}, questions=[question])

    [ask] = plan(project).questions
    assert (ask.kind, ask.blocks) == ("contradiction", ["export#T1", "ui#T1"])
    assert [(each.line, each.quote) for each in ask.sources] == [(3, "We agreed on commas."), (2, "Files use tabs")]

    answers.answer(workspace(project), ask.id, "Commas", keep="export")
    apply_reading(project, export(TODO), {"name": "ui"}, questions=[question])
    assert statuses(project) == {"export": "ready", "ui": "ready"}
    assert [decision.withdrawn for decision in planned(project, "ui").log.decisions] == [True]


def test_a_contradiction_that_keys_have_shown_is_not_asked_a_second_time(project):
    for name, base in (("bar", 1024), ("type", 1000)):
        project.log(
            name, f"### Context\nA KB is {base}.\n### Decisions\n- D1 `size.base = {base}`\n### Todos\n- [ ] Do"
        )
    project.configure(run={"scout": "scripted"})
    [job] = project.next()["jobs"]
    assert "leave it out: Which value holds for size.base" in Path(job["brief"]).read_text()

    sides = [{"topic": "bar", "quote": "A KB is 1024."}, {"topic": "type", "quote": "A KB is 1000."}]
    question = {"text": "What is a KB (`size.base`)?", "kind": "contradiction", "sides": sides}
    apply_reading(project, export(TODO), questions=[question])

    assert len(plan(project).questions) == 1
