"""The scout reads what the parser cannot. Its reply is checked against the logs before any of it counts."""

import json
from pathlib import Path

import pytest

PROSE = "# Export\nSomeone should add a CSV export. Prove it with `test -f export.txt`.\nWe agreed on commas.\n"
TODO = {"text": "Add a CSV export", "files": ["export.txt"], "quote": "add a CSV export"}
READING = {"topics": [{"name": "export", "todos": [TODO]}]}
SCOUT = f"def scout():\n    return {READING!r}\n"
LOG = "docs/handoffs/export/log.md"


@pytest.fixture
def project(project):
    project.log("export", PROSE)
    return project


def apply(project, *topics, questions=(), code=0):
    reply = json.dumps({"topics": topics, "questions": questions})
    return project.takeover("read", "--apply", "-", stdin=reply, code=code)


def export(*todos, **rest):
    return {"name": "export", "todos": todos, **rest}


def planned(project):
    return {topic["name"]: topic for topic in project.plan()["topics"]}


def test_a_reading_is_appended_and_makes_prose_ready(project):
    decision = {"text": "Commas", "approved": False, "quote": "We agreed on commas."}
    apply(project, export(TODO | {"check": "test -f export.txt"}, decisions=[decision]))

    topic = planned(project)["export"]
    assert topic["status"] == "ready"
    assert [(t["id"], t["text"], t["files"], t["checks"]) for t in topic["todos"]] == [
        ("T1", "Add a CSV export", ["export.txt"], ["test -f export.txt"])
    ]
    assert [(d["id"], d["approved"]) for d in topic["decisions"]] == [("D1", False)]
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

    assert named in apply(project, sound, fault, code=2).text

    assert project.read(LOG) == PROSE
    assert [topic["status"] for topic in planned(project).values()] == ["needs_reading", "ready"]


def test_a_check_cut_out_of_a_longer_command_is_refused(project):
    project.log("export", "Someone should add a CSV export. Prove it with `rm -r build/tmp && make`.\n")
    assert "rm -r build" in apply(project, export(TODO | {"check": "rm -r build"}), code=2).text


def test_a_log_is_read_again_only_once_somebody_else_has_changed_it(project):
    project.configure(SCOUT, run={"scout": "scripted"})
    assert project.takeover("read", "--yes", "--json").json["read"] == ["export"]
    assert "We agreed on commas." in project.calls("scout")[0]["brief"]

    project.takeover("drop", "export#T1", "--why", "no need")
    assert project.takeover("read", "--yes", "--json").json["read"] == []
    assert len(project.calls("scout")) == 1

    project.write(LOG, project.read(LOG) + "\nOn second thoughts we want an import too.\n")
    assert planned(project)["export"]["status"] == "needs_reading"
    project.takeover("read", "--yes")
    assert len(project.calls("scout")) == 2
    assert [todo["state"] for todo in planned(project)["export"]["todos"]] == ["dropped"]


def test_editing_the_prose_above_a_reading_makes_it_stale(project):
    apply(project, export(TODO))
    project.write(LOG, project.read(LOG).replace("Someone should", "Nobody should"))
    assert planned(project)["export"]["status"] == "needs_reading"


def test_a_later_reading_supersedes_an_earlier_one(project):
    sides = [{"topic": "export", "quote": "commas"}]
    apply(project, export(TODO), questions=[{"text": "Which separator?", "blocks": ["export#T1"], "sides": sides}])
    assert planned(project)["export"]["status"] == "blocked"
    project.write(LOG, project.read(LOG) + "\nForget the export, write an import.\n")

    apply(project, export({"text": "Import", "quote": "write an import"}))

    topic = planned(project)["export"]
    assert (topic["status"], [todo["text"] for todo in topic["todos"]]) == ("ready", ["Import"])


def test_a_reading_can_confirm_that_nothing_is_left(project):
    apply(project, {"name": "export"})
    assert planned(project)["export"]["status"] == "needs_reading"
    apply(project, export())
    assert planned(project)["export"]["status"] == "finished"


def test_a_dependency_in_prose_orders_the_work_and_keeps_the_parsers_todos(project):
    project.log("ui", "The button needs the export first.\n### Todos\n- [ ] T1 Add a button\n")

    apply(project, export(TODO), {"name": "ui", "depends_on": [{"topic": "export", "quote": "needs the export first"}]})

    ui = planned(project)["ui"]
    assert (ui["status"], ui["depends_on"], ui["todos"][0]["text"]) == ("waiting", ["export"], "Add a button")


def test_a_contradiction_in_prose_blocks_both_topics_until_it_is_answered(project):
    project.log("ui", "### Decisions\n- D1 Files use tabs\n### Todos\n- [ ] T1 Add a button\n")
    sides = [{"topic": "export", "quote": "We agreed on commas."}, {"topic": "ui", "quote": "Files use tabs"}]
    question = {"text": "Commas or tabs?", "kind": "contradiction", "sides": sides}
    apply(project, export(TODO), {"name": "ui"}, questions=[question])

    [ask] = project.plan()["questions"]
    assert (ask["kind"], ask["blocks"]) == ("contradiction", ["export#T1", "ui#T1"])
    assert [(s["line"], s["quote"]) for s in ask["sources"]] == [(3, "We agreed on commas."), (2, "Files use tabs")]

    project.takeover("answer", ask["id"], "Commas", "--keep", "export")
    apply(project, export(TODO), {"name": "ui"}, questions=[question])
    topics = planned(project)
    assert (topics["export"]["status"], topics["ui"]["status"], topics["ui"]["decisions"]) == ("ready", "ready", [])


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
    apply(project, export(TODO), questions=[question])

    assert len(project.plan()["questions"]) == 1


def test_a_run_has_the_logs_read_before_any_builder_starts(project):
    project.configure(SCOUT, run={"scout": "scripted"})
    project.log("clear")

    assert project.run()["finished"]

    roles = [call["role"] for call in project.calls()]
    assert (roles[0], roles.count("scout")) == ("scout", 1)
    assert project.done() == ["clear", "export"]


def test_one_clear_log_needs_no_scout(project):
    project.configure(None, run={"scout": "scripted"})
    project.log("export")
    assert [job["role"] for job in project.next()["jobs"]] == ["builder"]
    assert project.calls() == []


def test_next_prints_the_scouts_job_and_goes_on_once_its_reply_is_applied(project):
    [job] = project.next()["jobs"]
    assert job["role"] == "scout"
    assert "We agreed on commas." in project.read(job["brief"])
    reply = json.dumps(READING)

    project.takeover("read", "--apply", "-", "--job", job["id"], stdin=reply)

    assert "stale" in project.takeover("read", "--apply", "-", "--job", job["id"], stdin=reply, code=2).text
    assert [(job["role"], job["topic"]) for job in project.next()["jobs"]] == [("builder", "export")]


def test_a_scout_that_keeps_inventing_changes_no_log_and_starts_no_builder(project):
    project.configure(SCOUT.replace("add a CSV export", "never said"), run={"scout": "scripted"})

    result = project.takeover("run", "--yes", code=None)

    assert result.code in (1, 3)
    assert "never said" in result.text
    assert (project.read(LOG), project.calls("builder")) == (PROSE, [])


def test_without_a_scout_an_unreadable_log_waits_and_the_rest_land(project):
    project.configure(SCOUT)
    project.log("clear")

    found = project.run(code=3)

    assert (found["finished"], project.done(), project.calls("scout")) == (False, ["clear"], [])
    assert "export" in [problem["topic"] for problem in found["problems"]]
    assert "scout" in project.takeover("read", "--yes", code=2).text
