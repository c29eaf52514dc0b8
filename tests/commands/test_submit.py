"""`next`, `submit`, `review` and `status`: a takeover that a person or a main agent drives."""

from pathlib import Path

from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.commands import submit
from support.library import refusal
from support.project import start as hand_off
from support.steps import write


def build(project, job, text="done\n"):
    Path(job["cwd"], f"{job['topic']}.txt").write_text(text)
    project.command(*job["then"], code=0)


def test_a_topic_goes_from_its_log_to_done_by_hand(project):
    hand_off(project, "a", agent=None, checks={"test": "true"})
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
    assert {"state": "verifying", "head": start}.items() <= project.lanes()["a"].items()
    [job] = project.next()["jobs"]
    project.command(*job["then"], "--approve", code=0)
    assert (project.lanes()["a"]["state"], project.landed()) == ("approved", [])

    found = project.next(code=0)
    assert (found["finished"], found["lanes"][0]["state"], found["jobs"]) == (True, "closed", [])
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_changes_go_back_with_their_text_and_old_job_ids_are_stale(project, steps):
    lane = steps.start("a")
    [building] = steps.status()["jobs"]
    assert "no job for a reviewer" in refusal(submit.review, steps.ws, "a", "", ReviewerReply("approve"))
    write(lane, {"a.txt": "done\n"})
    steps.verify(lane)
    [reviewing] = steps.status()["jobs"]
    project.takeover("review", "a", code=2)
    project.takeover("review", "a", "--approve", "--changes", "both", code=2)
    project.command(*reviewing["then"], "--changes", "Say it in French", code=0)
    steps.release()

    found = project.next()
    [again] = found["jobs"]
    assert (again["new"], again["cwd"], found["lanes"][0]["attempt"]) == (True, building["cwd"], 2)
    assert "Say it in French" in Path(again["brief"]).read_text()
    assert "stale" in project.command(*building["then"], code=2).err

    lane = steps.lane("a")
    write(lane, {"a.txt": "fini\n"})
    steps.verify(lane)
    assert "stale" in project.command(*reviewing["then"], "--approve", code=2).err
    assert steps.lane("a").state == "reviewing"


def test_an_unusable_reply_is_refused_and_the_job_stays_open(project, steps):
    steps.start("a")

    project.takeover("submit", "a", "--reply", "-", stdin="done!", code=2)
    for reply in b'{"todos": [{"id": "T9"}]}', b'{"todos": [{"id": "T1", "result": "maybe"}]}':
        refusal(submit.submit, steps.ws, "a", "", reply)

    assert steps.lane("a").state == "building"


def test_a_todo_that_the_reply_leaves_out_is_not_done(project, steps):
    project.log("a", "### Todos\n- [ ] T1 Write the file\n- [ ] T2 Choose a colour\n")
    steps.start("a")
    project.takeover("submit", "a", "--reply", "-", stdin='{"todos": [{"id": "T1"}]}')

    steps.finish(steps.lane("a"), {"a.txt": "done\n"})

    topic = steps.ws.planner.plan().topics["a"]
    assert ([todo.state for todo in topic.log.todos], topic.status) == (["done", "open"], "ready")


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


def test_what_claude_codes_own_sandbox_leaves_neither_lands_nor_keeps_the_worktree(project):
    hand_off(project, "a", agent=None, checks={"test": "true"})
    [job] = project.next()["jobs"]
    project.write(Path(job["cwd"], ".claude/.cc-writes/pending"), "x")
    build(project, job)
    [review] = project.next()["jobs"]
    project.command(*review["then"], "--approve", code=0)

    assert project.next(code=0)["finished"]
    assert not project.git("ls-files", ".claude") and not Path(job["cwd"]).exists()


def test_a_reply_file_may_hold_its_object_in_a_code_fence(project):
    hand_off(project, "a", agent=None, checks={"test": "true"})
    [job] = project.next()["jobs"]
    Path(job["reply"]).write_text('Done.\n```json\n{"learned": "fences are fine"}\n```\n')
    build(project, job)
    [job] = project.next()["jobs"]
    approval = 'Fine.\n```json\n{"verdict": "approve"}\n```\n'

    Path(job["reply"]).write_text('{"verdict": "changes"}\n' + approval)
    assert "ambiguous" in project.command(*job["then"], code=2).text
    Path(job["reply"]).write_text(approval)
    project.command(*job["then"], code=0)

    assert project.next(code=0)["finished"]
    assert "fences are fine" in project.read("docs/handoffs/done/a/log.md")
