"""A scout's reading is the reading, and it costs only what is new."""

import json
import re

import pytest

DRAFT = """\
# Export
## Next steps
- [ ] Write the **CSV** export, with Dana's
  "order id" column in `export.txt`
- [ ] Get a laptop
## Open questions
- Why is the sky blue?
## Thanks
To Dana. Prove it with `test -f export.txt`.
"""
EXPORT = {"id": "T1", "quote": "Write the CSV export"}
LAPTOP = {"quote": "Get a laptop", "reason": "onboarding"}
SKY = {"quote": "Why is the sky blue?", "reason": "a joke"}
READING = {"name": "export", "todos": [EXPORT], "left_out": [LAPTOP, SKY]}
TWO_ENTRIES = (
    "## 2026-03-01\n### Todos\n- [ ] T1 Export\n- [ ] T2 Import\n## 2026-03-02\n### Context\nForget the import.\n"
)
LOG = "docs/handoffs/export/log.md"


def apply(project, *topics, questions=(), code=0):
    reply = json.dumps({"topics": topics, "questions": questions})
    return project.takeover("read", "--apply", "-", stdin=reply, code=code)


def planned(project):
    return {topic["name"]: topic for topic in project.plan()["topics"]}


def open_ids(topic):
    return [todo["id"] for todo in topic["todos"] if todo["state"] == "open"]


def scouting(project, source="", **run):
    project.configure(source, run={"scout": "scripted", **run})


def replying(*topics):
    return f"def scout():\n    return {{'topics': {list(topics)!r}}}\n"


def test_a_reading_drops_the_drafts_false_todo_and_question(project):
    scouting(project, replying(READING))
    project.log("export", DRAFT)

    assert project.run()["finished"]

    assert [call["todos"] for call in project.calls("builder")] == [["T1"]]
    assert "onboarding" in project.read("docs/handoffs/done/export/log.md")


def test_a_draft_item_without_a_box_goes_when_the_reading_lacks_it(project):
    project.log("export", DRAFT.replace("[ ] ", ""))
    apply(project, READING | {"left_out": [SKY]})
    assert open_ids(planned(project)["export"]) == ["T1"]


@pytest.mark.parametrize("left_out", [
    [], [{"quote": "Get a laptop"}], [{"quote": "Get a laptop", "reason": " "}],
], ids=["unmentioned", "no-reason", "blank-reason"])  # fmt: skip
def test_an_open_box_must_be_a_todo_or_have_a_reason(project, left_out):
    project.log("export", DRAFT)
    apply(project, READING | {"left_out": left_out}, code=2)
    assert project.read(LOG) == DRAFT


def test_one_quote_does_not_account_for_another_box_that_begins_alike(project):
    project.log("export", "## Plan\n- [ ] Add tests\n- [ ] Add tests for the import\n")
    said = apply(project, {"name": "export", "todos": [{"text": "Add tests", "quote": "Add tests"}]}, code=2).text
    assert "for the import" in said


def test_leaving_out_a_box_does_not_drop_a_question_that_has_its_words(project):
    project.log("export", DRAFT.replace("Get a laptop", "Docs").replace("Why is the sky blue", "Are the docs public"))
    apply(project, READING | {"left_out": [{"quote": "Docs", "reason": "a reminder"}]})
    assert [question["text"] for question in project.plan()["questions"]] == ["Are the docs public?"]


def test_new_work_whose_quote_mentions_a_finished_todo_is_still_open(project):
    project.log("export", "## Todos\n- [x] Export\n## One more thing\nThe export needs a header row.\n")
    todo = {"text": "Add a header row", "quote": "The export needs a header row."}
    apply(project, {"name": "export", "todos": [todo]})
    assert planned(project)["export"]["status"] == "ready"


def test_a_box_that_the_draft_missed_must_be_accounted_for_too(project):
    project.log("export", f"{DRAFT}## Acceptance\n- [ ] It is fast\n")
    assert "It is fast" in apply(project, READING, code=2).text


@pytest.mark.parametrize("topics", [[], [{"name": "export"}, {"name": "clear"}]], ids=["no-topic", "no-todos"])
def test_a_silent_reply_confirms_a_trusted_log_and_leaves_a_doubted_one(project, topics):
    scouting(project, replying(*topics))
    project.log("export", DRAFT)
    project.log("clear")

    project.run(code=3)

    assert (project.done(), project.calls("builder", "export")) == (["clear"], [])
    assert (planned(project)["export"]["status"], project.read(LOG)) == ("needs_reading", DRAFT)


@pytest.mark.parametrize("quote", [
    "Write the **CSV** export", "with Dana\u2019s \u201corder id\u201d column", "Write  the\nCSV export",
    "- [ ] Write the CSV export", "column in export.txt",
])  # fmt: skip
def test_typography_is_no_difference_in_a_quote(project, quote):
    project.log("export", DRAFT)
    apply(project, READING | {"todos": [{"text": "Export", "quote": quote}]})
    assert len(open_ids(planned(project)["export"])) == 1


@pytest.mark.parametrize("more", [
    {"todos": [EXPORT, {"text": "Invented"}]},
    {"todos": [EXPORT, {"text": "Invented", "quote": "** `"}]},
    {"todos": [EXPORT, {"id": "T9", "text": "Invented"}]},
    {"decisions": [{"text": "Invented"}]},
], ids=["todo", "only-marks", "unknown-id", "decision"])  # fmt: skip
def test_no_quote_no_item(project, more):
    project.log("export", DRAFT)
    apply(project, READING | more, code=2)
    assert project.read(LOG) == DRAFT


