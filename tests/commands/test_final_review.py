"""`review: person`: the topic is built and reviewed as usual, and then waits for the person."""

import shutil

import pytest

from handoff_takeover.logs import reader
from support.landings import TODO, during_the_gate, prepared
from support.project import start
from support.terminal import on_a_terminal

ASKS = "---\nreview: person\n---\n"


def wait_for_the_person(project):
    project.log("look", f"{ASKS}{TODO}  - show: `cat look.txt`\n")
    start(project, "other", agent="def builder(): write(f'{topic}.txt', str(attempt))", run={"attempts": 1})
    project.run(code=3)


@pytest.fixture
def waiting(tmp_path):
    return prepared(tmp_path, wait_for_the_person)


@pytest.mark.parametrize("line", ["review: person", "Review：使用者", "reviewer: me", "review: persno", "審查: person"])
def test_however_it_is_typed_nothing_lands_unseen(line):
    log = reader.read("a", "log.md", f"---\n{line}\n---\n{TODO}")
    assert log.needs_final_review and not log.doubts
    assert not reader.read("a", "log.md", f"---\nreview: agent\n---\n{TODO}").needs_final_review


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_handoff_new_keeps_it_in_a_first_entry_and_in_a_later_one(project, language):
    project.handoff("new", "later", "--from", "-", stdin=TODO)
    for topic in ("first", "later"):
        project.handoff("new", topic, "--from", "-", "--language", language, stdin=f"{ASKS}### Todos\n- [ ] T2 More\n")
        log = reader.read(topic, "log.md", project.read(f"docs/handoffs/{topic}/log.md"))
        assert log.needs_final_review and not log.doubts


def test_it_waits_while_the_others_land_and_costs_no_further_call(waiting):
    (need,) = waiting.status()["needs"]
    assert waiting.landed() == ["other"]
    assert "`takeover exec look`" in need["hint"] and "`takeover review look --approve`" in need["hint"]
    assert waiting.takeover("exec", "look", "--", "cat", "look.txt").out == "1"

    waiting.takeover("review", "look", "--approve")
    waiting.run()

    assert (waiting.landed(), len(waiting.calls())) == (["other", "look"], 4)


def test_no_agent_can_give_that_review(waiting):
    waiting.takeover("review", "look", "--approve", code=2, env={"HANDOFF_ROLE": "reviewer"})
    waiting.takeover("review", "look", "--approve", "--job", "J1.2", code=2)
    waiting.takeover("review", "look", code=2)
    waiting.run(code=3)
    assert waiting.landed() == ["other"]


def test_changes_cost_no_attempt_and_the_new_work_waits_again(waiting):
    waiting.takeover("review", "look", "--changes", "Make it blue")
    waiting.run(code=3)
    assert "the person asks for changes" in waiting.calls("builder", "look")[1]["brief"]
    assert "Make it blue" in waiting.calls("builder", "look")[1]["brief"]
    assert (waiting.landed(), waiting.lanes()["look"]["state"]) == (["other"], "approved")


def test_an_approval_does_not_outlast_more_work_on_the_lane(waiting):
    waiting.takeover("review", "look", "--approve")
    waiting.takeover("tell", "look", "Make it blue")
    waiting.run(code=3)
    waiting.takeover("review", "look", "--approve")
    waiting.git("commit", "--allow-empty", "-m", "Late", cwd=waiting.lanes()["look"]["worktree"])
    waiting.run(code=3)
    assert waiting.landed() == ["other"]


def test_a_person_who_is_the_reviewer_anyway_looks_once(project):
    project.log("a", ASKS + TODO)
    start(project, run={"reviewer": "person"})
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    assert project.run()["finished"]


def test_it_holds_even_if_it_is_written_during_the_gate(project, as_the_person):
    project.write("../asks.md", ASKS + TODO)
    project.log("a", TODO)
    start(project, checks=during_the_gate(project, "cp ../asks.md docs/handoffs/a/log.md"))
    project.run(code=3)
    assert project.landed() == []


def test_the_shell_in_its_lane_says_what_to_try(waiting):
    said = on_a_terminal(waiting, "takeover", "exec", "look", SHELL=shutil.which("true"))
    assert "T1 Write the file" in said and "cat look.txt" in said


def test_no_lane_waits_for_its_turn_behind_it(project, steps):
    project.log("a", ASKS + TODO)
    start(project, "b")
    steps.in_review("a", {"README.md": "a"})
    assert steps.in_review("b", {"README.md": "b"}).phase == "reviewing"
