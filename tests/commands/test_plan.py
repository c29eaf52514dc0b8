"""What `takeover plan` prints. The rules of the plan itself are in pure/test_plan.py."""

import re

import pytest
from rich.cells import cell_len

TODO = "### Todos\n- [ ] T1 Build it\n"
DONE = "### Todos\n- [x] T1 Build it\n"


def changing(path):
    return f"{TODO}  - files: `{path}`\n"


def deciding(value):
    return f"### Decisions\n#### Approved\n- D1 Rows have an owner: `db.owner = {value}`\n"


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
    rows = re.findall(r"(?m)^(.*  )(?:ready|waiting|needs you|needs reading)  ", out)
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
