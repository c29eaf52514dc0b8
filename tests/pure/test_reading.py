"""Logs as they are really written: what is read from them, and when the reader admits that it cannot tell."""

import unicodedata

import pytest

from handoff_takeover.logs import reader, source
from handoff_takeover.planning import plan

CLEAN = """\
---
title: Scope invoices
depends_on: [db]
---
## 2026-03-02 14:05
### Decisions
#### Approved
- D1 Rows carry their tenant
#### Pending
- D2 Index it. Suggestion (📌 grounded): the slow-query log shows the scan.
### Todos
- [ ] T1 Filter the café's queries
  - files: `src/a.py`, `tests/*.py`
  - avoid: `legacy/`
  - accept: a stranger gets 404
  - check: `pytest -q`
- [x] T2 Add the column
### State
- branch: `feat/tenant` at `b7aa524`
### Open questions
- Q1 Keep the old column?
  - leaning: keep it
  - decider: user
  - blocks: T1
"""
TODO = "## Todos\n- [ ] Export\n"


def read(text):
    return reader.read("a", "a/log.md", source.decode(text.encode()))


def status(log):
    return plan.make({"a": log}, {}).topics["a"].status


def open_todos(log):
    return [todo.text for todo in log.todos if todo.state == "open"]


def cases(**named):
    return [pytest.param(value, id=name) for name, value in named.items()]


@pytest.mark.parametrize("text", cases(
    clean=CLEAN,
    bom="\ufeff" + CLEAN,
    crlf=CLEAN.replace("\n", "\r\n"),
    no_final_newline=CLEAN.rstrip(),
    full_width_colons=CLEAN.replace(": `", "：`").replace("accept: ", "accept：").replace("blocks: ", "blocks："),
    stars=CLEAN.replace("- ", "* "),
    pluses=CLEAN.replace("- ", "+ "),
    other_case=CLEAN.replace("[x]", "[X]").replace("Todos", "TODOS").replace("files", "Files").replace("T1", "t1"),
    decomposed=unicodedata.normalize("NFD", CLEAN),
    backslashes=CLEAN.replace("src/a.py", "src\\a.py"),
    dot_slash=CLEAN.replace("src/a.py", "./src/a.py"),
    line_number=CLEAN.replace("src/a.py", "src/a.py:12"),
    tabs=CLEAN.replace("  - ", "\t- "),
    bold_fields=CLEAN.replace("files:", "**files:**").replace("check:", "**check**:"),
))  # fmt: skip
def test_every_spelling_of_a_log_gives_the_same_items_and_lines(text):
    log = read(text)

    assert (log.title, log.depends_on, log.branch, log.commit) == ("Scope invoices", ["db"], "feat/tenant", "b7aa524")
    assert [(t.id, t.text, t.state, t.line) for t in log.todos] == [
        ("T1", "Filter the café's queries", "open", 12),
        ("T2", "Add the column", "done", 17),
    ]
    todo = log.todos[0]
    assert (todo.files, todo.avoid, todo.checks) == (["src/a.py", "tests/*.py"], ["legacy/"], ["pytest -q"])
    assert todo.accept == "a stranger gets 404"
    assert [(d.id, d.approved, d.grade, d.line) for d in log.decisions] == [
        ("D1", True, "", 8),
        ("D2", False, "📌", 10),
    ]
    assert [(q.id, q.leaning, q.decider, q.blocks, q.line) for q in log.questions] == [
        ("Q1", "keep it", "user", ["T1"], 21)
    ]
    assert (log.doubts, log.problems) == ([], [])


@pytest.mark.parametrize(("line", "title", "depends_on"), [
    ("title: fix: login", "fix: login", []),
    ("title: 2026-03-02", "2026-03-02", []),
    ("title: no", "no", []),
    ("title: [WIP] issue #12", "[WIP] issue #12", []),
    ("depends_on: 010", "a", ["010"]),
    ("depends_on: b, c", "a", ["b", "c"]),
    ("depends_on:\n  - b\n  - 1.10", "a", ["b", "1.10"]),
    ("content: anything", "a", []),
])  # fmt: skip
def test_frontmatter_is_read_as_typed(line, title, depends_on):
    log = read(f"---\n{line}\n---\n{TODO}")
    assert (log.title, log.depends_on, open_todos(log)) == (title, depends_on, ["Export"])


