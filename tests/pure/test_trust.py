"""A log is trusted only if every part of it is accounted for, and what people ordinarily type is."""

import random
import re
import textwrap
from pathlib import Path

import pytest

from handoff_takeover.logs import entries, reader, source
from handoff_takeover.logs.entries import Line
from handoff_takeover.planning import plan

ENGLISH = """\
---
format: 1
title: Export orders
---

## 2026-03-02 14:05 · <discuss>export

### Context
Finance asked for it.

### Decisions
#### Approved
- D1 Use CSV, since finance reads it
#### Pending
- D2 Stream the rows

### Todos
- [ ] T1 Write the rows to a file
  - files: `export.py`, `rows.py`
  - accept: the file opens in Excel
  - check: `make export`
- [ ] T2 Add a button

### State
- branch: `feat/export`

### Open questions
- Q1 Which separator is wanted?
  - leaning: commas
  - blocks: T2
"""
CHINESE = (
    "# 匯出訂單\n\n## 2026-03-02\n\n### 討論脈絡\n財務要的。\n\n### 決策\n#### 已核定\n- D1 用 CSV\n\n### 待辦\n"
    "- [ ] T1 寫出檔案\n  - 檔案：`export.py`\n  - 檢查：`make export`\n- [x] T2 加按鈕\n\n### 現場\n還沒開始。\n\n"
    "### 未定案\n無\n"
)
WITHOUT_IDS = (
    "# Export\n\n## Context\nFinance asked.\n\n## Decisions\n- Use CSV\n\n## Todos\n1. Write the rows\n"
    "   - files: `export.py`\n2. Add a button\n\n## State\nNot begun.\n\n## Open questions\n- Which separator?\n"
)
RESULTS = entries.render("results", "en", facts=[("learned", "a lesson")], todos=[Line("T2", "Add a button", "x")])
TODO = "## Todos\n- [ ] T1 Export\n"
LOG = "docs/handoffs/export/log.md"
DRAFT = f"{TODO}\n## Thanks\nTo Dana, for the sample file.\n"


def read(text):
    return reader.read("a", "a/log.md", source.decode(text.encode()))


def status(log):
    return plan.make({"a": log}, {}).topics["a"].status


def cases(**named):
    return [pytest.param(value, id=name) for name, value in named.items()]


def meaning(log):
    return (
        [(t.id, t.text, t.state, t.files, t.accept, t.checks) for t in log.todos],
        [(d.id, d.text, d.approved) for d in log.decisions],
        [(q.id, q.text, q.leaning, q.blocks, q.answer) for q in log.questions],
        (log.branch, log.depends_on, log.doubts, log.problems),
    )


@pytest.mark.parametrize(("text", "line"), [
    ("## Phase 1: Writer\n- [ ] Export\n## Phase 2: Input Validation\n- [ ] Import\n", 1),
    (f"{TODO}## One more thing\nThe export needs a header row.\n", 3),
    (f"{TODO}## On reflection\nForget the export.\n", 3),
    (f"{TODO}### Also\nIt needs a header row.\n", 3),
    (f"{TODO}\nIt needs a header row too.\n", 4),
    (f"{TODO}\n**Heads up**\n\nForget the export.\n", 4),
    (f"## Context\nWhy.\n- [ ] Import\n{TODO}", 3),
    (f"{TODO}## State\n1. [ ] Import\n", 4),
    (f"{TODO}## Context for whoever drops the export\nWhy.\n", 3),
    (f"{TODO}## Todos that we rejected\n- [ ] Import\n", 3),
    (f"{TODO}## Decisions\n- D1 Use CSV\n  - [ ] Import\n", 5),
    (f"{TODO}## State\n| What | Done |\n|-|-|\n| Import | [ ] |\n", 6),
])  # fmt: skip
def test_a_part_that_is_not_accounted_for_needs_reading_and_its_line_is_named(text, line):
    log = read(text)
    assert status(log) == "needs_reading"
    assert line in [doubt.line for doubt in log.doubts]


