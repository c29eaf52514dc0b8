"""The plan that follows from some logs: order, overlaps, contradictions and questions."""

import re

import pytest

from handoff_takeover.logs import reader
from handoff_takeover.planning import plan

TODO = "### Todos\n- [ ] T1 Build it\n"
DONE = "### Todos\n- [x] T1 Build it\n"


def make(done=None, **texts):
    def logs(named):
        return {name: reader.read(name, f"{name}/log.md", text) for name, text in named.items()}

    return plan.make(logs(texts), logs(done or {}))


def after(*names):
    return f"---\ndepends_on: {', '.join(names)}\n---\n{TODO}"


def changing(path):
    return f"{TODO}  - files: `{path}`\n"


def deciding(value, heading="Approved"):
    return f"### Decisions\n#### {heading}\n- D1 Rows have an owner: `db.owner = {value}`\n"


def statuses(made):
    return {name: topic.status for name, topic in made.topics.items()}


def test_dependencies_give_the_waves_and_the_critical_path():
    made = make(ui=after("api", "db"), api=after("db"), db=TODO, docs=TODO)
    assert (made.waves, made.critical_path) == ([["db", "docs"], ["api"], ["ui"]], ["db", "api", "ui"])
    assert statuses(made) == {"ui": "waiting", "api": "waiting", "db": "ready", "docs": "ready"}


def test_a_finished_dependency_is_satisfied_and_a_draft_is_not():
    draft = f"---\ndraft: true\n---\n{TODO}"
    made = make({"old": DONE}, ticked=DONE, draft=draft, a=after("old", "ticked"), b=after("draft"))
    assert statuses(made) == {"ticked": "finished", "draft": "draft", "a": "ready", "b": "waiting"}
    assert made.problems == []


def test_a_cycle_is_spelled_out_and_stops_only_what_hangs_on_it():
    made = make(a=after("b"), b=after("c"), c=after("a"), later=after("a"), me=after("me"), free=TODO)
    assert statuses(made) == dict.fromkeys(["a", "b", "c", "me"], "invalid") | {"later": "waiting", "free": "ready"}
    message = next(problem.message for problem in made.problems if problem.topic == "a")
    assert re.search("a -> b -> c|b -> c -> a|c -> a -> b", str(message))
    assert made.waves == [["free"]]


def test_an_unknown_dependency_is_offered_the_nearest_name():
    made = make(api=after("databse"), database=TODO)
    assert statuses(made) == {"api": "invalid", "database": "ready"}
    assert [(p.level, p.path, p.line) for p in made.problems] == [("error", "api/log.md", 2)]
    assert "database" in str(made.problems[0].hint)


@pytest.mark.parametrize(("one", "other", "overlap"), [
    ("src/a.py", "./src/a.py", True),
    ("src/auth/**", "src/authz/**", False),
    ("src/auth", "src/authz/a.py", False),
    ("src/*/a.py", "src/b/*.py", True),
    ("src/", "src/deep/a.py", True),
    ("src/auth", "src/auth/a.py", True),
    ("**/*.py", "src/deep/a.py", True),
    ("src/*.py", "src/deep/a.py", False),
    ("src/*.py", "src/*.ts", False),
    ("src/test_*.py", "src/*_api.py", True),
    ("src/*.{ts,tsx}", "src/a.tsx", True),
    ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
    ("app/[id]/", "app/[id]/page.tsx", True),
    ("app/[id]/page.tsx", "app/[slug]/page.tsx", False),
])  # fmt: skip
def test_overlap_is_exact_for_files_folders_and_globs_that_need_not_exist(one, other, overlap):
    for first, second in ((one, other), (other, one)):
        made = make(a=changing(first), b=changing(second))
        assert [found.topics for found in made.overlaps] == ([["a", "b"]] if overlap else [])
        assert made.waves == [["a", "b"]]


def test_a_file_that_all_topics_change_is_one_row_without_the_finished_ones():
    made = make(**{f"t{n}": changing("a.py") for n in range(40)}, over=changing("a.py").replace("[ ]", "[x]"))
    assert [(overlap.path, len(overlap.topics)) for overlap in made.overlaps] == [("a.py", 40)]


def test_one_avoid_gives_one_warning_however_many_topics_go_there():
    others = {f"t{number}": changing(f"legacy/{number}.py") for number in range(13)}
    made = make(b=f"{TODO}  - avoid: `legacy/`\n", **others)
    assert [(p.topic, p.level, p.line) for p in made.problems] == [("b", "warning", 2)]
    assert "legacy/0.py" in str(made.problems[0].message) and "t0" in str(made.problems[0].message)
    assert set(statuses(made).values()) == {"ready"}


def test_two_approved_values_for_one_key_block_both_topics_and_show_both_quotes():
    made = make(a=deciding("tenant") + TODO, b=TODO + deciding("user"), c=TODO)

    [ask] = made.questions
    assert (ask.kind, ask.topics, ask.blocks) == ("contradiction", ["a", "b"], ["a#T1", "b#T1"])
    assert [(source.path, source.line) for source in ask.sources] == [("a/log.md", 3), ("b/log.md", 5)]
    assert ["= tenant" in ask.sources[0].quote, "= user" in ask.sources[1].quote] == [True, True]
    assert statuses(made) == {"a": "blocked", "b": "blocked", "c": "ready"}
    assert make(b=deciding("user") + TODO, a=f"\n{deciding('tenant')}{TODO}").questions[0].id == ask.id


@pytest.mark.parametrize(
    "other", [deciding(' "tenant"'), deciding("x", "Pending"), deciding("x") + "  - withdrawn: no\n"]
)
def test_an_equal_pending_or_withdrawn_decision_contradicts_nothing(other):
    assert statuses(make(a=deciding("tenant") + TODO, b=other + TODO)) == {"a": "ready", "b": "ready"}


@pytest.mark.parametrize(("field", "workable"), [
    ("decider: me", []),
    ("blocks: T2", ["T1"]),
    ("blocks: T1, T2", []),
    ("blocks: none", ["T1", "T2"]),
    ("blocks: T9", []),
])  # fmt: skip
def test_a_question_blocks_only_what_hangs_on_it(field, workable):
    topic = make(a=f"{TODO}- [ ] T2 More\n### Open questions\n- Q1 How?\n  - {field}\n").topics["a"]
    assert ([todo.id for todo in topic.workable], topic.status) == (workable, "ready" if workable else "blocked")


def test_questions_are_ordered_by_the_work_that_waits_for_them():
    ask = "### Open questions\n- Q1 How?\n"
    idle, two = f"{TODO}{ask}  - blocks: none\n", f"{TODO}- [ ] T2 More\n{ask}"
    made = make(idle=idle, two=two, root=TODO + ask, child=after("root"), grandchild=after("child"))
    assert [question.id for question in made.questions] == ["root#Q1", "two#Q1", "idle#Q1"]
