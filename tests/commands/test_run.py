"""`takeover run` and `next`: whole takeovers, in which agents, people and the scheduler take turns."""

from pathlib import Path

from support.documents import jobs, lane_states
from support.library import workspace
from support.project import start


def test_a_job_is_new_only_once_and_work_by_hand_can_be_mixed_with_a_run(project):
    start(project, "a", "b")
    [first] = project.next("a")["jobs"]
    assert {job["topic"]: job["new"] for job in project.next()["jobs"]} == {"a": False, "b": True}
    assert project.status()["jobs"][0]["id"] == first["id"]
    assert project.calls() == []
    Path(first["cwd"], "a.txt").write_text("by hand")
    project.command(*first["then"], code=0)

    assert project.run()["finished"]

    called = sorted((call["role"], call["topic"]) for call in project.calls())
    assert called == [("builder", "b"), ("reviewer", "a"), ("reviewer", "b")]
    assert project.read("a.txt") == "by hand"


def test_with_no_agent_run_is_one_next_and_says_what_to_do(project):
    start(project, "a", agent=None, checks={})

    text = project.takeover("run", "--yes", code=3).text

    assert "takeover submit a" in text
    assert "no test command" in text


def test_a_blocked_todo_becomes_a_question_costs_nothing_and_is_built_once_that_is_answered(project):
    """All of `a` is blocked, so its lane waits and holds no slot. `b` lands in part, and the rest gets a new lane."""
    agent = """
        def builder():
            write(f"{topic}-{todos[0]}-{attempt}.txt")
            if (topic, attempt) == ("a", 1):
                return {"todos": [{"id": "T1", "result": "blocked", "note": "Which file?"}]}
            if todos == ["T1", "T2"]:
                return {"todos": [{"id": "T1"}, {"id": "T2", "result": "blocked", "note": "Red or blue?"}]}
    """
    project.log("b", "### Todos\n- [ ] T1 Write the file\n- [ ] T2 Choose a colour\n")
    start(project, "a", agent=agent, run={"attempts": 1, "jobs": 1})

    file, colour = sorted(project.run(code=3)["questions"], key=lambda question: question["id"])
    assert ("Red or blue?" in colour["text"], colour["blocks"]) == (True, ["b#T2"])
    assert (len(project.calls(topic="a")), project.landed(), project.done()) == (1, ["b"], [])

    project.takeover("answer", file["id"], "That one")
    assert project.run("a")["finished"]
    assert (project.root / "a-T1-1.txt").exists()

    project.takeover("answer", colour["id"], "Blue, of course")
    [job] = project.next()["jobs"]
    assert list(workspace(project).state.latest["b"].work.todos) == ["T2"]
    assert "Blue, of course" in Path(job["brief"]).read_text()


def test_no_change_closes_a_topic_only_when_the_reviewer_agrees(project):
    agent = """
        def builder():
            return {"todos": [{"id": "T1", "result": "no_change", "note": "It is there already"}]}

        def reviewer():
            return APPROVE if topic == "true" else {"verdict": "changes", "findings": ["It is not"]}
    """
    for topic in ("true", "false"):
        project.log(topic, "### Todos\n- [ ] T1 Write it\n  - check: `test -e README.md`\n")
    start(project, agent=agent, run={"attempts": 1})

    assert lane_states(project.run(code=1)) == {"true": "closed", "false": "failed"}

    assert "It is there already" in project.calls("reviewer")[0]["brief"]
    assert "It is there already" in project.read("docs/handoffs/done/true/log.md")


def test_a_person_as_reviewer_is_waited_for_while_other_lanes_are_built(project):
    start(project, "a", "b", run={"reviewer": "person", "jobs": 1})

    assert "takeover show a --diff" in project.takeover("run", "--yes", code=3).text
    assert jobs(project.status()) == [("reviewer", "a"), ("reviewer", "b")]
    assert "takeover exec" not in project.calls("builder")[0]["brief"]  # only a subagent needs it
    project.takeover("review", "b", "--approve")

    assert lane_states(project.run(code=3)) == {"a": "reviewing", "b": "closed"}
    assert project.calls("reviewer") == []


def test_jobs_is_how_many_agents_work_at_once(project):
    agent = """
        def builder():
            signal(topic)
            wait_for("a"), wait_for("b")
            work()
            write(f"{topic}.txt")

        def reviewer():
            work()
            return {"verdict": "changes", "findings": ["A landing would show nothing more"]}

        def work():
            signal(f"busy-{topic}")
            time.sleep(0.1)
            write(shared / f"crowd-{role}-{topic}", str(len(list(shared.glob("busy-*")))))
            (shared / f"busy-{topic}").unlink()
    """
    start(project, *"abc", agent=agent, run={"jobs": 4, "attempts": 1})

    project.run("--jobs", "2", code=1)

    assert len(project.calls()) == 6
    assert max(int(path.read_text()) for path in project.shared.glob("crowd-*")) <= 2
    assert sorted(call["topic"] for call in project.calls()[:2]) == ["a", "b"]


def test_when_slots_are_short_the_longest_chain_goes_first(project):
    project.log("z-child", depends_on=["z"])
    start(project, "a", "z", agent=None, run={"jobs": 1})

    assert jobs(project.next()) == [("builder", "z")]


def test_a_failed_lane_keeps_its_work_and_stops_only_its_dependents(project):
    project.log("child", depends_on=["bad"])
    project.log("other", "### Open questions\n- Q1 Why?\n\n### Todos\n- [ ] T1 Wait for the answer\n")
    start(project, "bad", "good", checks={"test": "test ! -e bad.txt"}, run={"attempts": 2})

    found = project.run(code=1)

    assert lane_states(found) == {"bad": "failed", "good": "closed"}
    assert [call["attempt"] for call in project.calls(topic="bad")] == [1, 2]
    assert project.git("show", f"{project.lanes()['bad']['branch']}:bad.txt") == "done"
    assert "takeover retry bad" in project.takeover("status").text