@pytest.mark.parametrize("question", [
    "CSV?\n  - answer: TBD", "CSV?\n  - answer: ?", "CSV?\n  - answer:", "CSV?\n  - answer: **tbd**.",
    "CSV?\n  - answer: ???", "CSV?\n  - 回答：待定", "CSV?\n  - 回答：？", "CSV? ✅",
    "CSV?\n  - answer: TBD, ask Dana", "CSV?\n  - answer: TBD (waiting for legal)",
])  # fmt: skip
def test_a_question_stays_open_until_it_has_a_real_answer(question):
    log = read(f"{TODO}## Open questions\n- Q1 {question}\n")
    assert ([q.answer for q in log.questions], status(log)) == ([""], "blocked")


@pytest.mark.parametrize("answer", ["no", "none", "0", "Open it in Excel", "Pending orders only", "不要"])
def test_a_short_answer_is_an_answer(answer):
    assert status(read(f"{TODO}## Open questions\n- Q1 Which?\n  - answer: {answer}\n")) == "ready"


@pytest.mark.parametrize("key", ["dependsOn", "depends on", "depends-on", "Depends_On", "depend_on", "dependencies"])
def test_another_spelling_of_depends_on_is_understood_or_named_with_the_right_one(key):
    log = read(f"---\n{key}: [db]\n---\n{TODO}")
    said = str(plan.make({"a": log}, {}).problems)
    assert log.depends_on == ["db"] or (status(log) != "ready" and key in said and "depends_on" in said)


@pytest.mark.parametrize(("key", "nearest"), [("aviod", "avoid"), ("test", "check"), ("fiels", "files")])
def test_an_unknown_field_is_named_with_the_nearest_known_one(project, key, nearest):
    project.log("export", f"{TODO}  - {key}: `legacy/`\n")
    [problem] = project.plan()["problems"]
    assert problem["line"] == 3
    assert all(word in problem["message"] + problem["hint"] for word in (key, nearest))


def test_a_flat_file_is_noticed_and_the_command_given_makes_it_a_topic(project):
    project.write("docs/handoffs/2026-03-02-export.md", TODO)
    project.write("docs/handoffs/README.md", "Our handoffs live here.\n")

    [problem] = project.plan()["problems"]
    for command in ("takeover", "plan"), ("handoff", "check"):
        assert "2026-03-02-export.md" in project.command(*command).text, command
    project.command("sh", "-c", re.search(r"(handoff new|mkdir)[^`]*", problem["hint"])[0], code=0)

    found = project.plan()
    assert ([topic["status"] for topic in found["topics"]], found["problems"]) == (["ready"], [])


ADDITIONS = cases(
    sentence="Also add the zebra report.",
    chinese_sentence="另外要做 zebra 報表。",
    labelled_sentence="Update: add the zebra report.",
    bold_sentence="**Also add the zebra report**",
    heading="{level} Zebra report",
    known_word_in_a_heading="{level} Zebra context menu",
    table="| Report | Due |\n|-|-|\n| zebra | Friday |",
    box="- [ ] Add the zebra report",
    nested_box="  - [ ] Add the zebra report",
    numbered_box="1. [ ] Add the zebra report",
)


def is_in_prose(before):
    """Whether what follows these lines is under Context or State."""
    headings = [line.lstrip("# ") for line in before if line.startswith("#")]
    return bool(headings) and headings[-1] in ("Context", "State", "討論脈絡", "現場")


