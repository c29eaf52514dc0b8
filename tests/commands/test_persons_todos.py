"""Todos that only a person can do, `takeover done`, and settling no more than was asked."""

import json

import pytest

BUILD = "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n  - check: `test -f a.txt`\n"
DEPLOY = "- [ ] T2 Deploy to production\n  - owner: person\n"
LOG = "docs/handoffs/a/log.md"


def states(project):
    return [todo["state"] for todo in project.plan()["topics"][0]["todos"]]


@pytest.fixture
def project(project):
    project.configure()
    project.log("a", BUILD + DEPLOY)
    project.commit()
    return project


def test_a_persons_todo_goes_to_no_builder_and_holds_its_topic_and_dependents_until_it_is_done(project):
    project.log("b", depends_on=["a"])

    found = project.run(code=3)

    assert [(call["topic"], call["todos"]) for call in project.calls("builder")] == [("a", ["T1"])]
    assert (project.landed(), project.done(), states(project)) == (["a"], [], ["done", "open"])
    [need] = [need for need in found["needs"] if need["topic"] == "a"]
    assert "Deploy to production" in need["message"]
    assert "takeover done a#T2" in need["hint"]

    project.takeover("done", "a#T2", "--note", "Deployed as v2.4")

    found = project.run()
    assert (found["finished"], project.done()) == (True, ["a", "b"])
    assert all(words in project.read("docs/handoffs/done/a/log.md") for words in ("Deployed as v2.4", "confirmed"))


@pytest.mark.parametrize("dependents", [[], ["b"]], ids=["alone", "with-a-dependent"])
def test_the_run_that_closes_a_topic_lists_what_the_person_has_confirmed(project, dependents):
    for name in dependents:
        project.log(name, depends_on=["a"])
    project.run(code=3)
    project.takeover("done", "a#T2")
    assert project.run()["confirmed"] == ["a#T2 Deploy to production"]
    assert "Deploy to production" in project.takeover("report").text


@pytest.mark.parametrize(
    "field", ["負責：使用者", "負責: 使用者", "Owner: Person", "**owner:** `person`", "owner: Dana"]
)
def test_a_todo_with_a_human_owner_starts_no_builder(project, field):
    project.log("a", f"### Todos\n- [ ] T1 Deploy\n  - {field}\n")
    assert project.run(code=3)["lanes"] == []
    assert (project.calls(), project.done()) == ([], [])


def test_a_builder_that_claims_the_persons_todo_does_not_tick_it(project):
    project.configure("""
        def builder():
            write("a.txt")
            return {"todos": [{"id": "T1", "result": "done"}, {"id": "T2", "result": "done"}]}
    """)
    project.run(code=None)
    assert (project.done(), states(project)[1]) == ([], "open")


def test_a_scout_can_give_a_todo_to_the_person_and_cannot_take_one_away(project):
    project.log("a", f"{BUILD}{DEPLOY}- [ ] T3 Ask Dana\n")
    todos = [
        {"id": "T1", "quote": "Write the file"},
        {"id": "T2", "owner": "agent", "quote": "Deploy to production"},
        {"id": "T3", "owner": "person", "quote": "Ask Dana"},
    ]
    project.takeover("read", "--apply", "-", stdin=json.dumps({"topics": [{"name": "a", "todos": todos}]}))
    assert [todo["owner"] for todo in project.plan()["topics"][0]["todos"]] == ["", "person", "person"]


@pytest.mark.parametrize("change", [{"state": "done"}, {"id": "", "text": "Ship it"}], ids=["ticked", "reworded"])
def test_a_reading_neither_ticks_the_persons_todo_nor_rewords_it_into_a_builders(project, change):
    todos = [{"id": "T1", "quote": "Write the file"}, {"id": "T2", "quote": "Deploy to production"} | change]
    project.takeover("read", "--apply", "-", stdin=json.dumps({"topics": [{"name": "a", "todos": todos}]}), code=None)
    assert [todo["owner"] for todo in project.plan()["topics"][0]["todos"] if todo["state"] == "open"] == ["", "person"]


def test_the_persons_own_todo_is_ticked_on_their_word(project):
    project.log("a", f"{BUILD}{DEPLOY}  - files: `notes.md`\n  - check: `false`\n")
    project.write("notes.md", "uncommitted\n")
    project.takeover("done", "a#T2")
    assert states(project) == ["open", "done"]


def test_another_todo_is_ticked_only_when_it_is_committed_and_its_check_passes_on_the_target(project):
    project.configure(extra='target = "main"')
    project.commit()
    assert "test -f a.txt" in project.takeover("done", "a#T1", "--yes", code=1).text
    project.write("a.txt", "mine\n")
    assert "a.txt" in project.takeover("done", "a#T1", "--yes", code=1).text
    project.git("switch", "-qc", "side")
    project.commit()
    project.takeover("done", "a#T1", "--yes", "--json", code=1)
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "side")
    project.write("a.txt", "edited again\n")
    assert "commit" in project.takeover("done", "a#T1", "--yes", code=1).text
    assert project.read(LOG) == BUILD + DEPLOY
    project.commit()
    project.write("unrelated.txt", "")

    project.takeover("done", "a#T1", "--yes")

    assert (project.run(code=3)["confirmed"], project.calls()) == (["a#T1 Write the file"], [])


