"""`takeover answer` and `takeover drop`: the person's word goes into the logs, and from there to the builders."""

import pytest

ASKING = """\
### Todos
- [ ] T1 Add the column
- [ ] T2 Drop the old column
### Open questions
- Q1 Keep the old column?
  - blocks: T2
"""
LOG = "docs/handoffs/db/log.md"


def contradict(project, **values):
    for topic, value in values.items():
        project.log(topic, f"### Decisions\n- D1 `db.owner = {value}`\n- D2 Be quick\n### Todos\n- [ ] T1 Build\n")
    return project.plan()["questions"][0]["id"]


def test_unblocked_todos_land_first_and_the_answer_reaches_the_next_builder(project):
    project.configure('def builder():\n    write(f"{todos[0]}.txt")')
    project.log("db", ASKING)

    assert [question["id"] for question in project.run(code=3)["questions"]] == ["db#Q1"]
    assert (project.landed(), project.done()) == (["db"], [])

    project.takeover("answer", "db#Q1", "No: 直接刪掉, today")
    assert len(project.calls("builder")) == 1
    assert project.run()["finished"]

    assert [call["todos"] for call in project.calls("builder")] == [["T1"], ["T2"]]
    brief = project.calls("builder")[1]["brief"]
    assert brief.index("No: 直接刪掉, today") < brief.index("Drop the old column")
    assert "No: 直接刪掉, today" in project.calls("reviewer")[1]["brief"]
    assert project.done() == ["db"]


def test_an_answer_is_appended_in_the_projects_language_and_the_logs_line_ends(project):
    project.configure(extra='language = "zh-TW"')
    old = ("\ufeff" + ASKING.rstrip()).replace("\n", "\r\n").encode()
    path = project.write(LOG, old)

    project.takeover("answer", "db#Q1", "保留")

    assert path.read_bytes().startswith(old)
    assert "回答：保留\r\n".encode() in path.read_bytes()
    assert "db#Q1" in project.takeover("answer", "db#Q1", "不要", code=2).text


@pytest.mark.parametrize(("keep", "standing"), [(["--keep", "b"], [["D2"], ["D1", "D2"]]), ([], [["D2"], ["D2"]])])
def test_settling_a_contradiction_withdraws_every_decision_that_is_not_kept(project, keep, standing):
    project.takeover("answer", contradict(project, a="tenant", b="user"), "Rows belong to a user", *keep)

    found = project.plan()
    assert [[decision["id"] for decision in topic["decisions"]] for topic in found["topics"]] == standing
    assert ([topic["status"] for topic in found["topics"]], found["questions"]) == (["ready", "ready"], [])
    assert all("Rows belong to a user" in project.read(f"docs/handoffs/{topic}/log.md") for topic in "ab")


def test_a_settled_key_is_asked_again_when_a_new_topic_disagrees(project):
    project.takeover("answer", contradict(project, a="tenant", b="user"), "A user", "--keep", "b")
    contradict(project, c="team")
    assert [question["topics"] for question in project.plan()["questions"]] == [["b", "c"]]


def test_a_dropped_todo_is_not_built_and_its_topic_closes(project):
    project.configure()
    project.log("db", ASKING.partition("### Open")[0])

    project.takeover("drop", "db#T2", "--why", "Billing still reads it")

    assert project.run()["finished"]
    assert [call["todos"] for call in project.calls("builder")] == [["T1"]]
    assert "Billing still reads it" in project.read("docs/handoffs/done/db/log.md")


def test_an_open_question_keeps_a_topic_open_when_no_todo_is_left(project):
    project.configure()
    project.log("db", ASKING.replace("[ ]", "[x]"))
    project.run(code=3)
    assert project.done() == []

    project.takeover("answer", "db#Q1", "Yes")
    project.run()
    assert (project.done(), project.calls()) == (["db"], [])


@pytest.mark.parametrize(("args", "named"), [
    (["answer", "db#Q2", "Yes"], "db#Q1"),
    (["answer", "db#Q1", " "], "empty"),
    (["answer", "db#Q1", "Yes", "--keep", "db"], "--keep"),
    (["drop", "db#T9", "--why", "No need"], "T1, T2"),
    (["drop", "db", "--why", "No need"], "TOPIC#ID"),
    (["drop", "dbb#T1", "--why", "No need"], "dbb"),
    (["drop", "db#T1"], "--why"),
])  # fmt: skip
def test_a_mistake_is_explained_and_writes_nothing(project, args, named):
    project.log("db", ASKING)
    assert named in project.takeover(*args, code=2).text
    assert project.read(LOG) == ASKING


@pytest.mark.parametrize("args", [["answer", "db#Q1", "Yes"], ["drop", "db#T1", "--why", "Too hard"]])
def test_a_builder_cannot_speak_for_the_person(project, args):
    project.log("db", ASKING)
    assert "builder" in project.takeover(*args, code=2, env={"HANDOFF_ROLE": "builder"}).text
    assert project.read(LOG) == ASKING


def test_answers_given_at_the_same_moment_are_all_kept(project):
    project.log("db", ASKING + "- Q2 When?\n- Q3 Who?\n")
    answering = [project.spawn("takeover", "answer", f"db#Q{number}", "Yes") for number in (1, 2, 3)]
    assert [process.wait(120) for process in answering] == [0, 0, 0]
    assert project.plan()["questions"] == []


def test_a_todo_dropped_after_the_approval_sends_the_lane_back(project):
    project.configure(run={"reviewer": "person"})
    project.log("a", "### Todos\n- [ ] T1 One\n- [ ] T2 Two\n")
    project.commit()
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    project.takeover("drop", "a#T2", "--why", "wrong")
    project.next(code=None)
    assert project.landed() == []


@pytest.mark.parametrize(("keep", "doubted"), [(["--keep", "a"], ["b"]), ([], ["a", "b"])])
def test_the_checks_of_an_overruled_topic_are_shown_before_a_builder_fails_them(project, keep, doubted):
    for topic, base in (("a", 1000), ("b", 1024)):
        todo = f"- [ ] T1 Build\n  - check: `grep {base} {topic}.txt`\n"
        project.log(topic, f"### Decisions\n- D1 `size.base = {base}`\n### Todos\n{todo}")

    said = project.takeover("answer", project.plan()["questions"][0]["id"], "1000", *keep).text

    assert [topic for topic in "ab" if f"docs/handoffs/{topic}/log.md:4: warning" in said] == doubted
    assert "was written before this answer: grep 1024 b.txt" in said
