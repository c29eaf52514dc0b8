"""Many logs: each is sent whole once, and compared with the others through an outline."""

import re

import pytest

from support.library import planned
from support.scouting import scouting


def long_log(project, number):
    prose = f"Background of number {number}. " + "We weighed the options at some length. " * 90
    todos = "".join(
        f"- [ ] T{n} Build part {n} of feature {number}\n  - files: `f{number}/{n}.py`\n" for n in range(1, 7)
    )
    decisions = f"- D1 Feature {number} stores its dates as text\n- D2 Keep it small, because few people use it\n"
    path = project.log(f"t{number:02}", f"### Context\n{prose}\n### Decisions\n{decisions}### Todos\n{todos}")
    assert 3900 < path.stat().st_size < 4200


def sent_whole(call):
    return [int(number) for number in re.findall(r"Background of number (\d+)\.", call["brief"])]


@pytest.fixture
def fifty(project):
    for number in range(50):
        long_log(project, number)
    return project


def test_fifty_logs_go_once_each_in_bounded_batches_and_a_new_one_costs_under_sixty_kilobytes(fifty):
    side_by_side = "def scout():\n    wait_for('b') if first('a') else signal('b')\n    return {}\n"
    scouting(fifty, side_by_side)

    fifty.takeover("read", "--yes")

    calls = fifty.calls("scout")
    assert sorted(number for call in calls for number in sent_whole(call)) == list(range(50))
    assert max(len(call["brief"].encode()) for call in calls) < 110_000
    assert fifty.plan()["not_scouted"] == []

    long_log(fifty, 50)
    fifty.takeover("read", "--yes")

    [call] = fifty.calls("scout")[len(calls) :]
    assert (sent_whole(call), len(call["brief"].encode()) < 60_000) == ([50], True)
    assert all(f"Feature {n} stores" in call["brief"] and f"6 of feature {n}" in call["brief"] for n in range(50))


ACROSS = """
    def scout():
        sides = [{"topic": f"t{n:02}", "quote": f"Feature {n} stores its dates as text"} for n in (1, 48)]
        clash = {"text": "Which dates?", "kind": "contradiction", "sides": sides}
        need = {"name": "t49", "depends_on": [{"topic": "t00", "quote": "Build part 1 of feature 49"}]}
        if "Background of number 0." in brief:
            return {"topics": [need], "questions": [clash]}
        return {"questions": [clash | {"text": "Dates, which?"}]} if "Background of number 48." in brief else {}
"""


def test_a_dependency_and_a_contradiction_are_found_across_batches_and_asked_once(fifty):
    scouting(fifty, ACROSS)

    fifty.takeover("read", "--yes")

    assert not any({1, 48} <= set(sent_whole(call)) for call in fifty.calls("scout"))
    found = fifty.plan()
    assert [topic["depends_on"] for topic in found["topics"] if topic["name"] == "t49"] == [["t00"]]
    assert [(question["kind"], question["topics"]) for question in found["questions"]] == [
        ("contradiction", ["t01", "t48"])
    ]


def test_what_was_found_about_an_unchanged_log_outlives_the_reading_of_a_new_one(project):
    need = {"name": "b", "depends_on": [{"topic": "a", "quote": "Write the file"}]}
    scouting(project, f"def scout():\n    return {{'topics': [{need}]}} if first('try') else {{}}\n")
    project.log("a")
    project.log("b")
    project.takeover("read", "--yes")
    project.log("c")

    project.takeover("read", "--yes")

    assert (len(project.calls("scout")), planned(project, "b").log.depends_on) == (2, ["a"])
