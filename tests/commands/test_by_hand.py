"""`next`, `submit`, `review` and `status`: a takeover that a person or a main agent drives."""

import json
from pathlib import Path

TWO_TODOS = "### Todos\n- [ ] T1 Write the file\n- [ ] T2 Choose a colour\n"


def topics(project, *names, agent=None, **options):
    project.configure(agent, **options)
    for name in names:
        project.log(name)
    project.commit()


def jobs(document):
    return [(job["role"], job["topic"]) for job in document["jobs"]]


def states(document):
    return {lane["topic"]: lane["state"] for lane in document["lanes"]}


def build(project, job, text="done\n"):
    Path(job["cwd"], f"{job['topic']}.txt").write_text(text)
    project.command(*job["then"], code=0)


def test_a_topic_goes_from_its_log_to_done_by_hand(project):
    topics(project, "a")
    start = project.git("rev-parse", "main")

    found = project.next()
    [job], [lane] = found["jobs"], found["lanes"]
    assert {"format": 1, "target": "main", "finished": False, "cost_usd": 0, "questions": []}.items() <= found.items()
    assert found["problems"] == []
    assert {"topic": "a", "state": "building", "head": start, "attempt": 1, "reason": ""}.items() <= lane.items()
    assert project.git("branch", "--show-current", cwd=lane["worktree"]) == lane["branch"]
    assert {"role": "builder", "topic": "a", "cwd": lane["worktree"], "new": True}.items() <= job.items()
    assert job["then"] == ["takeover", "submit", "a", "--job", job["id"]]
    assert job["since"]
    assert "T1 Write the file" in Path(job["brief"]).read_text()
    for path in job["cwd"], job["brief"]:
        assert Path(path).is_relative_to(project.root.with_name("shop.worktrees"))

    build(project, job)
    assert (project.lanes()["a"]["state"], project.lanes()["a"]["head"]) == ("verifying", start)
    [job] = project.next()["jobs"]
    project.command(*job["then"], "--approve", code=0)
    assert (project.lanes()["a"]["state"], project.landed()) == ("approved", [])

    found = project.next(code=0)
    assert (found["finished"], states(found), found["jobs"]) == (True, {"a": "closed"}, [])
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_a_job_is_new_only_the_first_time_that_next_prints_it(project):
    topics(project, "a", "b", agent="")
    [first] = project.next("a")["jobs"]

    assert {job["topic"]: job["new"] for job in project.next()["jobs"]} == {"a": False, "b": True}
    assert project.takeover("status", "--json").json["jobs"][0]["id"] == first["id"]
    assert project.calls() == []


def test_changes_go_back_with_their_text_and_old_job_ids_are_stale(project):
    topics(project, "a")
    [building] = project.next()["jobs"]
    project.takeover("review", "a", "--approve", code=2)
    build(project, building)
    [reviewing] = project.next()["jobs"]
    project.takeover("review", "a", code=2)
    project.takeover("review", "a", "--approve", "--changes", "both", code=2)
    project.command(*reviewing["then"], "--changes", "Say it in French", code=0)

    found = project.next()
    [again] = found["jobs"]
    assert (again["new"], again["cwd"], found["lanes"][0]["attempt"]) == (True, building["cwd"], 2)
    assert "Say it in French" in Path(again["brief"]).read_text()
    assert "stale" in project.command(*building["then"], code=2).err

    build(project, again, "fini\n")
    project.next()
    assert "stale" in project.command(*reviewing["then"], "--approve", code=2).err
    assert project.lanes()["a"]["state"] == "reviewing"


def test_an_unusable_reply_is_refused_and_the_job_stays_open(project):
    topics(project, "a")
    project.next()

    for reply in "done!", '{"todos": [{"id": "T9"}]}', '{"todos": [{"id": "T1", "result": "maybe"}]}':
        project.takeover("submit", "a", "--reply", "-", stdin=reply, code=2)

    assert project.lanes()["a"]["state"] == "building"


def test_run_and_work_by_hand_can_be_mixed(project):
    topics(project, "a", "b", agent="")
    build(project, next(job for job in project.next()["jobs"] if job["topic"] == "a"), "by hand")

    assert project.run()["finished"]

    assert sorted((call["role"], call["topic"]) for call in project.calls()) == [
        ("builder", "b"),
        ("reviewer", "a"),
        ("reviewer", "b"),
    ]
    assert project.read("a.txt") == "by hand"


def test_with_no_agent_run_is_one_next_and_says_what_to_do(project):
    topics(project, "a", checks={})

    text = project.takeover("run", "--yes", code=3).text

    assert "takeover submit a" in text
    assert "no test command" in text


