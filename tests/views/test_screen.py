"""The screen, the report and the help, as a person sees them."""

import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from handoff_takeover.report import status
from handoff_takeover.views import screen
from handoff_takeover.wiring import open_workspace
from support.terminal import on_a_terminal

ASKS = "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 要不要保留舊欄位？\n"
ASSUMES = """
    ### Decisions
    #### Pending
    - D1 Use tabs
    ### Todos
    - [ ] T1 Write it
      - files: `a.txt`
      - check: `test -f a.txt`
"""


def test_the_screen_leads_with_what_needs_the_person_and_ends_with_what_was_assumed(project):
    project.configure()
    project.log("a", ASSUMES)
    project.log("付款", ASKS)
    project.run(code=3)

    shown = project.takeover("status").out
    order = ["takeover answer 付款#Q1", "main  ● green", "◆ 付款", "✓ a ", "Assumed", "a#D1 Use tabs"]
    assert sorted(order, key=shown.index) == order


def test_fifty_chinese_topics_fit_a_small_terminal_and_keep_the_working_one(project):
    project.configure(None)
    for number in range(50):
        project.log(f"<主開發>{number} 後端登入與付款流程的整理", ASKS if number < 9 else None)
    project.log("zebra")
    project.next("zebra")

    ws = open_workspace(project.root)
    page = screen.render(status.gather(ws), ws.state, Console(width=80, height=24), live=True)
    lines = [line.plain for line in page.lines]

    assert len(lines) < 24 and max(map(cell_len, lines)) <= 80
    rows = [found[1] for line in lines if (found := re.match(r"([●◆○] .*?  )(building|blocked|ready)", line))]
    assert any("zebra" in row for row in rows) and len(rows) > 2
    assert len(set(map(cell_len, rows))) == 1


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_the_live_screen_unless_no_color_asks_for_lines(project, no_color):
    project.configure()
    project.log("a")

    printed = on_a_terminal(project, "takeover", "run", "--yes", NO_COLOR=no_color)

    assert project.done() == ["a"]
    assert bool(re.search(r"\d\d:\d\d:\d\d a: landed as", printed)) == bool(no_color)
    assert ("\x1b[" in printed) != bool(no_color)


def test_the_report_keeps_what_we_ran_apart_from_what_the_agent_says(project, tmp_path):
    project.configure("""
        def builder():
            write("a.txt")
            write("unasked.txt")
            return {"learned": "all 900 tests pass"}
        def reviewer():
            return {"verdict": "changes", "findings": ["name it better"]} if first("review") else APPROVE
    """)
    project.log("a", ASSUMES)
    project.log("b", ASKS, depends_on=["a"])
    project.run(code=3)

    text = project.takeover("report").out
    ran, said = text.partition("We ran, in the gate")[2].split("The agents say")
    assert "`test -f a.txt` passed" in ran and "900" not in ran and "900" in said
    merge = project.git("rev-list", "--merges", "main")
    for expected in (merge[:7], "name it better", "`unasked.txt`: added", "Use tabs", "takeover undo a", "b#Q1"):
        assert expected in text

    project.takeover("report", "--html", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count('class="edge"') == 1 and page.count('title="building') == 2
    assert not re.search(r"<script|<link|src=|https?://|url\(", page)


def test_help_groups_the_commands_and_the_shell_is_offered_topics(project):
    project.log("login")
    project.log("billing")
    asking = {"_TAKEOVER_COMPLETE": "complete_bash", "COMP_WORDS": "takeover run lo", "COMP_CWORD": "2"}

    assert project.takeover(env=asking).out.split() == ["login"]
    assert re.search("Start here.*run.*When something went wrong.*undo.*Examples", project.takeover("--help").text)
    assert re.fullmatch(r"handoff \d+\.\d+\.\d+\n", project.handoff("--version").out)


def test_many_assumptions_do_not_push_the_table_away(project):
    project.configure()
    pending = "".join(f"- D{number} Assume it\n" for number in range(1, 21))
    project.log("a", f"### Decisions\n#### Pending\n{pending}### Todos\n- [ ] T1 Write the file\n")
    project.run()

    shown = project.takeover("status").text

    assert (shown.count("Assume it"), "and 17 more in `takeover report`" in shown) == (3, True)
    assert "- a#D1 Assume it (and 19 more in `takeover show a`)" in project.takeover("report").out
    assert project.takeover("show", "a").out.count("Assume it") == 20
