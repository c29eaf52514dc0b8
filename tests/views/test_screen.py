"""The screen on a terminal. test_report.py has it after a night's work, and test_chinese.py while it is live."""

import re

from rich.cells import cell_len
from rich.console import Console

from handoff_takeover.report import status
from handoff_takeover.views import screen
from support.terminal import on_a_terminal

ASKS = "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 要不要保留舊欄位？\n"


def test_fifty_chinese_topics_fit_a_small_terminal_and_keep_the_working_one(project, steps):
    for number in range(50):
        project.log(f"<主開發>{number} 後端登入與付款流程的整理", ASKS if number < 9 else None)
    steps.start("zebra")

    page = screen.render(status.gather(steps.ws), steps.ws.state, Console(width=80, height=24), live=True)
    lines = [line.plain for line in page.lines]

    assert len(lines) < 24 and max(map(cell_len, lines)) <= 80
    rows = [found[1] for line in lines if (found := re.match(r"([●▸○] .*?  )(building|needs you|ready)", line))]
    assert any("zebra" in row for row in rows) and len(rows) > 2
    assert len(set(map(cell_len, rows))) == 1


def test_no_color_asks_for_lines_in_place_of_the_live_screen(project, steps):
    project.configure(checks={})
    steps.approved("a")
    steps.release()

    printed = on_a_terminal(project, "takeover", "run", "--yes", NO_COLOR="1")

    assert project.done() == ["a"]
    assert re.search(r"\d\d:\d\d:\d\d a: landed as", printed) and "\x1b[" not in printed