@pytest.mark.parametrize("text", cases(
    boxes="## Todos\n- [x] Login\n- [ ] Export\n- [ ] Import\n",
    boxes_alone="# Shop\n- [ ] Export\n- [ ] Import\n",
    between_rules="---\nDate: today\n## Todos\n- [ ] Export\n- [ ] Import\n\n---\n",
    numbers="## What was done\n- Login\n## Next steps\n1. Export\n2. Import\n## How to resume\n1. Run the server\n",
    struck="## Remaining work\n- ~~Login~~\n- Export\n- Import\n",
    sub_headings="## Next steps\n### 1. Export\nAs CSV.\n### 2. Import\n- it must stream\n",
    groups="## Todo\n### High priority\n- Export\n### Low priority\n- Import\n",
    table="## Tasks\n| # | Task | Status |\n|-|-|-|\n| 1 | Login | Done |\n| 2 | Export | WIP |\n| 3 | Import | |\n",
    underlined="Next steps\n----------\n* Export\n* Import\n",
    bold_label="**Next steps:**\n- Export\n- Import\n",
    chat="hey, login is mostly there\n\ntodo:\n- Export\n- Import\n\nthx\n",
    traditional="## 已完成\n- Login\n## 接下來要做\n1. Export\n2. Import\n",
    simplified="## 一、已完成\n- Login\n## 二、待办事项\n1、Export\n2、Import\n",
    portuguese="## O que foi feito\n- Login\n## Próximos passos\n1. Export\n2. Import\n",
    japanese="## やったこと\n・Login\n## 残タスク\n・Export\n・Import\n",
))  # fmt: skip
def test_the_draft_of_a_clear_list_of_work_is_right(text):
    assert open_todos(read(text)) == ["Export", "Import"]


@pytest.mark.parametrize("words", [
    "Decisions,Approved,Pending,Todos,files,avoid,check,Open questions,leaning,blocks",
    "決策,已核定,待確認,待辦,檔案,不要動,檢查,未定案,傾向,阻擋",
    "决策,已确认,待确认,待办,文件,不要动,检查,开放问题,倾向,阻挡",
    "Decisões,Aprovadas,Pendente,Pendências,arquivos,evitar,verificação,Dúvidas,tendência,bloqueia",
    "決定事項,承認済み,保留,残タスク,ファイル,変更禁止,チェック,確認事項,傾向,ブロック",
])  # fmt: skip
def test_sections_and_fields_are_known_in_five_languages(words):
    form = (
        "## {}\n### {}\n- Yes\n### {}\n- Maybe\n## {}\n- [ ] Export\n  - {}: `a.py`\n  - {}: `b.py`\n  - {}: `make`\n"
    )
    log = read((form + "- [ ] Import\n## {}\n- CSV?\n  - {}: yes\n  - {}: T2\n").format(*words.split(",")))

    assert [(d.text, d.approved) for d in log.decisions] == [("Yes", True), ("Maybe", False)]
    assert [(t.files, t.avoid, t.checks) for t in log.todos] == [(["a.py"], ["b.py"], ["make"]), ([], [], [])]
    assert [(q.leaning, q.blocks) for q in log.questions] == [("yes", ["T2"])]
    assert status(log) == "ready"


@pytest.mark.parametrize("text", cases(
    fence="```md\n## Todos\n- [ ] Example\n```\n",
    quote="> ## Todos\n> - [ ] Example\n",
    comment="<!--\n## Todos\n- [ ] Example\n-->\n",
    hint="- [ ] T2 <!-- fill: what to build -->\n",
    acceptance="## Acceptance criteria\n- [ ] It is fast\n",
    onboarding="## Onboarding\n- [ ] Get a laptop\n",
    finished_work="## Completed\n- Login\n",
    none="## Open questions\nNone.\n",
    none_traditional="## 未定案\n無\n",
    none_simplified="## 开放问题\n- 无\n",
    conflict_in_a_fence="```\n" + "<" * 7 + " HEAD\n```\n",
))  # fmt: skip
def test_what_only_looks_like_work_is_neither_todo_nor_question(text):
    log = read(f"{TODO}\n{text}")
    assert (open_todos(log), log.questions) == (["Export"], [])


