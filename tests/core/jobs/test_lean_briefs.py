"""A brief holds what its job needs, once, and nothing that has stopped being true."""

import time

import pytest

from handoff_takeover.logs import excerpts, reader
from handoff_takeover.mail.store import Message, presented
from handoff_takeover.phrases import phrase
from support.project import start

LOG = """\
---
format: 1
---
# Refunds

## 2026-03-02 14:05

### Context
Customers ask for them.
Store credit was rejected, since the law wants cash.

### Decisions
#### Approved
- D1 Refund to the same card
  - reason: fraud

### Todos
- [ ] T1 Add the refund
  button
  - files: `a.txt`, `b.txt`
  - accept: the money goes back
  - note: mind the fee
- [ ] T2 Mail the receipt
  - check: `test -e a.txt`
"""
CHINESE = "### 討論脈絡\n客人想退款。\n### 待辦\n- [ ] T1 加上退款\n  - 檔案：`a.txt`\n  - 驗收：錢會退回\n"
ONCE = [
    "Add the refund",
    "b.txt`",
    "the money goes back",
    "mind the fee",
    "Mail the receipt",
    "same card",
    "fraud",
    "law",
]


@pytest.mark.parametrize(("log", "facts"), [(LOG, ONCE), (CHINESE, ["客人想退款", "加上退款", "錢會退回"])])
def test_each_fact_of_the_log_stands_once_in_either_brief(project, steps, log, facts):
    project.log("a", log)
    lane = steps.built("a")
    briefs = [steps.brief_of(lane)]
    steps.verify(lane)
    briefs.append(steps.brief_of(lane))

    for brief in briefs:
        assert {fact: brief.count(fact) for fact in facts} == dict.fromkeys(facts, 1)


def test_only_the_items_that_are_given_and_the_headings_left_empty_are_taken_out():
    log = reader.read("a", "a/log.md", LOG)

    rest = excerpts.without_items(log.text, [log.todos[0]])
    assert "- T1, as above\n  - note: mind the fee\n- [ ] T2 Mail the receipt\n  - check:" in rest

    log = reader.read("a", "a/log.md", CHINESE)
    assert excerpts.without_items(log.text, log.todos) == "### 討論脈絡\n客人想退款。"


def test_a_field_stays_unless_the_todo_as_it_is_given_has_its_words():
    (todo,) = reader.read("a", "a/log.md", CHINESE).todos
    todo.accept = "改過了"

    assert "錢會退回" in excerpts.without_items(CHINESE, [todo])


def test_rejected_options_under_a_heading_of_their_own_count_as_reasoning():
    text = LOG.replace("### Todos", "### Rejected options\n- A cheque\n\n### Todos")

    assert excerpts.reasoning(text).endswith("wants cash.\n\nRejected options:\n- A cheque")


def test_a_second_review_shows_the_resolution_and_nothing_else_that_has_landed(project, steps):
    lane = steps.approved("a", {"README.md": "the lane\n", "own.txt": "REVIEWED_ALREADY\n"})
    project.write("README.md", "the user\n")
    project.write("theirs.txt", "SOMEBODY_ELSES\n")
    project.commit()
    steps.land(lane)

    steps.verify(lane, "echo the resolution > README.md")

    brief = steps.brief_of(lane)
    assert "-the user\n" in brief and "-the lane\n" in brief and "+the resolution\n" in brief
    assert "SOMEBODY_ELSES" not in brief and "REVIEWED_ALREADY" not in brief
    assert "change.patch" in brief


def test_a_reviewer_hears_of_no_cache_and_of_no_earlier_rounds_trouble(project, steps):
    project.write(".gitignore", "__pycache__/\n*.out\n")
    start(project, "a", agent=None)
    lane = steps.built("a", {"a.txt": "", "__pycache__/a.pyc": "", "kept.out": ""})
    steps.ws.journal.note(phrase("its folders keep being deleted"), "", lane)
    steps.verify(lane, reply={"risk": "It may be slow"})
    first = steps.brief_of(lane)
    steps.review(lane, "changes", findings=["Once more"])
    assert steps.brief(lane).count("Once more") == 1

    steps.verify(lane, "echo more >> a.txt")

    assert "kept.out" in first and "__pycache__" not in first
    assert "keep being deleted" in first and "keep being deleted" not in steps.brief_of(lane)
    assert "said in an earlier round, risk: It may be slow" in steps.brief_of(lane)


def test_an_old_message_says_how_old_it_is():
    def sent(hours_ago):
        return presented(Message(id="M1", sender="b", text="Done", at=time.time() - 3600 * hours_ago))

    assert "14 hours ago" in sent(14)
    assert "ago" not in sent(0)


def test_a_lane_is_not_told_to_keep_clear_of_itself_or_of_work_that_was_undone(project, steps):
    start(project, "keeper", agent=None)
    for topic in "ab":
        project.log(topic, "### Todos\n- [ ] T1 Write it\n  - files: `*.txt`\n- [ ] T2 More\n  - files: `*.txt`\n")
    steps.start("keeper")  # so that the takeover goes on
    for topic in "ab":
        lane = steps.built(topic)
        steps.approve(lane, reply={"todos": [{"id": "T1", "result": "done"}]})
        steps.land_and_clean(lane)
    steps.release()
    project.takeover("undo", "b", "--yes")

    assert "has landed changes" not in steps.brief(steps.open("a"))


@pytest.mark.parametrize("how", ["depends on it", "has its name", "was noticed in it"])
def test_a_follow_up_has_the_context_and_the_rejected_options_of_the_topic_that_it_follows(project, steps, how):
    project.log("a", LOG)
    steps.finish(steps.built("a"), reply={"noticed": ["The fee is wrong in fee.py"]})
    noticed = steps.status()["noticed"][0]["id"] if how == "was noticed in it" else "it"
    topic = "a" if how == "has its name" else "b"
    body = f"### Context\nSee {noticed}.\n### Todos\n- [ ] T1 More\n  - files: `more.txt`\n"
    project.log(topic, body, depends_on=["a"] if how == "depends on it" else [])

    brief = steps.brief(steps.open(topic))

    assert [brief.count(fact) for fact in ("Customers ask", "Store credit", "same card")] == [1, 1, 1]
