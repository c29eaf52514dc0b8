"""`takeover tell`, and a message from the person: both turn a lane round, and neither costs an attempt."""

import json
import signal
from pathlib import Path

import pytest

from support.project import wait_until

WORDS = "Round half up，不要四捨六入"
LOG = "docs/handoffs/tax/log.md"
RUN = ("run", "--yes", "--json")
SLOW_BUILDER = """
    def builder():
        if first("builder"):
            write("tax.txt", "half done\\n")
            signal("working")
            wait_for("never")
        write("tax.txt", Path("tax.txt").read_text() + "turned\\n")
"""
SLOW_REVIEWER = """
    def reviewer():
        if first("reviewer"):
            signal("working")
            wait_for("go")
        return APPROVE
"""


def start(project, agent="", checks=None, **run):
    project.configure(agent, checks=checks, run={"attempts": 1, **run})
    project.log("tax")
    project.commit()


def run_until_working(project):
    running = project.spawn("takeover", *RUN)
    wait_until((project.shared / "working").exists)
    return running


def heard(project, role, words=WORDS):
    return [words in call["brief"] for call in project.calls(role)]


def assert_lands(project, running):
    assert running.wait(30) == 0, running.output.read_text()
    assert project.landed() == ["tax"]


def approve_by_hand(project):
    start(project, reviewer="person")
    project.run(code=3)
    project.takeover("review", "tax", "--approve")


def test_a_running_builder_is_interrupted_and_goes_on_with_the_words_and_its_work(project):
    start(project, SLOW_BUILDER)
    running = run_until_working(project)

    assert "tax#D1" in project.takeover("tell", "tax", WORDS).text

    assert_lands(project, running)
    assert project.read("tax.txt") == "half done\nturned\n"
    assert (heard(project, "builder"), heard(project, "reviewer")) == ([False, True], [True])
    assert WORDS in project.read("docs/handoffs/done/tax/log.md")


def test_a_lane_in_review_goes_back_without_waiting_for_the_verdict(project):
    start(project, SLOW_REVIEWER)
    running = run_until_working(project)

    project.takeover("tell", "tax", WORDS)

    assert_lands(project, running)
    assert heard(project, "builder") == heard(project, "reviewer") == [False, True]


@pytest.mark.parametrize("command", [("takeover", "tell"), ("handoff", "send")], ids=" ".join)
def test_an_approved_lane_goes_back_once_and_needs_a_new_review(project, command):
    approve_by_hand(project)

    project.command(*command, "tax", WORDS, code=0)

    project.run(code=3)
    assert (project.landed(), project.lanes()["tax"]["state"]) == ([], "reviewing")
    assert "another agent" not in project.calls("builder")[1]["brief"]
    project.takeover("review", "tax", "--approve")
    assert project.run()["finished"]
    assert heard(project, "builder") == [False, True]


@pytest.mark.parametrize("command", [("takeover", "tell"), ("handoff", "send")], ids=" ".join)
def test_a_lane_does_not_land_over_what_is_said_during_its_gate(project, command):
    shared = project.shared
    wait = f"touch {shared}/working; until test -f {shared}/go; do sleep 0.05; done"
    start(project, "", {"test": "true", "e2e": wait})
    running = run_until_working(project)
    wait_until(lambda: project.lanes()["tax"]["state"] in ("approved", "landing"))

    project.command(*command, "tax", WORDS, code=0)
    (shared / "go").touch()

    assert_lands(project, running)
    assert heard(project, "builder") == [False, True]


def test_a_message_that_the_builder_never_read_sends_the_lane_back_and_decides_nothing(project):
    start(project, SLOW_BUILDER.replace("never", "go"))
    running = run_until_working(project)

    project.handoff("send", "tax", "STOP")
    (project.shared / "go").touch()

    assert_lands(project, running)
    assert heard(project, "builder", "> STOP") == [False, True]
    assert "STOP" not in project.read("docs/handoffs/done/tax/log.md")


def test_a_failed_lane_hears_the_words_when_it_is_retried(project):
    start(project, f"def builder():\n    {WORDS!r} in brief and write('tax.txt')")
    project.run(code=1)

    assert "takeover retry tax" in project.takeover("tell", "tax", WORDS).text

    project.takeover("retry", "tax")
    assert project.run()["finished"]


def test_another_agents_message_is_labelled_and_holds_no_lane_back(project):
    approve_by_hand(project)
    project.handoff("send", "tax", "STOP", env={"HANDOFF_ROLE": "builder", "HANDOFF_TOPIC": "cart"})

    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1
    assert "another agent" in project.handoff("inbox", "tax").text