@pytest.mark.parametrize("addition", ADDITIONS)
@pytest.mark.parametrize(
    "base", cases(english=ENGLISH, chinese=CHINESE, without_ids=WITHOUT_IDS, with_results=f"{ENGLISH}\n{RESULTS}")
)
def test_what_is_added_to_a_trusted_log_is_in_the_plan_or_in_prose_or_needs_reading(base, addition):
    assert read(base).doubts == []
    lines, lost = base.splitlines(), {}
    for seed in range(150):
        chance = random.Random(seed)
        at, gap = chance.randint(0, len(lines)), chance.choice([[], [""]])
        added = addition.format(level="#" * chance.randint(1, 5))
        log = read("\n".join([*lines[:at], *gap, added, *gap, *lines[at:], ""]))

        shown = [log.title, *(item.source for item in (*log.todos, *log.decisions, *log.questions))]
        is_prose = is_in_prose(lines[:at]) and "[ ]" not in added and not added.startswith("#")
        is_title = added.startswith("# ") and not any(line.startswith(("# ", "### ")) for line in lines[:at])
        if not (is_prose or is_title or "zebra" in str(shown).lower() or status(log) in ("needs_reading", "invalid")):
            lost[at] = (lines[at - 1], added, gap)
    assert not lost, "\n".join(f"after line {at}: {what}" for at, what in sorted(lost.items()))


def context(text):
    return ENGLISH.replace("Finance asked for it.", text)


@pytest.mark.parametrize("text", cases(
    windows="\ufeff" + ENGLISH.replace("\n", "\r\n"),
    trailing_spaces=ENGLISH.replace("\n", "  \n"),
    blank_line_first="\n" + ENGLISH,
    no_blank_lines=ENGLISH.replace("\n\n", "\n"),
    blank_lines_between_items=re.sub(r"\n( *- )", r"\n\n\1", ENGLISH),
    wrapped_todo=ENGLISH.replace("rows to a", "rows\n  to a"),
    wrapped_under_the_text=ENGLISH.replace("rows to a", "rows\n      to a"),
    wrapped_without_indent=ENGLISH.replace("rows to a", "rows\nto a"),
    wrapped_decision=ENGLISH.replace("CSV, since", "CSV,\n  since"),
    wrapped_question=ENGLISH.replace("separator is", "separator\n  is"),
    wrapped_field=ENGLISH.replace("opens in", "opens\n    in"),
    wrapped_files=ENGLISH.replace(", `rows.py`", ",\n    `rows.py`"),
    files_as_a_list=ENGLISH.replace(" `export.py`, `rows.py`", "\n    - `export.py`\n    - `rows.py`"),
    check_in_a_fence=ENGLISH.replace(" `make export`", "\n    ```sh\n    make export\n    ```"),
    fields_without_bullets=ENGLISH.replace("  - ", "  "),
    numbered=re.sub(r"(?m)^- (?!branch)", "1. ", ENGLISH).replace("  - ", "   - "),
    numbered_with_two_spaces=re.sub(r"(?m)^- (?!branch)", "1. ", ENGLISH),
    four_spaces=ENGLISH.replace("  - ", "    - "),
    tabs=ENGLISH.replace("  - ", "\t- "),
    wide_markers=re.sub(r"(?m)^( *)- ", r"\1\1-   ", ENGLISH),
    no_break_spaces=ENGLISH.replace("] T", "]\u00a0T").replace(": `", ":\u00a0`"),
    bold_ids=re.sub(r"(?<!:) ([TDQ]\d) ", r" **\1** ", ENGLISH),
    ids_with_colons=re.sub(r"(?<!:) ([TDQ]\d) ", r" \1: ", ENGLISH),
    emoji_in_headings=re.sub(r"(?m)^(###+) ", r"\1 📝 ", ENGLISH),
    numbers_in_headings=re.sub(r"(?m)^### ", "### 1. ", ENGLISH),
    colons_after_headings=re.sub(r"(?m)^(###.*)", r"\1:", ENGLISH),
    bold_headings=re.sub(r"(?m)^(###+) (.*)", r"\1 **\2**", ENGLISH),
    closed_headings=re.sub(r"(?m)^(###+) (.*)", r"\1 \2 \1", ENGLISH),
    bilingual_heading=ENGLISH.replace("### Todos", "### 待辦 (Todos)"),
    rules_between_sections=ENGLISH.replace("\n### ", "\n---\n\n### "),
    comment=ENGLISH.replace("### Todos\n", "### Todos\n<!-- most urgent first -->\n"),
    note=ENGLISH.replace("button\n", "button\n  - note: blue\n"),
    bold_label_in_context=context("**Notice**\n\nFinance retypes it.\n\n**Options:**\n- CSV\n- XLSX"),
    known_label_in_context=context("**Why:** finance retypes it.\n\n**Risks:**\n- It is slow"),
    plain_label_in_context=context("Options considered:\n1. CSV\n2. XLSX"),
    labelled_list_in_context=context("- Decision: we took CSV\n- Question: why not XLSX?\n- Status: agreed"),
    table_in_context=context("| Option | Cost |\n|-|-|\n| CSV | low |"),
    code_in_context=context("```py\n# Todos\nrows = [ ]\n```\n\nSo `x = [ ]` is empty.\n\n> - [ ] quoted"),
    prose_in_state=ENGLISH.replace("/export`\n", "/export`\n\n**Done so far:**\n- The query\n\nTests pass.\n"),
))  # fmt: skip
def test_an_ordinary_way_of_typing_a_log_is_trusted_and_means_the_same(text):
    assert meaning(read(text)) == meaning(read(ENGLISH))