def test_a_refusal_is_shown_in_the_second_try_which_is_of_that_topic_alone(project):
    other = {"name": "other", "todos": [{"text": "Tidy", "quote": "Tidy up the attic."}]}
    wrong = READING | {"todos": [{"id": "T1", "quote": "words never written"}]}
    scouting(project, f"def scout():\n    return {{'topics': {[wrong, other]} if first('try') else {[READING]}}}\n")
    project.log("export", DRAFT)
    project.log("other", "Tidy up the attic.\n")

    assert project.run()["finished"]

    _, second = (call["brief"] for call in project.calls("scout"))
    assert "words never written" in second
    assert "Tidy up the attic." not in second


def test_after_two_refusals_a_trusted_log_goes_ahead_and_a_doubted_one_waits(project):
    invented = [{"text": "Invented", "quote": "words never written"}]
    scouting(project, replying({"name": "export", "todos": invented}, {"name": "clear", "todos": invented}))
    project.log("export", DRAFT)
    project.log("clear")

    found = project.run(code=3)

    assert (len(project.calls("scout")), project.done(), project.calls("builder", "export")) == (2, ["clear"], [])
    assert "words never written" in str(found["needs"] + found["problems"])


def test_a_check_lifted_from_prose_needs_its_own_consent(project):
    check = f"touch {project.shared}/ran"
    scouting(project, replying(READING | {"todos": [EXPORT | {"check": check}]}))
    project.log("export", DRAFT.replace("test -f export.txt", check))

    assert check in project.takeover("run", "--yes", code=3).text
    assert not (project.shared / "ran").exists()

    assert project.run()["finished"]
    assert (project.shared / "ran").exists()


def test_the_brief_shows_what_each_question_blocks(project):
    scouting(project)
    project.log(
        "export", f"{TWO_ENTRIES}### Open questions\n- Q1 A?\n  - blocks: T2\n- Q2 B?\n- Q3 C?\n  - blocks: none"
    )
    project.takeover("read", "--yes")
    blocks = re.findall(r"(?m)^- Q\d \(.*blocks (.*)\)", project.calls("scout")[0]["brief"])
    assert blocks == ["T2", "every todo", "no todo"]


def test_a_log_with_several_entries_goes_to_the_scout_even_alone(project):
    todos = [{"id": "T1", "quote": "Export"}, {"id": "T2", "state": "dropped", "quote": "Forget the import."}]
    scouting(project, replying({"name": "export", "todos": todos}))
    project.log("export", TWO_ENTRIES)

    assert project.run()["finished"]

    assert [call["role"] for call in project.calls()] == ["scout", "builder", "reviewer"]
    assert project.calls("builder")[0]["todos"] == ["T1"]


def test_with_no_scout_plan_warns_of_several_entries(project):
    project.configure()
    project.log("export", TWO_ENTRIES)
    [problem] = project.plan()["problems"]
    assert (problem["level"], "entries" in problem["message"]) == ("warning", True)


def test_plan_says_that_no_scout_has_compared_the_topics_until_one_has(project):
    scouting(project)
    project.log("a")
    assert project.plan()["not_scouted"] == []
    project.log("b")
    assert project.plan()["not_scouted"] == ["a", "b"]
    assert "scout" in project.takeover("plan").text

    project.takeover("read", "--yes")
    assert "scout" not in project.takeover("plan").text
    project.log("c")
    assert project.plan()["not_scouted"] == ["c"]


def test_a_reading_that_changes_nothing_leaves_the_logs_as_they_are_and_is_not_repeated(project):
    same = {"id": "T1", "text": "Write the file", "state": "open", "files": ["b.txt"], "quote": "Write the file"}
    scouting(project, replying({"name": "a"}, {"name": "b", "todos": [same], "decisions": [], "depends_on": []}))
    for name in "abc":
        project.log(name)
    project.commit()

    project.takeover("read", "--yes")
    project.takeover("read", "--yes")

    assert (project.git("diff"), len(project.calls("scout"))) == ("", 1)


def test_a_scout_that_knows_nothing_of_owners_or_left_out_keeps_working(project):
    todo = {"id": "", "state": "open", "files": ["export.txt"], "avoid": [], "accept": "", "check": ""}
    todos = [todo | {"text": text, "quote": text} for text in ("Write the export", "Describe it")]
    topic = {"name": "export", "branch": "", "depends_on": [], "todos": todos, "decisions": []}
    scouting(project, replying(topic, {"name": "clear", "branch": "", "depends_on": [], "todos": [], "decisions": []}))
    project.log("export", "## Plan\n- [ ] Write the export\n## Thanks\nDescribe it, please.\n")
    project.log("clear")

    assert project.run()["finished"]

    assert {call["topic"]: len(call["todos"]) for call in project.calls("builder")} == {"export": 2, "clear": 1}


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


def test_fifty_logs_go_once_each_in_bounded_batches_side_by_side(fifty):
    scouting(
        fifty, "def scout():\n    wait_for('b') if first('a') else signal('b')\n    signal('met')\n    return {}\n"
    )

    fifty.takeover("read", "--yes")

    calls = fifty.calls("scout")
    assert sorted(number for call in calls for number in sent_whole(call)) == list(range(50))
    assert max(len(call["brief"].encode()) for call in calls) < 110_000
    assert fifty.plan()["not_scouted"] == []


def test_one_new_log_among_fifty_costs_under_sixty_kilobytes(fifty):
    scouting(fifty)
    fifty.takeover("read", "--yes")
    before = len(fifty.calls("scout"))
    long_log(fifty, 50)

    fifty.takeover("read", "--yes")

    [call] = fifty.calls("scout")[before:]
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

    assert (len(project.calls("scout")), planned(project)["b"]["depends_on"]) == (2, ["a"])