def test_words_said_before_any_lane_reach_the_first_builder_whole(project):
    start(project)
    project.configure(extra='language = "zh-TW"')
    project.takeover("tell", "tax", "先別動 API。\n\n1. Round half up\n2. Keep the cents")

    assert project.run()["finished"]
    for words in ("先別動 API。", "Round half up", "Keep the cents"):
        assert heard(project, "builder", words) == heard(project, "reviewer", words) == [True]


@pytest.mark.parametrize(("text", "kept"), [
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
])  # fmt: skip
def test_any_words_are_one_approved_decision_and_the_log_stays_trusted(project, text, kept):
    project.log("tax", "### Decisions\n- D1 Use floats\n### Todos\n- [ ] T1 Write it\n")

    project.takeover("tell", "tax", text)

    [topic] = project.plan()["topics"]
    assert (topic["status"], [todo["id"] for todo in topic["todos"]]) == ("ready", ["T1"])
    old, new = topic["decisions"]
    assert (old["text"], new["id"], new["approved"]) == ("Use floats", "D2", True)
    assert kept in new["text"]
    assert not {"\x1b", "\x07", "\r", "\u202e"} & set((project.root / LOG).read_bytes().decode())


@pytest.mark.parametrize("decision", [
    {"text": "Use commas", "quote": "We agreed on commas"},
    {"id": "D1", "text": "Round as you like", "approved": False, "quote": "We agreed on commas"},
])  # fmt: skip
def test_a_scout_can_neither_drop_nor_reword_what_the_person_said(project, decision):
    todo = {"text": "Add the tax", "files": ["tax.txt"], "quote": "add the tax"}
    reading = {"topics": [{"name": "tax", "todos": [todo], "decisions": [decision]}]}
    project.configure(f"def scout():\n    return {reading!r}", run={"scout": "scripted"})
    project.log("tax", "# Tax\nSomeone should add the tax.\nWe agreed on commas.\n")
    project.takeover("tell", "tax", WORDS)

    assert project.run()["finished"]

    [call] = project.calls("builder")
    assert f"(approved: the person's own words, which outrank the rest) {WORDS}" in call["brief"]


def test_under_next_the_job_is_replaced(project):
    start(project, None)
    [old] = project.next()["jobs"]
    Path(old["cwd"], "tax.txt").write_text("half done\n")

    project.takeover("tell", "tax", WORDS)

    [new] = project.next()["jobs"]
    assert (new["role"], new["new"], new["id"] == old["id"]) == ("builder", True, False)
    assert all(WORDS in Path(path).read_text() for path in (new["brief"], new["follow_up"]) if path)
    assert Path(new["cwd"], "tax.txt").read_text() == "half done\n"
    assert "stale" in project.command(*old["then"], code=2).text


def test_an_agent_cannot_speak_as_the_person(project):
    start(project, None)
    [job] = project.next()["jobs"]
    before = project.read(LOG)

    for agent in ({"env": {"HANDOFF_ROLE": "builder"}}, {"env": {"HANDOFF_ROLE": "reviewer"}}, {"cwd": job["cwd"]}):
        assert "agent" in project.takeover("tell", "tax", WORDS, code=2, **agent).text
        assert "agent" in project.handoff("send", "tax", WORDS, "--from", "person", code=2, **agent).text
    project.handoff("send", "tax", WORDS, code=2, cwd=job["cwd"], env={"HANDOFF_NAME": "person"})

    assert project.read(LOG) == before
    assert WORDS not in project.handoff("inbox", "tax").text


@pytest.mark.parametrize(
    ("topic", "text", "named"), [("tax", " \n", "nothing"), ("tux", "Hi", "tax"), ("tax", "長" * 2001, "2,000")]
)
def test_a_mistake_is_explained_and_writes_nothing(project, topic, text, named):
    before = project.log("tax").read_text()
    assert named in project.takeover("tell", topic, text, code=2).text
    assert project.read(LOG) == before


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_tell_that_is_killed_still_interrupts_the_builder(project, moment):
    start(project, SLOW_BUILDER)
    running = run_until_working(project)
    (project.shared / "kills").write_text("before Returned in-lane\n" * (moment == "after"))

    project.killed(["Returned"], "tell", "tax", WORDS)  # it lives only if the run has sent the lane back first

    assert_lands(project, running)
    assert project.read("tax.txt") == "half done\nturned\n"
    assert heard(project, "builder") == [False, True]


def test_a_builder_that_outlived_its_run_is_turned_round_however_often_the_run_is_killed(project):
    start(project, SLOW_BUILDER)
    running = run_until_working(project)
    running.kill()
    running.wait()

    project.takeover("tell", "tax", WORDS)
    while (result := project.killed(["Called", "Posted"], *RUN)).code == -signal.SIGKILL:
        pass

    assert json.loads(result.out)["finished"]
    assert project.read("tax.txt").startswith("half done\nturned\n")
    assert all(heard(project, "builder")[1:] + heard(project, "reviewer"))