def written(project, *args, body=None):
    project.handoff("new", *args, *(["--from", "-"] if body else []), stdin=body or "")
    [path] = project.root.glob("docs/handoffs/*/log.md")
    path.write_text(re.sub("<!-- fill.*?-->", "`make`", path.read_text()).replace("blocks: `make`", "blocks: none"))
    path.write_text(path.read_text().replace("阻擋：`make`", "阻擋：無"))
    [topic] = project.plan()["topics"]
    assert topic["trusted"], project.handoff("check", code=None).text
    return topic


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_a_scaffold_is_trusted_once_filled_and_so_is_a_second_one(project, language):
    project.write("[ ] odd name.py", "")
    for count in 1, 2:
        topic = written(project, "export", "--language", language, "--session", "<discuss>next steps")
        assert (len(topic["todos"]), len(topic["decisions"])) == (count, 2 * count)


@pytest.mark.parametrize("name", ["todo", "open-questions", "update", "2026-03-02-export", "待辦", "[ ] x"])
def test_a_scaffold_is_trusted_whatever_its_topic_is_called(project, name):
    assert [todo["state"] for todo in written(project, name)["todos"]] == ["open"]


@pytest.mark.parametrize("title", ["Next steps for billing", "Phase 2: done", "Session 3", "Fix `a: b` #12 | **now**"])
def test_a_log_from_a_text_is_trusted_whatever_its_title(project, title):
    topic = written(project, "export", body=f"# {title}\n\n{WITHOUT_IDS.partition('Export')[2]}")
    assert [todo["text"] for todo in topic["todos"]] == ["Write the rows", "Add a button"]


@pytest.mark.parametrize("body", cases(english=ENGLISH, chinese=CHINESE, without_ids=WITHOUT_IDS))
def test_a_trusted_text_stays_trusted_as_a_first_and_as_a_second_entry(project, body):
    written(project, "export", body=body)
    written(project, "export", "--depends-on", "db", body=body.replace("rows", "columns").replace("寫出", "讀入"))


def test_the_example_in_the_skill_is_trusted_as_a_first_and_as_a_second_entry(project):
    skill = (Path(__file__).parents[2] / "skills/handoff/SKILL.md").read_text(encoding="utf-8")
    example = textwrap.dedent(re.search(r"(?s)<<'EOF'\n(.*?) *EOF\n", skill)[1])
    assert written(project, "invoices", body=example)["todos"][0]["avoid"] == ["billing/legacy/"]
    assert len(written(project, "invoices", body=example.replace("invoice query", "report"))["todos"]) == 2


def test_check_lists_each_part_with_its_remedy_and_following_them_earns_trust(project):
    project.log("export", f"## Context\n- [ ] Import\n{TODO}\nIt is urgent.\n## Thanks\nTo Dana.\n")

    problems = project.handoff("check", "--json", code=None).json["problems"]
    for line, word in (2, "move it"), (6, "Context"), (7, "Context"):
        assert any(problem["line"] == line and word in problem["hint"] for problem in problems), problems

    project.log("export", f"## Context\nIt is urgent. Thanks to Dana.\n{TODO}- [ ] Import\n")
    assert project.plan()["topics"][0]["trusted"]