@pytest.mark.parametrize(("words", "files"), [
    ("Fix `src/a.py` and `total()`", ["src/a.py"]),
    ("Fix [the view](app/views.py#L3), see https://example.com/b.html", ["app/views.py"]),
    ("Fix src/a.py:12 and/or the Node.js build", ["src/a.py"]),
    ("修正src/a.py的錯誤", ["src/a.py"]),
    ("Fix it\n  - files: `app/[id]/page.tsx`, `my notes.md`", ["app/[id]/page.tsx", "my notes.md"]),
    ("Fix `a.py`, but do not touch `b.py`", ["a.py"]),
])  # fmt: skip
def test_files_come_from_fields_backticks_links_and_bare_paths(words, files):
    assert read(f"## Todos\n- [ ] {words}\n").todos[0].files == files


def test_a_base_name_is_resolved_where_it_can_mean_only_one_file(project):
    for path in ("src/cart.py", "a/util.py", "b/util.py"):
        project.write(path, "")
    project.commit()
    project.log("a", "## Todos\n- [ ] Fix `cart.py` and `util.py`\n")
    assert project.plan()["topics"][0]["files"] == ["src/cart.py", "util.py"]


@pytest.mark.parametrize("field", ["accept: `rm -rf build`", "check: `total()` returns 3", "verify: `make`"])
def test_only_a_command_under_check_is_a_check(field):
    todo = read(f"## Todos\n- [ ] Run `make clean`\n  - {field}\n").todos[0]
    assert (todo.checks, todo.accept) == ([], field.partition(": ")[2])


@pytest.mark.parametrize(("words", "grade"), [
    ("🏆", "🏆"), ("🔎", "🔎"), ("💭", "💭"),
    ("非常確信建議", "🏆"), ("查證後建議", "🔎"), ("有依據建議", "📌"), ("一般建議", "💭"),
])  # fmt: skip
def test_a_grade_is_read_from_its_sign_or_its_name(words, grade):
    assert read(f"## Decisions\n### Pending\n- Index it ({words}): it scans\n{TODO}").decisions[0].grade == grade


def test_a_later_entry_updates_items_by_their_ids():
    log = read(
        "## 2026-03-01\n### Decisions\n- D1 Use CSV\n### Todos\n- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C\n- [ ] T4 D\n"
        "### Open questions\n- Q1 When?\n"
        "## 2026-03-02\n\nDepends on: `db`\n\n### Decisions\n- D1\n  - withdrawn: slow\n"
        "### Todos\n- [x] T1 A\n- T2\n  - dropped: no need\n- [ ] E\n  - replaces: T3\n- T4\n  - files: `d.py`\n"
        "### Open questions\n- Q1\n  - answer: now\n"
    )
    assert [f"{t.id} {t.state}" for t in log.todos] == ["T1 done", "T2 dropped", "T3 dropped", "T4 open", "T5 open"]
    assert (log.todos[3].files, log.decisions[0].withdrawn, log.questions[0].answer) == (["d.py"], True, "now")
    assert (log.depends_on, log.doubts) == (["db"], [])


@pytest.mark.parametrize("text", cases(
    empty="",
    no_list="# Export\nSomeone should add an export.\n",
    prose_for_todos="## Next steps\nAdd an export, then an import.\n",
    unknown_language="## Hecho\n- Login\n## Pendiente\n- Registro\n",
    later_prose=f"## 2026-03-01\n#{TODO}## 2026-03-02\nWe talked again and the export can wait.\n",
    later_prose_in_chinese=f"{TODO}\n## 追加\n匯出不用做了，改成匯入。\n",
    one_id_with_two_texts="## 2026-03-01\n### Todos\n- [ ] T1 Export\n## 2026-03-02\n### Todos\n- [ ] T1 Import\n",
    unclosed_fence=f"{TODO}```\n- [ ] Import\n",
    alternatives="## Next steps\nPick one of these, not both:\n1. Move to Redis\n2. Remove the cache\n",
    options="## Next steps\n### Option A: move to Redis\nChange it.\n### Option B: remove the cache\nDelete it.\n",
    conditional="## Next steps\nIf the migration fails in staging:\n1. Roll back\n2. Restore the backup\n",
    fields_without_a_todo="## Todos\nFirst the export\n  - files: `a.py`\n  - check: `make`\n",
    on_hold=f"# Export\n> **ON HOLD**: do not start this until legal signs off.\n\n{TODO}",
))  # fmt: skip
def test_a_log_that_cannot_be_read_with_confidence_says_why_and_where(text):
    made = plan.make({"a": read(text)}, {})
    assert (made.topics["a"].status, made.topics["a"].workable) == ("needs_reading", [])
    assert made.problems[0].line >= 1
    assert "takeover read a" in str(made.problems[0].hint)


