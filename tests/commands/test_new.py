"""`handoff new`, `check` and `list`."""

import re

import pytest

from handoff_takeover.logs import lint

BODY = """\
### Decisions
- D1 Use CSV, because finance reads it
### Todos
- [ ] T1 Add the export
  - files: `export.py`
  - accept: the file opens
### Open questions
- Q1 With headers?
  - decider: user
  - blocks: T1
"""
LOG = "docs/handoffs/export/log.md"
KEY = "AKIA" + "Q7" * 8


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
    project.handoff("new", "export")
    project.log("finished", "### Todos\n- [x] T1 Long done\n")
    project.handoff("new", "finished")

    found = project.run(code=None)

    assert (project.calls(), project.done(), found["lanes"], found["questions"]) == ([], [], [], [])
    assert sorted(problem["topic"] for problem in found["problems"] if "filled" in problem["message"]) == [
        "export",
        "finished",
    ]


def test_check_says_one_thing_about_an_untouched_scaffold(project):
    project.handoff("new", "login")

    [problem] = project.handoff("check", "--json", code=1).json["problems"]

    assert problem["message"] == "the template is not filled in"


def test_a_scaffold_on_an_existing_log_continues_its_ids(project):
    project.log("export", BODY)
    project.handoff("new", "export")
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
    new(project, "### Todos\n- [x] T1 Add the export\n- [ ] Document it\n")
    assert [(t["id"], t["state"]) for t in project.plan()["topics"][0]["todos"]] == [("T1", "done"), ("T2", "open")]


def test_a_finished_text_is_checked_as_it_is_written(project):
    result = new(project, "### Todos\n- [ ] Add the export\n")
    line = project.read(LOG).split("\n").index("- [ ] Add the export") + 1
    assert f"{LOG}:{line}: warning: T1 names no files" in result.text


@pytest.mark.parametrize(("topic", "body", "args", "named"), [
    ("export", f"{BODY}\nThe key is {KEY}.\n", [], "line 12"),
    ("export", " \n", [], "empty"),
    ("export", "### 待辦\n- 匯出\n".encode("big5"), [], "UTF-8"),
    ("export", BODY, ["--depends-on", "export"], "itself"),
    ("../export", BODY, [], "cannot be a topic"),
    ("Done", BODY, [], "cannot be a topic"),
], ids=["credential", "empty", "encoding", "self-dependency", "path", "done"])  # fmt: skip
def test_unusable_input_is_refused_and_nothing_is_written(project, topic, body, args, named):
    result = new(project, body, *args, topic=topic, code=2)
    assert named in result.text
    assert KEY not in result.text
    assert not (project.root / "docs").exists()


@pytest.mark.parametrize(("parts", "is_credential"), [
    (("ghp", "_", "a1B2" * 9), True),
    (("sk-", "ant-", "api03-", "a1B2" * 9), True),
    (("-----BEGIN RSA ", "PRIVATE ", "KEY-----"), True),
    (("postgres://app", ":", "h4nter22", "@db/shop"), True),
    (("DB_PASS", "WORD=", "c0rrect", "Horse", "Battery9"), True),
    (("密碼", "：", "c0rrect", "Horse", "Battery9"), True),
    (("postgres://app", ":", "${PASSWORD}", "@db/shop"), False),
    (('token = os.environ["GITHUB_TOKEN"]',), False),
    (("Keep the token: src/oauth2/refresh_token.py has it",), False),
    (("The task-scheduler-for-2026-reports is at ", "b7aa524f" * 5), False),
], ids=range(10))  # fmt: skip
def test_credentials_are_told_from_talk_about_them(parts, is_credential):
    assert [line for line, _ in lint.credentials("Notes\n" + "".join(parts))] == ([2] if is_credential else [])


def found_by_check(project, logs, code):
    for topic, (body, _, _) in logs.items():
        project.log(topic, body)
    problems = project.handoff("check", "--json", code=code).json["problems"]
    for topic, (_, line, words) in logs.items():
        assert [p["line"] for p in problems if p["topic"] == topic and words in p["message"] and p["hint"]] == [line]
    return problems


def test_check_fails_on_what_would_stop_a_stranger(project):
    logs = {
        "hint": (f"{BODY}### Context\n<!-- fill: why -->\n", 12, "not filled in"),
        "prose": ("We talked.\n", 1, "no todos"),
        "unknown": (f"---\ndepends_on: nowhere\n---\n{BODY}", 2, "nowhere"),
        "circle": (f"---\ndepends_on: circle\n---\n{BODY}", 2, "cycle"),
        "secret": (f"{BODY}### Context\n{KEY}\n", 12, "AWS"),
    }
    problems = found_by_check(project, logs, code=1)
    assert {problem["topic"] for problem in problems if problem["level"] == "error"} == set(logs)
    assert KEY not in str(problems)

    project.log("sound", BODY)
    assert project.handoff("check", "sound", "--json").json["problems"] == []


def test_check_only_warns_about_what_is_thin(project):
    logs = {
        "files": (BODY.replace("  - files: `export.py`\n", ""), 4, "no files"),
        "acceptance": (BODY.replace("  - accept: the file opens\n", ""), 4, "no acceptance"),
        "reason": (BODY.replace(", because finance reads it", ""), 2, "no reason"),
        "decider": (BODY.replace("  - decider: user\n", ""), 8, "no decider"),
        "grade": (f"{BODY}### Context\nSuggestion: add an index.\n", 12, "no grade"),
        "evidence": (f"{BODY}### Context\nAdd an index. Suggestion (🏆 highly confident)\n", 12, "no evidence"),
    }
    assert len(found_by_check(project, logs, code=0)) == len(logs)


def test_check_names_files_that_moved_on_since_the_handoff(project):
    for name in ("gone", "changed", "same"):
        project.write(f"{name}.py", name)
    project.commit()
    new(project, BODY.replace("`export.py`", "`gone.py`, `changed.py`, `same.py`, `future.py`"))
    project.git("rm", "-q", "gone.py")
    project.write("changed.py", "other")
    project.commit()

    said = [
        problem["message"].partition(" since")[0] for problem in project.handoff("check", "--json").json["problems"]
    ]
    assert sorted(said) == ["changed.py has changed", "gone.py is gone"]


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
    assert f"bar blocked 0/1 waits for {ask['id']} size.base = 1024" in project.handoff("list").text