def test_inside_a_lane_the_logs_and_config_are_still_the_checkouts(project):
    project.configure(None)
    project.log("a")  # neither is committed, so the lane has neither
    [job] = project.next()["jobs"]
    inside = Path(job["cwd"], "deep")
    inside.mkdir()
    (inside / "a.txt").touch()
    Path(job["cwd"], "handoff.toml").write_text("not = toml = at all")

    assert [topic["name"] for topic in project.takeover("plan", "--json", cwd=inside).json["topics"]] == ["a"]
    Path(job["cwd"], "handoff.toml").unlink()
    project.takeover("submit", "a", cwd=inside)
    assert project.next(cwd=inside)["target"] == "main"
    project.takeover("review", "a", "--approve", cwd=inside)

    assert project.next(code=0, cwd=inside)["finished"]
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_a_blocked_todo_becomes_a_question_and_later_gets_a_lane_of_its_own(project):
    project.configure("""
        def builder():
            write(f"{todos[0]}.txt")
            if todos == ["T1", "T2"]:
                return {"todos": [{"id": "T1"}, {"id": "T2", "result": "blocked", "note": "Red or blue?"}]}
    """)
    project.log("a", TWO_TODOS)
    project.commit()

    [question] = project.run(code=3)["questions"]
    assert "Red or blue?" in question["text"]
    assert question["blocks"] == ["a#T2"]
    assert (project.landed(), project.done()) == (["a"], [])

    project.takeover("answer", question["id"], "Blue, of course")
    assert project.run()["finished"]
    assert [call["todos"] for call in project.calls("builder")] == [["T1", "T2"], ["T2"]]
    assert "Blue, of course" in project.calls("builder")[1]["brief"]
    assert (project.landed(), project.done()) == (["a", "a"], ["a"])


def test_a_lane_with_every_todo_blocked_waits_at_no_cost_and_holds_no_slot(project):
    agent = """
        def builder():
            write(f"{topic}-{attempt}.txt")
            if (topic, attempt) == ("a", 1):
                return {"todos": [{"id": "T1", "result": "blocked", "note": "Which file?"}]}
    """
    topics(project, "a", "b", agent=agent, run={"attempts": 1, "jobs": 1})

    [question] = project.run(code=3)["questions"]
    assert (len(project.calls(topic="a")), project.landed()) == (1, ["b"])

    project.takeover("answer", question["id"], "That one")
    assert project.run()["finished"]
    assert (project.root / "a-1.txt").exists()


def test_a_todo_that_the_reply_leaves_out_is_not_done(project):
    project.configure(None)
    project.log("a", TWO_TODOS)
    project.commit()
    Path(project.next()["jobs"][0]["cwd"], "a.txt").touch()
    project.takeover("submit", "a", "--reply", "-", stdin=json.dumps({"todos": [{"id": "T1"}]}))
    project.next()
    project.takeover("review", "a", "--approve")

    assert jobs(project.next()) == [("builder", "a")]
    assert [todo["state"] for todo in project.plan()["topics"][0]["todos"]] == ["done", "open"]


def test_no_change_closes_a_topic_only_when_the_reviewer_agrees(project):
    agent = """
        def builder():
            return {"todos": [{"id": "T1", "result": "no_change", "note": "It is there already"}]}

        def reviewer():
            return APPROVE if topic == "true" else {"verdict": "changes", "findings": ["It is not"]}
    """
    topics(project, "true", "false", agent=agent, run={"attempts": 1})

    assert states(project.run(code=1)) == {"true": "closed", "false": "failed"}

    assert "It is there already" in project.calls("reviewer")[0]["brief"]
    assert "It is there already" in project.read("docs/handoffs/done/true/log.md")


def test_a_person_as_reviewer_is_waited_for_while_other_lanes_are_built(project):
    topics(project, "a", "b", agent="", run={"reviewer": "person", "jobs": 1})

    assert jobs(project.run(code=3)) == [("reviewer", "a"), ("reviewer", "b")]
    project.takeover("review", "b", "--approve")

    assert states(project.run(code=3)) == {"a": "reviewing", "b": "closed"}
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
            return APPROVE

        def work():
            signal(f"busy-{topic}")
            time.sleep(0.1)
            write(shared / f"crowd-{role}-{topic}", str(len(list(shared.glob("busy-*")))))
            (shared / f"busy-{topic}").unlink()
    """
    topics(project, *"abcd", agent=agent, run={"jobs": 4})

    assert project.run("--jobs", "2")["finished"]

    assert max(int(path.read_text()) for path in project.shared.glob("crowd-*")) <= 2
    assert sorted(call["topic"] for call in project.calls()[:2]) == ["a", "b"]


def test_when_slots_are_short_the_longest_chain_goes_first(project):
    project.log("z-child", depends_on=["z"])
    topics(project, "a", "z", run={"jobs": 1})

    assert jobs(project.next()) == [("builder", "z")]


def test_a_failed_lane_keeps_its_work_and_stops_only_its_dependents(project):
    project.log("child", depends_on=["bad"])
    project.log("other", "### Open questions\n- Q1 Why?\n\n### Todos\n- [ ] T1 Wait for the answer\n")
    topics(project, "bad", "good", agent="", checks={"test": "test ! -e bad.txt"}, run={"attempts": 2})

    found = project.run(code=1)

    assert states(found) == {"bad": "failed", "good": "closed"}
    assert [call["attempt"] for call in project.calls(topic="bad")] == [1, 2]
    assert project.git("show", f"{project.lanes()['bad']['branch']}:bad.txt") == "done"
    assert "takeover retry bad" in project.takeover("status").text
