"""`takeover plan`: order, overlaps, contradictions and questions."""

import re

import pytest
from rich.cells import cell_len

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
    assert re.search("a -> b -> c|b -> c -> a|c -> a -> b", next(p.message for p in made.problems if p.topic == "a"))
    assert made.waves == [["free"]]


def test_an_unknown_dependency_is_offered_the_nearest_name():
    made = make(api=after("databse"), database=TODO)
    assert statuses(made) == {"api": "invalid", "database": "ready"}
    assert [(p.level, p.path, p.line) for p in made.problems] == [("error", "api/log.md", 2)]
    assert "database" in made.problems[0].hint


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


def test_changing_what_another_topic_avoids_is_a_warning():
    made = make(a=changing("legacy/a.py"), b=f"{TODO}  - avoid: `legacy/`\n")
    assert [(p.topic, p.level, p.line) for p in made.problems] == [("a", "warning", 2)]
    assert statuses(made) == {"a": "ready", "b": "ready"}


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


def test_differing_from_a_closed_topic_or_reopening_one_is_only_a_warning(project):
    for topic, body in {
        "done/old": deciding("user") + DONE,
        "done/reopened": TODO,
        "a": deciding("tenant") + TODO,
    }.items():
        project.log(topic, body)

    made = project.plan()

    assert [(topic["name"], topic["status"]) for topic in made["topics"]] == [("a", "ready")]
    about_logs = [problem for problem in made["problems"] if problem["path"]]
    assert [(p["topic"], p["level"]) for p in about_logs] == [("a", "warning"), ("reopened", "warning")]
    assert "old/log.md:3" in about_logs[0]["message"]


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


@pytest.fixture
def shop(project):
    question = (
        "### Open questions\n- Q1 " + "舊欄位要不要再保留一個版本，" * 8 + "？\n  - leaning: 保留 (📌 grounded)\n"
    )
    project.log("登入流程", deciding("tenant") + changing("src/a.py") + question)
    project.log("db", changing("src/a.py") + "  - check: `touch ran`\n")
    project.log("付款" * 20, depends_on=["db"])
    project.log("prose", "Someone should do something.\n")
    return project


def test_the_json_has_the_documented_keys(shop):
    found = shop.plan()

    topic = next(topic for topic in found["topics"] if topic["decisions"])
    for item, keys in [
        (found, "format target topics waves overlaps questions problems"),
        (topic, "name path depends_on files status todos decisions"),
        (topic["todos"][0], "id text state files checks line"),
        (topic["decisions"][0], "id text approved grade line"),
        (found["questions"][0], "id kind text topics blocks sources"),
        (found["questions"][0]["sources"][0], "path line quote"),
        (found["problems"][0], "topic level message path line"),
    ]:
        assert set(keys.split()) <= item.keys()
    assert (found["format"], found["target"], topic["path"]) == (1, "main", "docs/handoffs/登入流程/log.md")
    assert found["overlaps"] == [{"path": "src/a.py", "topics": ["db", "登入流程"]}]


def test_the_screen_leads_with_the_person_and_lines_up_at_80_columns(shop):
    out = shop.takeover("plan", env={"COLUMNS": "80"}).out

    places = [out.index(words) for words in ("takeover answer 登入流程#Q1", "Order", "Overlaps", "Critical path")]
    assert places == sorted(places)
    assert re.search("保留.*📌", out)
    assert "no test command" in out
    assert [line for line in out.splitlines() if cell_len(line) > 80] == []
    rows = re.findall(r"(?m)^(.*  )(?:ready|waiting|blocked|needs_reading)  ", out)
    assert (len(rows), len(set(map(cell_len, rows)))) == (4, 1)


def test_mermaid_draws_dependencies_and_overlaps(shop):
    out = shop.takeover("plan", "--format", "mermaid").out

    node = {label: name for name, label in re.findall(r'(\w+)\["(.*)"\]', out)}
    assert out.startswith("flowchart")
    assert f"{node['db']} --> {node['付款' * 20]}" in out
    assert re.search(rf"{node['db']} .*src/a.py.* {node['登入流程']}", out)


def test_named_topics_narrow_the_plan_and_a_misspelt_one_is_refused(shop):
    found = shop.plan("db")
    assert ([topic["name"] for topic in found["topics"]], found["questions"]) == (["db"], [])
    assert "prose" in shop.takeover("plan", "prsoe", "--json", code=2).json["error"]["hint"]


def test_planning_runs_and_writes_nothing(shop):
    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in shop.root.parent.rglob("*")}

    shop.configure(checks={"test": "touch ran"}, run={"scout": "scripted"})
    before = snapshot()
    shop.takeover("plan")
    assert snapshot() == before
