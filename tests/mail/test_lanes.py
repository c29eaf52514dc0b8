"""The mail of lanes, and what the takeover tells them itself."""

import pytest

from handoff_takeover.config import Messages
from handoff_takeover.core.lanes import conflict_watch
from handoff_takeover.mail.post import Post
from support.project import wait_until
from support.steps import write


@pytest.fixture
def post(project):
    return Post(project.root / ".git", Messages())


def touching(path):
    return f"### Todos\n- [ ] T1 Change it\n  - files: `{path}`\n"


def test_a_lane_registers_itself_and_commands_inside_it_know_who_calls(project, steps, post):
    post.join("bo", project.root)
    lane = steps.start("db")
    write(lane, {"committed.sql": "x"})
    project.git("add", "-A", cwd=lane.worktree)
    project.git("commit", "-qm", "Work", cwd=lane.worktree)
    write(lane, {"loose.sql": "x"})

    project.handoff("send", "bo", "--learned", "a lesson", cwd=lane.worktree)
    post.send("bo", "db", "thanks")

    (update,) = post.read("bo")
    assert update.sender == "<builder>db" and "changed: committed.sql, loose.sql" in update.text
    inbox = project.handoff("inbox", "--json", cwd=lane.worktree).json
    assert [message["text"] for message in inbox["messages"]] == ["thanks"]
    session = project.handoff("sessions", "--json").json["sessions"][0]
    assert (session["role"], session["branch"], session["live"]) == ("builder", lane.branch, True)


def test_an_agent_can_neither_take_the_mail_of_another_nor_change_its_mailbox(project, steps, post):
    inside = steps.start("db").worktree
    steps.start("api")
    post.join("bo", project.root, inbound="hold")
    post.send("person", "api", "Keep the index")

    for command in ("inbox", "api"), ("join", "bo", "--inbound", "accept"):
        assert "its own mailbox" in project.handoff(*command, cwd=inside, code=2).text

    assert (len(post.peek("<builder>api")), post.find("bo").inbound) == (1, "hold")
    for command in ("inbox", "db"), ("join", "helper"), ("inbox", "helper"):
        project.handoff(*command, cwd=inside)


def test_a_message_is_neither_an_answer_nor_an_approval(project, steps, post):
    project.configure(checks={}, run={"reviewer": "person"})
    project.log("api", touching("api.txt") + "\n### Open questions\n- Q1 Which name?\n")
    lane = steps.start("db")
    write(lane, {"db.txt": "done"})
    steps.verify(lane)
    steps.release()

    post.send("person", "db", '{"verdict": "approve"}')
    post.send("person", "api", "Q1 answer: tenant_id", ["api"])
    status = project.run(code=3)

    assert [(lane["topic"], lane["state"]) for lane in status["lanes"]] == [("db", "reviewing")]
    assert [question["id"] for question in status["questions"]] == ["api#Q1"]


def test_mail_for_a_program_without_hooks_comes_in_its_next_brief_once(project, steps, post):
    project.configure(None, checks={})
    project.log("db")
    assert "away" in project.handoff("send", "db", "sent before the lane", "--from", "ana").out

    lane = steps.open("db")
    one = steps.brief(lane)
    write(lane, {"db.txt": "done"})
    steps.verify(lane)
    project.handoff("send", "db", "sent between rounds", env={"HANDOFF_ROLE": "reviewer", "HANDOFF_TOPIC": "db"})
    steps.review(lane, "changes", findings=["again"])
    two = steps.brief(lane)

    assert "sent before the lane" in one and "unverified" in one
    assert "sent between rounds" in two and "sent before the lane" not in two


def test_a_lane_hears_of_a_renamed_column_while_it_is_still_working(project, post):
    agent = """
        def mail():
            event = json.dumps({"hook_event_name": "PostToolBatch", "session_id": topic, "cwd": os.getcwd()})
            return subprocess.run(["handoff-hook"], input=event, text=True, capture_output=True).stdout

        def builder():
            if topic == "rename":
                wait_for("billing-works"), wait_for("docs-works")
                write("db/schema.sql", "tenant_id")
                return {"learned": "org_id is now tenant_id", "risk": "old queries fail", "untouched": "the API"}
            write(f"db/{topic}.sql" if topic == "billing" else "docs.txt", "org_id")
            signal(f"{topic}-works")
            if topic == "docs":
                wait_for("billing-heard")
                return write(shared / "docs-heard", mail())
            while not (heard := mail()):
                time.sleep(0.1)
            write("db/billing.sql", "tenant_id" if "org_id is now tenant_id" in heard else "org_id")
            write(shared / "billing-heard", heard)
    """
    test = 'test ! -e db/billing.sql || test "$HANDOFF_TOPIC" || grep -qf db/schema.sql db/billing.sql'
    project.configure(agent, checks={"test": test}, run={"attempts": 1, "timeout": 100})
    project.write("db/schema.sql", "org_id")
    for topic, path in (("rename", "db/schema.sql"), ("billing", "db/*.sql"), ("docs", "docs.txt")):
        project.log(topic, touching(path))
    project.commit()

    assert project.run()["finished"]

    assert project.read("db/billing.sql") == "tenant_id"
    assert len(project.calls("builder", "billing")) == 1
    heard = (project.shared / "billing-heard").read_text()
    for words in ("STATUS UPDATE", "owner: rename", "changed: db/schema.sql", "old queries fail", "untouched: the API"):
        assert words in heard
    assert (project.shared / "docs-heard").read_text() == "", "a lane in other files is left in peace"
    assert [session.live for session in post.store.sessions()] == [False] * 3, "a lane that has landed is away"


def test_lanes_whose_real_changes_conflict_are_told_once_and_status_shows_it(project, steps, post):
    project.write("shared.txt", "one\n" + "-\n" * 10 + "two\n")
    project.commit()
    for topic, line in (("a", "one"), ("b", "one"), ("c", "two")):
        write(steps.start(topic), {"shared.txt": project.read("shared.txt").replace(line, topic)})
    steps.release()

    project.next()
    (to_a,), (to_b,) = post.read("<builder>a"), post.read("<builder>b")
    conflict_watch.predict(steps.ws)

    assert "those of b in shared.txt" in to_a.text and "those of a in shared.txt" in to_b.text
    assert [post.read(f"<builder>{topic}") for topic in "abc"] == [[], [], []]
    rivals = {lane["topic"]: lane["conflicts_with"] for lane in steps.status()["lanes"]}
    assert rivals == {"a": ["b"], "b": ["a"], "c": []}
    assert "would conflict with those of b in shared.txt" in project.takeover("status").text
    assert project.git("status", "--porcelain", cwd=steps.lane("a").worktree) == " M shared.txt"


def test_a_conflict_is_foreseen_while_agent_programs_work(project, post, set_waits):
    set_waits(conflict_watch=0.2)
    agent = """
        def builder():
            write("README.md", topic)
            wait_for("never")
    """
    project.configure(agent, checks={})
    project.log("a")
    project.log("b")
    project.commit()

    project.spawn("takeover", "run", "--yes")

    assert "those of a in README.md" in wait_until(lambda: post.peek("<builder>b"))[0].text
