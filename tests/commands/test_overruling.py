"""Settling a contradiction withdraws what has lost, and no more."""

import pytest

from handoff_takeover.commands import answers
from support.library import plan, statuses, workspace


def deciding(project, **decisions):
    """Gives the open questions."""
    for topic, text in decisions.items():
        project.log(topic, f"### Decisions\n- D1 {text}\n- D2 Be quick\n### Todos\n- [ ] T1 Write the file\n")
    return plan(project).questions


def in_force(project):
    logs = [topic.log for topic in plan(project).topics.values()]
    return [[decision.id for decision in log.decisions if not decision.withdrawn] for log in logs]


@pytest.mark.parametrize(("keep", "left"), [("b", [["D2"], ["D1", "D2"]]), ("", [["D2"], ["D2"]])])
def test_settling_a_contradiction_withdraws_every_decision_that_is_not_kept(project, keep, left):
    [ask] = deciding(project, a="`db.owner = tenant`", b="`db.owner = user`")

    answers.answer(workspace(project), ask.id, "Rows belong to a user", keep)

    assert in_force(project) == left
    assert (statuses(project), plan(project).questions) == ({"a": "ready", "b": "ready"}, [])
    assert all("Rows belong to a user" in project.read(f"docs/handoffs/{topic}/log.md") for topic in "ab")


def test_a_topic_that_agrees_with_the_kept_one_keeps_its_decision(project):
    [ask] = deciding(project, a="`db.owner = tenant`", b="`db.owner = user`", c="`db.owner = user`")
    answers.answer(workspace(project), ask.id, "A user", "b")
    assert in_force(project) == [["D2"], ["D1", "D2"], ["D1", "D2"]]


def test_a_settled_key_is_asked_again_when_a_new_topic_disagrees(project):
    [ask] = deciding(project, a="`db.owner = tenant`", b="`db.owner = user`")
    answers.answer(workspace(project), ask.id, "A user", "b")
    assert [ask.topics for ask in deciding(project, c="`db.owner = team`")] == [["b", "c"]]


def test_keep_withdraws_the_losing_value_and_the_rest_of_that_decision_stands(project, steps):
    [ask] = deciding(project, a="Never delete a row: `db.owner = tenant`, `db.soft = yes`", b="`db.owner = user`")

    answers.answer(steps.ws, ask.id, "A user", "b")

    found = project.plan()
    [overruled] = found["topics"][0]["decisions"][0]["overruled"]
    assert (found["questions"], "tenant" in overruled) == ([], True)
    assert [ask.topics for ask in deciding(project, c="`db.soft = no`")] == [["a", "c"]]
    project.log("c")
    brief = steps.brief_of(steps.start("a"))
    assert all(words in brief for words in ("Never delete a row", "db.soft = yes", "withdrawn", "A user"))


def test_two_values_of_one_decision_are_settled_apart(project):
    first, second = deciding(project, a="`x.one = 1` and `x.two = 1`", b="`x.one = 2` and `x.two = 2`")

    answers.answer(workspace(project), first.id, "As a says", "a")
    assert [ask.id for ask in plan(project).questions] == [second.id]
    answers.answer(workspace(project), second.id, "As b says", "b")

    found = plan(project)
    assert (found.questions, [len(each.log.decisions[0].overruled) for each in found.topics.values()]) == ([], [1, 1])


@pytest.mark.parametrize(("keep", "doubted"), [(["--keep", "a"], ["b"]), ([], ["a", "b"])])
def test_the_checks_of_an_overruled_topic_are_shown_before_a_builder_fails_them(project, keep, doubted):
    for topic, base in (("a", 1000), ("b", 1024)):
        todo = f"- [ ] T1 Build\n  - check: `grep {base} {topic}.txt`\n"
        project.log(topic, f"### Decisions\n- D1 `size.base = {base}`\n### Todos\n{todo}")

    said = project.takeover("answer", plan(project).questions[0].id, "1000", *keep).text

    assert [topic for topic in "ab" if f"docs/handoffs/{topic}/log.md:4: warning" in said] == doubted
    assert "was written before this answer: grep 1024 b.txt" in said