@pytest.mark.parametrize("files", ["src/", "src/*.py", "src/new/a.py"])
def test_an_untracked_file_under_the_todos_files_is_uncommitted(project, files):
    project.log("a", f"### Todos\n- [ ] T1 Write it\n  - files: `{files}`\n")
    project.write("src/new/a.py", "")
    project.write("src/b.py", "")
    assert "src/" in project.takeover("done", "a#T1", "--yes", code=1).text


def test_done_runs_no_check_without_consent(project):
    project.log("a", BUILD.replace("test -f a.txt", f"touch {project.shared}/ran"))
    assert "--yes" in project.takeover("done", "a#T1", code=3).text
    assert (states(project), (project.shared / "ran").exists()) == (["open"], False)


@pytest.mark.parametrize(("name", "said"), [("a#T9", "T2"), ("a", "TOPIC#ID"), ("b#T1", "b")])
def test_a_mistake_in_the_name_is_explained_and_writes_nothing(project, name, said):
    assert said in project.takeover("done", name, code=2).text
    assert project.read(LOG) == BUILD + DEPLOY


def test_a_note_stays_a_note_and_ticking_twice_writes_once(project):
    project.takeover("done", "a#T2", "--note", "Fine.\n## Later\n- [ ] T3 More\n- [x] T1")
    once = project.read(LOG)
    project.takeover("done", "a#T2", code=None)
    assert (project.read(LOG), states(project), project.plan()["problems"]) == (once, ["open", "done"], [])


@pytest.mark.parametrize("role", ["builder", "reviewer", "scout"])
def test_an_agent_of_the_takeover_can_neither_tick_nor_accept(project, role):
    path = project.log("draft", f"{BUILD}## Thanks\nTo Dana.\n")
    before = path.read_text()
    for args in ("done", "a#T2"), ("read", "--accept", "draft"):
        assert "may not" in project.takeover(*args, code=2, env={"HANDOFF_ROLE": role}).text
    assert (project.read(LOG), path.read_text()) == (BUILD + DEPLOY, before)


def test_a_builder_started_by_hand_cannot_tick_from_its_worktree(project):
    project.configure(None)
    [job] = project.next()["jobs"]
    project.takeover("done", "a#T2", cwd=project.root / job["cwd"], code=2)
    assert states(project) == ["open", "open"]


def test_the_person_may_finish_theirs_while_a_lane_is_open(project):
    project.configure(run={"reviewer": "person"})
    project.run(code=3)
    project.takeover("done", "a#T2")
    project.takeover("review", "a", "--approve")
    assert project.run()["finished"]
    assert (project.done(), len(project.calls("builder"))) == (["a"], 1)


def deciding(project, **decisions):
    for topic, text in decisions.items():
        project.log(topic, f"### Decisions\n- D1 {text}\n### Todos\n- [ ] T1 Write the file\n")
    return project.plan()["questions"]


def test_keep_withdraws_the_losing_value_and_the_rest_of_that_decision_stands(project):
    [question] = deciding(project, a="Never delete a row: `db.owner = tenant`, `db.soft = yes`", b="`db.owner = user`")

    project.takeover("answer", question["id"], "A user", "--keep", "b")

    found = project.plan()
    [decision] = found["topics"][0]["decisions"]
    assert (found["questions"], len(decision["overruled"])) == ([], 1)
    assert "tenant" in decision["overruled"][0]
    assert [question["topics"] for question in deciding(project, c="`db.soft = no`")] == [["a", "c"]]
    project.log("c")
    project.run("a")
    brief = project.calls("builder", "a")[0]["brief"]
    assert all(words in brief for words in ("Never delete a row", "db.soft = yes", "withdrawn", "A user"))


def test_two_values_of_one_decision_are_settled_apart(project):
    first, second = deciding(project, a="`x.one = 1` and `x.two = 1`", b="`x.one = 2` and `x.two = 2`")

    project.takeover("answer", first["id"], "As a says", "--keep", "a")
    assert [question["id"] for question in project.plan()["questions"]] == [second["id"]]
    project.takeover("answer", second["id"], "As b says", "--keep", "b")

    found = project.plan()
    assert (found["questions"], [len(topic["decisions"][0]["overruled"]) for topic in found["topics"]]) == ([], [1, 1])


@pytest.mark.parametrize("blocks", ["  - blocks: T1, T2\n", ""], ids=["named", "whole-topic"])
def test_a_question_stops_asking_when_all_of_its_todos_are_dropped(project, blocks):
    project.log("a", f"### Todos\n- [ ] T1 One\n- [ ] T2 Two\n### Open questions\n- Q1 Which?\n{blocks}")
    project.takeover("drop", "a#T1", "--why", "No need")
    assert len(project.plan()["questions"]) == 1
    project.takeover("drop", "a#T2", "--why", "No need")
    assert (project.run()["questions"], project.done()) == ([], ["a"])


def test_a_brief_says_why_each_todo_is_left_out(project):
    more = "- [ ] T3 Paint it\n- [ ] T4 Polish it\n### Open questions\n- Q1 Which colour?\n  - blocks: T3\n"
    project.log("a", BUILD + DEPLOY + more)
    project.takeover("drop", "a#T4", "--why", "Nobody sees it")

    project.run(code=3)

    lines = project.calls("builder")[0]["brief"].splitlines()
    for todo, why in ("T2", "person"), ("T3", "Which colour?"), ("T4", "Nobody sees it"):
        assert any(todo in line and why in line for line in lines), (todo, lines)
