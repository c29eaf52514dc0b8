"""`handoff new` and `list`."""

import re

import pytest

from handoff_takeover.commands import new as writing
from handoff_takeover.logs.folder import topic_name
from support.library import plan, refusal, workspace
from support.writing import BODY, KEY

LOG = "docs/handoffs/export/log.md"


def write(project, body, topic="export", depends_on=()):
    """With None for a body, a scaffold."""
    data = body.encode() if isinstance(body, str) else body
    request = writing.Request(topic_name(topic), list(depends_on), "", "en")
    return writing.write(workspace(project), request, None if data is None else writing.Source(data, {}))


def new(project, body, *args, topic="export", code=0):
    return project.handoff("new", topic, "--from", "-", *args, stdin=body, code=code)


@pytest.mark.parametrize(("language", "sections"), [
    ("en", ["Context", "Decisions", "Todos", "State", "Open questions"]),
    ("zh-TW", ["討論脈絡", "決策", "待辦", "現場", "未定案"]),
])  # fmt: skip
def test_a_scaffold_has_five_sections_and_the_state_from_git_and_reads_once_filled(project, language, sections):
    project.configure(extra=f'language = "{language}"')
    project.git("switch", "-qc", "feat/export")
    project.write("half-done.py", "")

    project.handoff("new", "export", "--session", "<discuss>export")

    text = project.read(LOG)
    assert re.findall("(?m)^### (.*)", text) == sections
    assert re.search(r"(?m)^## \d{4}-\d\d-\d\d \d\d:\d\d[+-]\d\d:\d\d · <discuss>export$", text)
    assert all(fact in text for fact in ("`feat/export`", project.git("rev-parse", "HEAD")[:7], "`half-done.py`"))
    project.write(LOG, re.sub("<!-- fill.*?-->", "`T1`", text))
    [topic] = project.plan()["topics"]
    assert (topic["status"], topic["files"], topic["todos"][0]["checks"]) == ("blocked", ["T1"], ["T1"])
    assert [decision["approved"] for decision in topic["decisions"]] == [True, False]


def test_an_unfilled_scaffold_is_never_run_or_closed(project):
    project.configure(run={"scout": "scripted"})
    write(project, None)
    project.log("finished", "### Todos\n- [x] T1 Long done\n")
    write(project, None, "finished")

    found = project.run(code=None)

    assert (project.calls(), project.done(), found["lanes"], found["questions"]) == ([], [], [], [])
    assert sorted(problem["topic"] for problem in found["problems"] if "filled" in problem["message"]) == [
        "export",
        "finished",
    ]


def test_a_scaffold_on_an_existing_log_continues_its_ids(project):
    project.log("export", BODY)
    write(project, None)
    assert re.findall(r"\b[TDQ]\d\b", project.read(LOG).removeprefix(BODY)) == ["D2", "D3", "T2", "Q2"]


def test_a_second_conversation_that_starts_at_one_again_gets_the_next_ids(project):
    project.log("db")
    project.write("notes.md", f"# Export: orders\n{BODY}")
    project.handoff("new", "export", "--from", "notes.md")
    first = project.read(LOG)

    new(project, BODY.replace("export", "import").replace("CSV", "TSV").replace("headers", "BOM"), "--depends-on", "db")

    found = project.plan("export")
    [topic] = found["topics"]
    assert project.read(LOG).startswith(first)
    assert (topic["title"], topic["depends_on"], found["problems"]) == ("Export: orders", ["db"], [])
    assert [(todo["id"], todo["files"]) for todo in topic["todos"]] == [("T1", ["export.py"]), ("T2", ["import.py"])]
    assert {q["id"]: q["blocks"] for q in found["questions"]} == {
        "export#Q1": ["export#T1"],
        "export#Q2": ["export#T2"],
    }


def test_a_later_entry_can_tick_an_earlier_todo(project):
    project.log("export", BODY)
    write(project, "### Todos\n- [x] T1 Add the export\n- [ ] Document it\n")
    assert [(t.id, t.state) for t in plan(project).topics["export"].log.todos] == [("T1", "done"), ("T2", "open")]


def test_a_finished_text_is_checked_as_it_is_written(project):
    result = new(project, "### Todos\n- [ ] Add the export\n")
    line = project.read(LOG).split("\n").index("- [ ] Add the export") + 1
    assert f"{LOG}:{line}: warning: T1 names no files" in result.text


def test_unusable_input_is_refused_and_nothing_is_written(project):
    said = new(project, f"{BODY}\nThe key is {KEY}.\n", code=2).text
    assert "line 12" in said
    assert KEY not in said
    assert "empty" in refusal(write, project, " \n")
    assert "UTF-8" in refusal(write, project, "### 待辦\n- 匯出\n".encode("big5"))
    assert "itself" in refusal(write, project, BODY, depends_on=["export"])
    assert "cannot be a topic" in refusal(write, project, BODY, "../export")
    assert "cannot be a topic" in refusal(write, project, BODY, "Done")

    assert not (project.root / "docs").exists()


def test_list_shows_status_and_progress_and_closed_topics_on_request(project):
    assert "handoff new" in project.handoff("list").out
    project.log("匯出", "### Todos\n- [x] A\n- [ ] B\n- [ ] C\n  - dropped: no need\n")
    project.log("done/old", "### Todos\n- [x] A\n")

    assert project.handoff("list").text == "匯出 ready 1/2"
    assert project.handoff("list", "--all").text == "匯出 ready 1/2 old done 1/1"


def test_a_writer_sees_the_keys_of_other_topics_and_hears_of_a_contradiction(project):
    decides = "### Decisions\n- D1 Because it is usual: `size.base = {}`\n### Todos\n- [ ] T1 Do it\n"
    project.log("bar", decides.format(1024))
    assert project.handoff("list").text == "bar ready 0/1 size.base = 1024"

    said = project.handoff("new", "type", "--from", "-", stdin=decides.format(1000)).text

    [ask] = project.plan()["questions"]
    assert "is a contradiction: Which value holds for size.base: 1024 in bar, 1000 in type;" in said
    assert ask["command"] in said
    assert f"bar needs you 0/1 waits for {ask['id']} size.base = 1024" in project.handoff("list").text