@pytest.mark.parametrize("text", cases(
    cancelled_row="## Tasks\n| Task | Status |\n|-|-|\n| Export | Todo |\n| XLSX | Cancelled |\n",
    wont_do_row="## Tasks\n| Task | Status |\n|-|-|\n| Export | Todo |\n| XLSX | Won't do |\n",
    crossed_out="## Tasks\n- Export\n- ❌ XLSX, decided against it\n",
    cancelled_aside=f"{TODO}- [ ] XLSX (cancelled, legal said no)\n",
    wont_do_group=f"{TODO}### Won't do\n- [ ] XLSX\n",
    unapproved_group=f"{TODO}### Ideas (not approved)\n- [ ] XLSX\n",
    finished_list_first="## Next steps\nWe already did these:\n- Login\n\nWhat remains:\n- Export\n",
    rejected_list_last="## Todo\n- Export\n\nThings we decided not to do for now, so leave them:\n\n- XLSX\n",
    done_after_a_hyphen="## Next steps\n1. Login - DONE\n2. Export\n",
    done_in_front="## Next steps\n1. DONE Login\n2. Export\n",
    done_below="## Next steps\n1. Login\n   - Done in abc1234.\n2. Export\n",
    japanese_tags="## TODO\n- 【完了】Login\n- 【対応不要】SMS\n- Export\n",
    numbered_sessions="## Session 1\n### Todos\n- [ ] Login\n- [ ] Export\n"
    "## Session 2\n### Todos\n- [x] Login\n- [ ] Export\n",
    done_in_a_later_entry="## 2026-03-01\n### Todos\n- [ ] Add the login page\n"
    "## 2026-03-02\n### Done\n- Login page\n### Todos\n- [ ] Export\n",
    yes_in_a_done_column="## Tasks\n| Task | Done? |\n|-|-|\n| Login | yes |\n| Export | no |\n",
    progress_column="## 待辦\n| 項目 | 進度 |\n|-|-|\n| Login | 100% |\n| Export | 0% |\n",
    finished_in_prose_below="## Todo\n- Login\n- Export\n\nThe first is in PR #12 already.\n",
    portuguese_aside="## Pendências\n- Login (já feito)\n- Export\n",
    heading_about_a_feature="## How the todo list works\n- It is kept in a cookie\n## Plan for tomorrow\n- Export\n",
))  # fmt: skip
def test_finished_or_rejected_work_is_never_handed_to_a_builder(text):
    log = read(text)
    assert status(log) == "needs_reading" or open_todos(log) == ["Export"]


@pytest.mark.parametrize("words", [
    "Hide cancelled orders", "Show orders that are on hold", "Rename the Done column", "取消訂單時退款", "暫停訂閱功能",
])  # fmt: skip
def test_a_todo_about_cancelling_or_finishing_something_is_still_a_todo(words):
    log = read(f"## Context\nOption A was a flag, and we chose it.\n## Todos\n- [ ] {words}\n")
    assert (status(log), open_todos(log)) == ("ready", [words])


@pytest.mark.parametrize("text", cases(
    in_prose="\nStill need to add the export before this can ship.\n",
    under_an_unknown_heading="## Still broken\n- Fix the export\n",
    in_a_checklist="## Implementation checklist\n- [ ] Add the export\n",
    in_known_issues="## Known issues\n- The export crashes, and must be fixed before release\n",
    in_notes="## Notes\nThe export is not implemented yet.\n",
    in_chinese_notes="## 備註\n匯出明天再做。\n",
    behind_a_tick="- ✅ Wrote the export, but it still needs tests\n",
))  # fmt: skip
def test_a_log_with_work_left_is_never_finished(text):
    assert status(read(f"## Todos\n- [x] Login\n{text}")) in ("needs_reading", "ready")


@pytest.mark.parametrize("text", cases(
    english="## Still to decide\n- CSV or XLSX?\n",
    chinese="## 還沒決定的事\n- 要不要支援 XLSX？\n",
    blocker="## Blockers\n- Waiting for Dana to confirm the format. Do not start until then.\n",
))  # fmt: skip
def test_work_does_not_start_over_an_undecided_point(text):
    assert status(read(TODO + text)) in ("needs_reading", "blocked")


