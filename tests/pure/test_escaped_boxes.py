"""A box that a formatter has escaped is the same box."""

import re

import pytest

from handoff_takeover.logs import archive, entries, reader, results, source
from handoff_takeover.logs.entries import Line

RESULTS = entries.render(
    "results", "en", attributes={"id": "0" * 12}, todos=[Line("T2", "Import", "x", [("proof", "proven")])]
)
STRICT = f"""\
### Todos
- [X] T1 Export
- [ ] T2 Import
  - accept:
    - [ ] It is fast
- [ ] T3 Print
### Open questions
- [x] Q1 With headers?

{RESULTS}"""
DRAFT = """\
# Plan
## Next steps
1. [ ] Export
   * [x] Find the rows
   * [~] Sort the rows
2. [ ]* Import
### [x] Print
-[ ] Scan

[/] Fax
## Tasks
| done | task |
|------|------|
| [x]  | Mail |
| [ ]  | Post |
"""


def read(text):
    return reader.read("a", "a/log.md", source.decode(text.encode()))


@pytest.mark.parametrize("spelling", [r"\\[\1\\]", r"\\[\1]", r"[\1\\]"])
@pytest.mark.parametrize("text", [STRICT, DRAFT], ids=["strict", "draft"])
def test_a_log_reads_the_same_with_its_boxes_escaped_down_to_its_digest_and_fingerprints(text, spelling):
    escaped = re.sub(r"\[(.)\]", spelling, text).replace("]*", "]\\*").replace("~", "\\~")
    assert escaped != text
    assert read(escaped) == read(text)


def test_results_and_open_todos_are_found_in_the_bare_text_too():
    text = read(re.sub(r"\[(.)\]", r"\\[\1\\]", STRICT)).text
    assert results.every(text)[0].grades == {"T2": "proven"}
    assert not archive.may_have_open_todo(read("### Todos\n- \\[x\\] T1 Export\n").text)


def test_an_escaped_bullet_before_the_box_is_a_bullet():
    assert read("### Todos\n\\- \\[x\\] T1 Export\n") == read("### Todos\n- [x] T1 Export\n")


def test_a_status_may_be_an_escaped_box():
    assert read("### Todos\n- Export\n  - status: \\[x\\]\n").todos[0].state == "done"


@pytest.mark.parametrize("text", [
    "- [ ] T1 Show \\[x\\] beside a row\n",
    "- [ ] T1 Tick it\n  - check: `grep -E 'a|\\[x\\]' list.md`\n",
    "- [ ] T1 Tick it\n  - check:\n    ```\n    grep -f - list.md <<END\n    - \\[x\\] Export\n    END\n    ```\n",
    "| todo | check |\n|-|-|\n| Tick it | `grep -E 'a\\|\\[x\\]' list.md` |\n",
    "- \\[x\\](no link)\n",
    "\\[ x \\]\n",
])  # fmt: skip
def test_a_backslash_anywhere_else_stays(text):
    assert source.normalise(text) == text


def test_a_log_that_is_nested_too_deep_is_still_only_invalid():
    text = "".join(f"{'  ' * depth}- \\[ \\] Export\n" for depth in range(60))
    assert read(text).invalid


def test_a_todo_that_an_earlier_release_built_with_the_box_among_its_words_stays_done():
    entry = entries.render("results", "en", todos=[Line("T1", "\\[ \\] T1 Export", "x")])
    log = read(f"### Todos\n- \\[ \\] T1 Export\n\n{entry}")
    assert ([todo.state for todo in log.todos], log.doubts) == (["done"], [])
