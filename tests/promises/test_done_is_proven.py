"""That a todo is "done" is proven.

An agent's word or exit code counts for nothing. A todo is ticked after its work is on the target, and a log that we
could not read whole is never closed.
"""

import json
from pathlib import Path

from support import half_done
from support.project import start
from support.proving import todos_with

FREE_FORM = Path(__file__).parents[1] / "stored" / "free-form-0.1.0.json"


def test_neither_a_builders_word_nor_its_exit_code_decides(project):
    agent = """
        def builder():
            if topic != "idle":
                write(f"{topic}.txt")
            if topic == "died":
                sys.exit("out of memory")
    """
    project.log("wrong", "### Todos\n- [ ] T1 Write the file\n  - check: `test -e right.txt`\n")
    start(project, "idle", "died", agent=agent, run={"attempts": 1})

    found = project.run(code=1)

    reasons = {lane["topic"]: lane["reason"] for lane in found["lanes"]}
    assert "nothing was changed" in reasons["idle"] and "`test -e right.txt` fails" in reasons["wrong"]
    todos = {topic["name"]: [todo["state"] for todo in topic["todos"]] for topic in project.plan()["topics"]}
    assert todos == {"idle": ["open"], "died": ["open"], "wrong": ["open"]}
    assert "out of memory" in project.takeover("report").out


def test_what_was_written_after_an_earlier_release_opened_the_lane_is_not_accepted_unread(project):
    half_done.unpack(project, json.loads(FREE_FORM.read_text(encoding="utf-8")))
    (project.shared / "behaviour.py").touch()
    path = "docs/handoffs/approved/log.md"
    project.write(path, project.read(path) + "\n## 2026-03-09\nThe export needs a header row too.\n")

    project.run("approved", code=None, env=half_done.environment(project))

    assert "approved" not in project.done()


def test_a_builder_that_crashes_claims_nothing_whatever_it_has_written(project):
    agent = """
        def builder():
            write("a.txt")
            write(os.environ["HANDOFF_REPLY"], '{"todos": [{"id": "T1"}]}')
            sys.exit(1)
    """
    start(project, "a", agent=agent, run={"attempts": 2})

    (lane,) = project.run(code=1)["lanes"]

    assert (lane["state"], project.landed(), project.calls("reviewer")) == ("failed", [], [])
    assert project.git("show", f"{lane['branch']}:a.txt") == "done"


def test_no_change_is_a_question_unless_a_check_passes_and_the_rest_lands(project, steps):
    project.log("a", todos_with({}, {"check": "test -e README.md"}, {"check": "test -e never.txt"}, {}))
    start(project)
    results = [{"id": f"T{number}", "result": "no_change", "note": "It is there"} for number in (1, 2, 3)]
    lane = steps.in_review(reply={"todos": [*results, {"id": "T4"}]})

    steps.review_and_land(lane)

    assert (lane.landing.done, lane.failures, project.done()) == (["T2", "T4"], 0, [])
    unchecked, failing = steps.status()["questions"]
    assert (unchecked["blocks"], failing["blocks"]) == (["a#T1"], ["a#T3"])
    assert "takeover done a#T1" in unchecked["text"] and "never.txt" in failing["text"]


def test_the_person_settles_no_change_with_one_command(project):
    agent = """def builder(): return {"todos": [{"id": "T1", "result": "no_change", "note": "It is there"}]}"""
    start(project, "a", agent=agent)
    assert project.run(code=3)["questions"]

    project.takeover("done", "a#T1")

    assert (project.run()["finished"], project.done(), len(project.calls())) == (True, ["a"], 1)