def test_a_rejected_option_is_no_approved_decision():
    log = read(f"## Decisions\n- Use Postgres\n### Rejected\n- Use Mongo\n{TODO}")
    assert log.doubts or [d.text for d in log.decisions if d.approved and not d.withdrawn] == ["Use Postgres"]


def test_an_unusable_log_names_its_cause_and_stops_no_other(project):
    causes = {
        "big5": ("## 待辦\n- [ ] 匯出\n".encode("big5"), "UTF-8"),
        "utf16": (TODO.encode("utf-16"), "UTF-8"),
        "huge": (TODO + "x" * 6_000_000, "5 MB"),
        "aliases": (f"---\na: &a [x, x]\nb: [*a, *a]\n---\n{TODO}", "alias"),
        "deep": (TODO + "".join(f"{'  ' * depth}- x\n" for depth in range(60)), "50"),
        "yaml": (f"---\ndepends_on: [a\n---\n{TODO}", "YAML"),
        "future": (f"---\nformat: 2\n---\n{TODO}", "format 2"),
        "conflict": (f"{TODO}{'<' * 7} HEAD\n- [ ] A\n{'=' * 7}\n- [ ] B\n{'>' * 7} other\n", "conflict"),
        "link": ("", "symlink"),
    }
    for name, (data, _) in causes.items():
        project.write(f"docs/handoffs/{name}/log.md", data)
    (project.shared / "outside.md").write_text(TODO)
    (project.root / "docs/handoffs/link/log.md").unlink()
    (project.root / "docs/handoffs/link/log.md").symlink_to(project.shared / "outside.md")
    project.log(unicodedata.normalize("NFD", "café"))
    project.log("fine", depends_on=["café"])

    found = project.plan()

    assert found["waves"] == [["café"], ["fine"]]
    assert {topic["name"] for topic in found["topics"] if topic["status"] == "invalid"} == set(causes)
    problems = {problem["topic"]: problem for problem in found["problems"]}
    for name, (_, cause) in causes.items():
        assert cause in problems[name]["message"]
        assert (problems[name]["level"], problems[name]["path"]) == ("error", f"docs/handoffs/{name}/log.md")
    assert problems["conflict"]["line"] == 3


@pytest.mark.parametrize("second", ["第二階段", "Phase 2: Input Validation"])
def test_boxes_under_numbered_phases_are_a_draft(second):
    log = read(f"## Phase 1: Writer\n- [ ] Export\n## {second}\n- [ ] Import\n")
    assert (open_todos(log), status(log)) == (["Export", "Import"], "needs_reading")


@pytest.mark.parametrize(
    ("value", "expected"),
    [("docs, src", ["docs", "src"]), ("app/main.py, docs", ["app/main.py", "docs"]), ("`a.py`, maybe", ["a.py"])],
)
def test_each_bare_name_in_a_list_of_files_counts_unless_the_others_are_in_backticks(value, expected):
    (todo,) = read(f"### Todos\n- [ ] T1 Do it\n  - avoid: {value}\n").todos
    assert todo.avoid == expected


def only_todo(fields):
    log = read(f"### Todos\n- [ ] T1 Do it\n{fields}")
    assert not log.doubts
    (todo,) = log.todos
    return todo


def test_a_link_in_a_field_names_its_file_and_a_link_to_the_web_none():
    todo = only_todo("  - avoid: [guide](docs/guide.md#setup), [spec](https://example.com/spec.md)\n")
    assert todo.avoid == ["docs/guide.md"]


@pytest.mark.parametrize("between", ["", "  - check:\n"])
def test_every_code_block_under_check_is_a_check(between):
    todo = only_todo(f"  - check:\n    ```\n    make lint\n    ```\n{between}    ```\n    make test\n    ```\n")
    assert todo.checks == ["make lint", "make test"]


@pytest.mark.parametrize(
    "body",
    [
        "    - a stranger\n      - gets 404\n",
        "    > a stranger gets 404\n",
        "\n    | who | gets |\n    |---|---|\n    | a stranger | 404 |\n",
    ],
)
def test_all_that_stands_under_accept_is_asked_for(body):
    todo = only_todo(f"  - accept:\n{body}")
    edited = only_todo(f"  - accept:\n{body.replace('404', '403')}")
    assert todo.accept.count("a stranger") == 1 and "404" in todo.accept
    assert edited.fingerprint != todo.fingerprint
