"""`takeover answer` and `takeover drop`: the person's word goes into the logs, and from there to the builders."""

from concurrent.futures import ThreadPoolExecutor

from handoff_takeover.commands import answers
from support.library import plan, refusal, workspace

ASKING = """\
### Todos
- [ ] T1 Add the column
- [ ] T2 Drop the old column
### Open questions
- Q1 Keep the old column?
  - blocks: T2
"""


LOG = "docs/handoffs/db/log.md"


def test_unblocked_todos_land_first_and_the_answer_reaches_the_next_builder(project, steps):
    project.log("db", ASKING)
    first = steps.landed("db")
    assert [question["id"] for question in steps.status()["questions"]] == ["db#Q1"]
    assert (project.landed(), project.done()) == (["db"], [])

    project.takeover("answer", "db#Q1", "No: 直接刪掉, today")
    assert steps.status()["jobs"] == []

    second = steps.start("db")
    assert [list(lane.work.todos) for lane in (first, second)] == [["T1"], ["T2"]]
    brief = steps.brief_of(second)
    assert brief.index("No: 直接刪掉, today") < brief.index("Drop the old column")
    assert steps.verify(second, {"T2.txt": "done\n"}) is None
    assert "No: 直接刪掉, today" in steps.brief_of(second)
    steps.review_and_land(second)
    steps.clean(second)
    assert (steps.status()["finished"], project.landed(), project.done()) == (True, ["db", "db"], ["db"])


def test_an_answer_is_appended_in_the_projects_language_and_the_logs_line_ends(project):
    project.configure(extra='language = "zh-TW"')
    old = ("\ufeff" + ASKING.rstrip()).replace("\n", "\r\n").encode()
    path = project.write(LOG, old)

    project.takeover("answer", "db#Q1", "保留")

    assert path.read_bytes().startswith(old)
    assert "回答：保留\r\n".encode() in path.read_bytes()
    assert "db#Q1" in project.takeover("answer", "db#Q1", "不要", code=2).text


def test_answers_given_at_the_same_moment_are_all_kept(project):
    project.log("db", ASKING + "- Q2 When?\n- Q3 Who?\n")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: project.takeover("answer", name, "Yes"), ["db#Q1", "db#Q2", "db#Q3"]))
    assert plan(project).questions == []


def test_an_open_question_keeps_a_topic_open_when_no_todo_is_left(project):
    project.configure()
    project.log("db", ASKING.replace("[ ]", "[x]"))
    project.run(code=3)
    assert project.done() == []

    project.takeover("answer", "db#Q1", "Yes")
    project.run()
    assert (project.done(), project.calls()) == (["db"], [])


def test_a_dropped_todo_is_not_built_and_its_topic_closes(project, steps):
    project.log("db", ASKING.partition("### Open")[0])

    project.takeover("drop", "db#T2", "--why", "Billing still reads it")

    assert list(steps.landed("db").work.todos) == ["T1"]
    assert steps.status()["finished"]
    assert "Billing still reads it" in project.read("docs/handoffs/done/db/log.md")


def test_a_todo_dropped_after_the_approval_sends_the_lane_back(project, steps):
    project.log("a", "### Todos\n- [ ] T1 One\n- [ ] T2 Two\n")
    steps.approved("a")
    answers.drop(steps.ws, "a#T2", "wrong")
    steps.release()

    assert [job["role"] for job in project.next()["jobs"]] == ["builder"]
    assert project.landed() == []


def test_a_question_stops_asking_when_all_of_its_todos_are_dropped(project):
    project.configure()
    for topic, blocks in {"named": "  - blocks: T1, T2\n", "whole": ""}.items():
        project.log(topic, f"### Todos\n- [ ] T1 One\n- [ ] T2 Two\n### Open questions\n- Q1 Which?\n{blocks}")
    ws = workspace(project)

    for name in "named#T1", "whole#T1":
        answers.drop(ws, name, "No need")
    assert len(plan(project).questions) == 2
    for name in "named#T2", "whole#T2":
        answers.drop(ws, name, "No need")

    assert (project.run()["questions"], project.done()) == ([], ["named", "whole"])


def test_a_mistake_is_explained_and_writes_nothing(project):
    project.log("db", ASKING)
    ws = workspace(project)

    assert "db#Q1" in refusal(answers.answer, ws, "db#Q2", "Yes")
    assert "empty" in refusal(answers.answer, ws, "db#Q1", " ")
    assert "--keep" in refusal(answers.answer, ws, "db#Q1", "Yes", keep="db")
    assert "T1, T2" in refusal(answers.drop, ws, "db#T9", "No need")
    assert "TOPIC#ID" in refusal(answers.drop, ws, "db", "No need")
    assert "dbb" in refusal(answers.drop, ws, "dbb#T1", "No need")
    assert "--why" in project.takeover("drop", "db#T1", code=2).text

    assert project.read(LOG) == ASKING


def test_a_builder_cannot_speak_for_the_person(project):
    project.log("db", ASKING)
    for args in ["answer", "db#Q1", "Yes"], ["drop", "db#T1", "--why", "Too hard"]:
        assert "an agent of a takeover may not" in project.takeover(*args, code=2, env={"HANDOFF_ROLE": "builder"}).text
    assert project.read(LOG) == ASKING


def test_drop_is_offered_beside_answer_and_finishes_the_topic_with_no_further_call(project):
    agent = """
        def builder():
            write("a.txt")
            return {"todos": [{"id": "T1", "result": "done"}, {"id": "T2", "result": "blocked", "note": "Which?"}]}
    """
    project.configure(agent, checks={}, run={"notify": f"cat >> {project.shared}/notified"})
    project.log("a", "### Todos\n- [ ] T1 Write it\n- [ ] T2 Send it\n")
    project.commit()
    command = "takeover drop a#T2 --why '<reason>'"

    said = [project.takeover("run", "--yes", code=3).text]
    said += [project.takeover(name, code=None).text for name in ("plan", "status", "report")]
    said.append((project.shared / "notified").read_text())

    assert [command in text.replace("\\", "") for text in said] == [True] * 5
    assert project.status()["questions"][0]["drop"] == [command]
    project.sh(command)
    assert project.run()["finished"]
    assert (project.done(), len(project.calls())) == (["a"], 2)
    assert "T2 Send it: dropped" in project.takeover("report").text
    assert "T2 is blocked, and stays open" in project.calls("reviewer")[0]["brief"]
