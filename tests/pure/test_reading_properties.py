"""Seeded random texts: none crashes the reader, and what we append reads back as it was written."""

import random

import pytest

from handoff_takeover.logs import entries, lint, reader, source
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.folder import Folder
from handoff_takeover.planning import plan

WORDS = "``` ~~~ ` `` <!-- --> --- === | |-|-| > # ** ~~ [ ] ( ) \\ : ： ? &amp; <pre> <script> {{x}}"
WORDS += " T1 T2 D1 Q1 T999999 匯出 ✅ 📌 none 無 src/a.py ** ../ word `a.b=1` 2026-03-02"
PIECES = [
    *("\n", "\n", "\n\n"),
    *WORDS.split(),
    *(" ", "    ", "\t", "- ", "1. ", "\n- [ ] ", "\n- [x] ", "\n  - ", "\n### Todos\n", "\n## 未定案\n", "\n#### "),
    *("\n## Decisions\n", "files: ", "check: ", "answer: ", "blocks: ", "replaces: ", "dropped: ", "Depends on: "),
    *("\n<!-- handoff entry kind=results -->\n", "\n<!-- handoff end -->\n", "---\ntitle: ", "<!-- fill: x -->"),
]
LOG = "### Decisions\n- D1 Use CSV\n### Todos\n- [ ] T1 Export\n- [ ] T2 Import\n### Open questions\n- Q1 When?\n"


def noise(chance, most):
    return "".join(chance.choices(PIECES, k=chance.randint(1, most)))


@pytest.fixture
def append(tmp_path):
    """Append to a log with these bytes, and return it as it then reads."""
    folder = Folder(tmp_path, "handoffs", list, tmp_path / "lock")
    path = tmp_path / "handoffs/a/log.md"
    path.parent.mkdir(parents=True)

    def appended(old, entry):
        path.write_bytes(old)
        folder.append(reader.read("a", "handoffs/a/log.md", source.decode(old)), entry)
        new = path.read_bytes()
        assert new.startswith(old)
        assert new.count(b"\r\n") == (new.count(b"\n") if b"\r\n" in old else 0)
        return reader.read("a", "handoffs/a/log.md", source.decode(new))

    return appended


def test_any_text_can_be_read_checked_and_planned():
    for seed in range(2000):
        text = noise(random.Random(seed), 60)
        log = reader.read("a", "a/log.md", text)
        lint.check(log)
        status = plan.make({"a": log}, {}).topics["a"].status

        assert log.todos or status in ("needs_reading", "invalid", "draft"), text
        assert len({todo.id for todo in log.todos}) == len(log.todos), text
        assert all(1 <= item.line <= text.count("\n") + 1 for item in (*log.todos, *log.questions)), text


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_an_answer_and_a_reason_read_back_verbatim_and_change_nothing_else(append, language):
    for seed in range(300):
        words = noise(random.Random(seed), 8).strip() or "yes"
        todos, questions = [Line("T2", "Import", fields=[("dropped", words)])], [Line("Q1", fields=[("answer", words)])]

        log = append(LOG.encode(), entries.render("answered", language, todos=todos, questions=questions))

        assert [(todo.state, todo.why) for todo in log.todos] == [("open", ""), ("dropped", words)]
        assert [question.answer for question in log.questions] == [words]
        assert (len(log.decisions), log.depends_on, log.doubts, log.problems) == (1, [], [], []), words


def test_a_builders_notes_in_the_results_stay_notes(append):
    for seed in range(300):
        words = noise(random.Random(seed), 12)
        todos = [Line("T1", "Export", "x", [("note", words)])]

        log = append(LOG.encode(), entries.render("results", "en", facts=[("learned", words)], todos=todos))

        assert [(todo.state, todo.files, todo.checks) for todo in log.todos] == [("done", [], []), ("open", [], [])]
        assert (len(log.questions), log.depends_on, log.doubts, log.problems) == (1, [], [], []), words


def test_results_are_seen_and_old_bytes_kept_however_the_log_ended(append):
    entry = entries.render("results", "en", todos=[Line("T1", "Export", "x")])
    for seed in range(400):
        chance = random.Random(seed)
        text = f"{LOG}### Notes\n{noise(chance, 10)}"
        before = reader.read("a", "a/log.md", text)
        old = (chance.choice(["", "\ufeff"]) + text.replace("\n", chance.choice(["\n", "\r\n"]))).encode()

        log = append(old, entry)

        assert [todo.state for todo in log.todos] == ["done", *(todo.state for todo in before.todos[1:])], text
        assert log.digest == before.digest, text


def test_any_todo_that_we_can_read_can_be_marked_done(append):
    for seed in range(400):
        text = f"### Todos\n- [ ] Fix {noise(random.Random(seed), 6)}\n"
        before = reader.read("a", "a/log.md", text)
        todos = [Line(todo.id, todo.text, "x") for todo in before.todos]

        log = append(text.encode(), entries.render("results", "en", todos=todos))

        assert [(todo.id, todo.state) for todo in log.todos] == [(todo.id, "done") for todo in before.todos], text
        assert before.doubts or not log.doubts, text
