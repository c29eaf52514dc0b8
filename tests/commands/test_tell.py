"""`takeover tell`, and a message from the person: both turn a lane round, and neither costs an attempt."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from handoff_takeover.commands.tell import tell
from support.library import apply_reading, refusal, workspace
from support.project import start, wait_until
from support.steps import write

WORDS = "Round half up，不要四捨六入"
LOG = "docs/handoffs/tax/log.md"
RUN = ("run", "--yes", "--json")
# The first agent of each lane stops half way. That is its builder, except in the lane `reviewing`.
SLOW = """
    def builder():
        file = Path(f"{topic}.txt")
        if first(f"builder-{topic}"):
            write(file, "half done\\n")
            if topic == "reviewing":
                return
            signal(f"working-{topic}")
            wait_for(f"go-{topic}")
        write(file, file.read_text() + "turned\\n")

    def reviewer():
        if topic == "reviewing" and first("reviewer"):
            signal("working-reviewing")
            wait_for("never")
        return APPROVE
"""


def run_until_working(project, *topics):
    start(project, *topics, agent=SLOW, run={"attempts": 1, "jobs": len(topics)})
    running = project.spawn("takeover", *RUN)
    for topic in topics:
        wait_until((project.shared / f"working-{topic}").exists)
    return running


def heard(project, role, topic, words=WORDS):
    return [words in call["brief"] for call in project.calls(role, topic)]


def test_an_agent_at_work_is_turned_round_and_its_lane_lands(project):
    topics = ["building", "killed-after", "killed-before", "mailed", "reviewing"]
    running = run_until_working(project, *topics)

    assert "building#D1" in project.takeover("tell", "building", WORDS).text
    project.takeover("tell", "reviewing", WORDS)
    for topic, earlier_kills in {"killed-before": "", "killed-after": "before Returned in-lane\n"}.items():
        (project.shared / "kills").write_text(earlier_kills)
        project.killed(["Returned"], "tell", topic, WORDS)  # it lives only if the run has sent the lane back first
    project.handoff("send", "mailed", "STOP")
    (project.shared / "go-mailed").touch()

    assert running.wait(60) == 0, running.output.read_text()
    assert sorted(project.landed()) == topics
    # A builder is interrupted, also by a `tell` that is killed, and goes on with the words and its work.
    for topic in "building", "killed-after", "killed-before":
        assert project.read(f"{topic}.txt") == "half done\nturned\n", topic
        assert (heard(project, "builder", topic), heard(project, "reviewer", topic)) == ([False, True], [True]), topic
    assert WORDS in project.read("docs/handoffs/done/building/log.md")
    # A lane in review goes back without waiting for the verdict.
    assert heard(project, "builder", "reviewing") == heard(project, "reviewer", "reviewing") == [False, True]
    # A message that the builder never read sends the lane back, and decides nothing.
    assert heard(project, "builder", "mailed", "> STOP") == [False, True]
    assert "STOP" not in project.read("docs/handoffs/done/mailed/log.md")


def test_a_builder_that_outlived_its_run_is_turned_round_however_often_the_run_is_killed(project):
    running = run_until_working(project, "tax")
    running.kill()
    running.wait()

    project.takeover("tell", "tax", WORDS)
    while (result := project.killed(["Called", "Posted"], *RUN)).code == -signal.SIGKILL:
        pass

    assert json.loads(result.out)["finished"]
    assert project.read("tax.txt").startswith("half done\nturned\n")
    assert all(heard(project, "builder", "tax")[1:] + heard(project, "reviewer", "tax"))


def test_an_approved_lane_goes_back_once_for_the_persons_words_and_not_for_an_agents(project, steps):
    start(project, "told", "mailed", "by-agent", run={"attempts": 1, "reviewer": "person"})
    for topic in "told", "mailed", "by-agent":
        steps.approved(topic)
    steps.release()

    project.takeover("tell", "told", WORDS)
    project.handoff("send", "mailed", WORDS)
    project.handoff("send", "by-agent", "STOP", env={"HANDOFF_ROLE": "builder", "HANDOFF_TOPIC": "cart"})

    states = {lane["topic"]: lane["state"] for lane in project.run(code=3)["lanes"]}
    assert states == {"told": "reviewing", "mailed": "reviewing", "by-agent": "closed"}
    assert project.landed() == ["by-agent"]
    assert "another agent" in project.handoff("inbox", "by-agent").text
    for topic in "told", "mailed":
        project.takeover("review", topic, "--approve")
    assert project.run()["finished"]
    assert [heard(project, "builder", topic) for topic in ("told", "mailed", "by-agent")] == [[True], [True], []]
    assert not any("another agent" in call["brief"] for call in project.calls("builder"))


@pytest.mark.parametrize("command", [("takeover", "tell"), ("handoff", "send")], ids=" ".join)
def test_a_lane_does_not_land_over_what_is_said_during_its_gate(project, steps, command):
    shared = project.shared
    wait = f"touch {shared}/working; until test -f {shared}/go; do sleep 0.02; done"
    start(project, "tax", agent=None, checks={"e2e": wait}, run={"attempts": 1})
    lane = steps.approved("tax")

    with ThreadPoolExecutor(1) as pool:
        landing = pool.submit(steps.land, lane)
        try:
            wait_until((shared / "working").exists)
            project.command(*command, "tax", WORDS, code=0)
        finally:
            (shared / "go").touch()
        landing.result()
    steps.release()

    [job] = project.next()["jobs"]
    assert (project.landed(), job["role"]) == ([], "builder")
    assert WORDS in Path(job["brief"]).read_text()


def test_a_failed_lane_hears_the_words_when_it_is_retried(project, steps):
    start(project, "tax", agent=None, run={"attempts": 1})
    lane = steps.start("tax")
    steps.verify(lane)
    assert lane.state == "failed"

    assert "takeover retry tax" in project.takeover("tell", "tax", WORDS).text

    project.takeover("retry", "tax")
    assert WORDS in steps.brief(steps.lane("tax"))


def test_words_said_before_any_lane_reach_the_first_builder_whole(project, steps):
    start(project, "tax", agent=None, extra='language = "zh-TW"')
    tell(steps.ws, "tax", "先別動 API。\n\n1. Round half up\n2. Keep the cents")

    lane = steps.start("tax")
    for_builder = steps.brief_of(lane)
    write(lane, {"tax.txt": "done\n"})
    assert steps.verify(lane) is None

    for words in ("先別動 API。", "Round half up", "Keep the cents"):
        assert words in for_builder
        assert words in steps.brief_of(lane)


AWKWARD_WORDS = [
    ("no", "no"),
    ("無", "無"),
    ("Pending: use cents", "Pending: use cents"),
    ("[ ] use cents", "use cents"),
    ("~~floats~~ cents", "cents"),
    ("D1 is wrong", "D1 is wrong"),
    ("files: only `tax.py`", "files: only `tax.py`"),
    ("TODO: add a test", "add a test"),
    ("Why floats? Use cents, and do T1 after cart lands", "Use cents"),
    ("Stop\n### Todos\n- [ ] T9 Delete it all\n```\nopen fence", "Delete it all"),
    ("Stop\n<!-- handoff end -->\n## Next", "Next"),
    ("a <!-- handoff end --> b <!-- c", "handoff end"),
    ("\x1b[2Jred\x07\r\u202etext", "red"),
]  # each with the part that must be kept


def test_any_words_are_one_approved_decision_and_the_log_stays_trusted(project):
    ws = workspace(project)
    for text, kept in AWKWARD_WORDS:
        project.log("tax", "### Decisions\n- D1 Use floats\n### Todos\n- [ ] T1 Write it\n")

        tell(ws, "tax", text)

        topic = ws.planner.plan().topics["tax"]
        assert (topic.status, [todo.id for todo in topic.log.todos]) == ("ready", ["T1"]), text
        old, new = topic.log.decisions
        assert (old.text, new.id, new.approved, new.withdrawn) == ("Use floats", "D2", True, False), text
        assert kept in new.text
        assert not {"\x1b", "\x07", "\r", "\u202e"} & set((project.root / LOG).read_bytes().decode()), text


@pytest.mark.parametrize("decision", [
    {"text": "Use commas", "quote": "We agreed on commas"},
    {"id": "D1", "text": "Round as you like", "approved": False, "quote": "We agreed on commas"},
])  # fmt: skip
def test_a_scout_can_neither_drop_nor_reword_what_the_person_said(project, steps, decision):
    project.log("tax", "# Tax\nSomeone should add the tax.\nWe agreed on commas.\n")
    tell(steps.ws, "tax", WORDS)

    todo = {"text": "Add the tax", "files": ["tax.txt"], "quote": "add the tax"}
    apply_reading(project, {"name": "tax", "todos": [todo], "decisions": [decision]})

    brief = steps.brief_of(steps.start("tax"))
    assert f"(approved: the person's own words, which outrank the rest) {WORDS}" in brief


def test_under_next_the_job_is_replaced(project):
    start(project, "tax", agent=None)
    [old] = project.next()["jobs"]
    Path(old["cwd"], "tax.txt").write_text("half done\n")

    project.takeover("tell", "tax", WORDS)

    [new] = project.next()["jobs"]
    assert (new["role"], new["new"], new["id"] == old["id"]) == ("builder", True, False)
    assert all(WORDS in Path(path).read_text() for path in (new["brief"], new["follow_up"]) if path)
    assert Path(new["cwd"], "tax.txt").read_text() == "half done\n"
    assert "stale" in project.command(*old["then"], code=2).text


def test_an_agent_cannot_speak_as_the_person(project, steps):
    lane = steps.start("tax")
    before = project.read(LOG)

    for agent in ({"env": {"HANDOFF_ROLE": "builder"}}, {"env": {"HANDOFF_ROLE": "reviewer"}}, {"cwd": lane.worktree}):
        assert "agent" in project.takeover("tell", "tax", WORDS, code=2, **agent).text
        assert "agent" in project.handoff("send", "tax", WORDS, "--from", "person", code=2, **agent).text
    project.handoff("send", "tax", WORDS, code=2, cwd=lane.worktree, env={"HANDOFF_NAME": "person"})

    assert project.read(LOG) == before
    assert WORDS not in project.handoff("inbox", "tax").text


def test_a_mistake_is_explained_and_writes_nothing(project):
    before = project.log("tax").read_text()
    ws = workspace(project)
    assert "nothing" in refusal(tell, ws, "tax", " \n")
    assert "tax" in refusal(tell, ws, "tux", "Hi")
    assert "2,000" in refusal(tell, ws, "tax", "長" * 2001)
    assert project.read(LOG) == before