def test_plan_shows_a_draft_and_says_that_it_is_one(project):
    project.log("export", DRAFT)
    found = project.plan()
    [topic] = found["topics"]
    assert (topic["trusted"], topic["status"], topic["todos"][0]["text"]) == (False, "needs_reading", "Export")
    said = project.takeover("plan").text
    assert all(words in said for words in ("draft", "Export", "log.md:4", "takeover read export", "--accept"))


def test_a_draft_is_built_only_once_a_person_accepts_it(project):
    project.configure()
    project.log("export", DRAFT)
    project.run(code=3)
    assert project.calls() == []

    project.takeover("read", "--accept", "export")

    assert project.read(LOG).startswith(DRAFT)
    assert project.run()["finished"]
    assert ([call["todos"] for call in project.calls("builder")], project.done()) == ([["T1"]], ["export"])


def test_a_draft_with_every_box_ticked_does_not_close(project):
    project.configure()
    project.log("export", DRAFT.replace("[ ]", "[x]"))
    assert (project.run(code=3)["finished"], project.done()) == (False, [])


@pytest.mark.parametrize("edit", cases(
    above=lambda text: text.replace("sample file.", "sample file. Add an import."),
    below=lambda text: text + "\nAdd an import.\n",
))  # fmt: skip
def test_an_accepted_draft_needs_reading_again_after_an_edit(project, edit):
    project.log("export", DRAFT)
    project.takeover("read", "--accept", "export")
    project.write(LOG, edit(project.read(LOG)))
    assert project.plan()["topics"][0]["status"] == "needs_reading"

    project.takeover("read", "--accept", "export")
    [topic] = project.plan()["topics"]
    assert (topic["status"], [todo["id"] for todo in topic["todos"]]) == ("ready", ["T1"])


def test_accepting_needs_a_topic_by_name_and_a_second_time_writes_nothing(project):
    project.log("export", DRAFT)
    project.takeover("read", "--accept", code=2)
    assert "export" in project.takeover("read", "--accept", "exprot", code=2).text
    assert project.read(LOG) == DRAFT

    project.takeover("read", "--accept", "export")
    once = project.read(LOG)
    project.takeover("read", "--accept", "export", code=None)
    assert project.read(LOG) == once


def test_accepting_a_draft_with_every_box_ticked_says_that_the_topic_is_finished(project):
    project.log("export", DRAFT.replace("[ ]", "[x]"))
    assert "(done)" in project.takeover("read", "--accept", "export").text


def test_the_second_of_two_boxes_with_one_id_is_not_lost_by_accepting(project):
    project.log("export", f"{TODO}- [ ] T1 Import\n")
    project.takeover("read", "--accept", "export", code=None)
    [topic] = project.plan()["topics"]
    assert topic["status"] == "needs_reading" or [todo["text"] for todo in topic["todos"]] == ["Export", "Import"]


@pytest.mark.parametrize("language", ["en", "zh-TW"])
@pytest.mark.parametrize(
    "value", ["two\nlines", "- [ ] a box\n\n## a heading", " padded ", "<!-- open", "[ ] x", "a | b"]
)
def test_whatever_values_our_own_entries_hold_the_log_stays_trusted(language, value):
    fields = [(name, value) for name in ("note", "quote", "proof", "accept", "files")]
    asked = [(name, value) for name in ("answer", "quote", "leaning")]
    entry = entries.render(
        "results",
        language,
        facts=[("learned", value), ("left_out", value)],
        todos=[Line("T1", "Export", "x", fields)],
        approved=[Line("D1", "Use CSV", fields=[("quote", value), ("overruled", value)])],
        questions=[Line("Q1", "Why?", fields=asked)],
    )

    assert reader.read("a", "a", f"### Todos\n- [ ] T1 Export\n\n{entry}").doubts == []
