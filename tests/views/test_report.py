"""The morning's report is a minute's read, however much the agents wrote."""

import html
import re

from msgspec.structs import replace
from rich.cells import cell_len

from handoff_takeover.report import detail
from handoff_takeover.report.lane_status import ProofStatus
from handoff_takeover.report.report import gather
from handoff_takeover.views import report as view
from handoff_takeover.wiring import open_workspace
from support.project import start
from support.terminal import on_a_terminal

WORDY = """
    PARAGRAPHS = (
        "## Summary\\n\\nI **rewrote the handler** so that it reads `settings.timeout` once, and *not* on each call. "
        "The old code in `src/**/*.py` retried without a limit, which hid the failures that the log describes.\\n\\n"
        "- **Why:** callers could not tell a slow answer from none at all.\\n"
        "- **How:** see [the notes](docs/notes.md), and the new tests beside the handler.\\n\\n"
        "**Nothing else was changed,\\nand all of the tests pass.** THE-LAST-WORDS"
    )

    def builder():
        if topic == "payments":
            return  # it changes nothing, and so runs out of attempts
        write("a.txt")
        write("unasked.txt")
        said = dict.fromkeys(("learned", "needs", "risk", "untouched"), "all 900 tests pass. " + PARAGRAPHS)
        noticed = ["**A bug:** `cart.py` rounds twice. " + PARAGRAPHS]
        return {"todos": [{"id": "T1", "note": PARAGRAPHS}], "noticed": noticed, **said}

    def reviewer():
        return {"verdict": "changes" if attempt == 1 else "approve", "findings": ["Name it better. " + PARAGRAPHS]}
"""
QUESTION = "Do we keep the **old column** until the mobile app has moved, or drop it now and force an update?"
DEPLOY = "Rotate the **production** key in the provider's console, and tell the support team when that is done"
COMMANDS = ["takeover answer 付款#Q1", "takeover retry payments", "takeover done keys#T1"]


def a_night(project):
    """`a` lands in its second round, `payments` fails, and the other two wait for the person."""
    pending = "".join(f"- D{number} Assume **it**\n" for number in range(1, 21))
    todo = "- [ ] T1 Give **the handler** a timeout\n  - files: `a.txt`\n  - check: `test -f a.txt`\n"
    project.log("a", f"### Decisions\n#### Pending\n{pending}### Todos\n{todo}")
    project.log("付款", f"### Todos\n- [ ] T1 Migrate\n### Open questions\n- Q1 {QUESTION}\n", depends_on=["a"])
    project.log("keys", f"### Todos\n- [ ] T1 {DEPLOY}\n  - owner: person\n")
    start(project, "payments", agent=WORDY, run={"attempts": 2})
    project.run(code=1)


def with_twenty_topics(ws):
    """The night's report, as if sixteen more topics had landed with the same words, and with less proof."""
    report = gather(ws)
    (landed,) = [lane for lane in report.lanes if lane.topic == "a"]
    landed.outside_the_plan = []
    reviewed = ProofStatus({"T1": "reviewed"}, "unchanged", [])
    report.lanes += [replace(landed, topic=f"topic-{number}", proof=reviewed, assumed=[]) for number in range(16)]
    return report


def last_screen(lines, columns, rows):
    """What a terminal still shows when these lines have ended, above the next prompt."""
    assert max(map(cell_len, lines)) <= columns
    return " ".join(" ".join(lines[1 - rows :]).split())


def outside_code(text):
    return re.sub(r"`[^`\n]*`|<code>.*?</code>", "", text)


def the_screen_leads_with_what_needs_the_person_and_ends_with_three_assumptions(project):
    shown = project.takeover("status").out

    order = ["takeover answer 付款#Q1", "main  ● green", "▸ 付款", "✓ a ", "Assumed", "a#D1 Assume it"]
    assert sorted(order, key=shown.index) == order
    assert (shown.count("Assume it"), "and 17 more in `takeover report`" in shown) == (3, True)


def the_report_keeps_what_we_ran_apart_from_what_the_agent_says(project):
    text = project.takeover("report").out

    ran, said = text.partition("We ran, in the gate")[2].partition("## Not landed")[0].split("The agents say")
    assert "`test -f a.txt` passed" in ran and "900 tests" not in ran and "900 tests" in said
    merge = project.git("rev-list", "--merges", "main")
    for expected in (merge[:7], "Name it better", "`unasked.txt`: added", "takeover undo a"):
        assert expected in text
    assert "- a#D1 Assume it (and 19 more in `takeover show a`)" in text
    assert "→ `takeover retry payments`" in text


def the_page_has_its_pictures_and_fetches_nothing(project):
    project.takeover("report", "--html", project.shared / "page.html")

    page = (project.shared / "page.html").read_text()
    assert page.count('class="edge"') == 1 and page.count('title="building') == 4
    assert page.count('<span class="added">+done') == 2
    assert not re.search(r"<script|<link|src=|https?://|url\(", page)


def show_has_the_whole_of_it(project):
    whole = project.takeover("show", "a").text

    assert "THE-LAST-WORDS" in whole and "`src/**/*.py`" in whole and "*" not in outside_code(whole)
    assert whole.count("Assume it") == 20


def twenty_topics_fit_a_minute_and_what_needs_the_person_comes_first(report):
    text = view.markdown(report)

    assert re.findall("^## (.*)", text, re.M) == [
        "Needs you",
        "Look at these",
        "Landed",
        "Not landed",
        "Assumed",
        "Noticed by agents",
    ]
    assert all(command in text.partition("## Landed")[0] for command in COMMANDS)
    topics = re.findall(r"^### (topic-\d+|a):.*\n((?:- .*\n)*)", text, re.M)
    assert len(topics) == 17 and topics[-1][0] == "a"  # the best proven comes last
    assert max(lines.count("\n") - lines.count("No test needs") for _, lines in topics) <= 4
    assert max(len(lines) for _, lines in topics) < 500
    assert "*" not in outside_code(text) and " ## " not in text and "THE-LAST-WORDS" not in text


def a_terminal_ends_with_what_needs_the_person(report, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")  # only on a terminal is a long path wrapped
    for columns, rows in (80, 24), (120, 40):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setenv("LINES", str(rows))
        shown = last_screen([line.plain for line in view.for_the_terminal(report).lines], columns, rows)
        assert all(command in shown for command in COMMANDS) and "force an update?" in shown, (columns, rows)


def the_page_begins_with_what_needs_the_person_and_folds_the_rest(report, ws):
    patches = {number: detail.diff(ws, lane) for number, lane in ws.state.lanes.items()}

    page = view.html(report, patches, "en").partition("<body>")[2]

    first = html.unescape(page.partition("</section>")[0])
    assert all(command in first for command in COMMANDS)
    assert "<details open" not in page and "*" not in outside_code(page)
    assert page.count('<span class="added">+done') == 17 * 2


def test_the_morning_after_a_wordy_night(project, monkeypatch):
    a_night(project)

    the_screen_leads_with_what_needs_the_person_and_ends_with_three_assumptions(project)
    the_report_keeps_what_we_ran_apart_from_what_the_agent_says(project)
    the_page_has_its_pictures_and_fetches_nothing(project)
    show_has_the_whole_of_it(project)

    ws = open_workspace(project.root)
    report = with_twenty_topics(ws)
    twenty_topics_fit_a_minute_and_what_needs_the_person_comes_first(report)
    a_terminal_ends_with_what_needs_the_person(report, monkeypatch)
    the_page_begins_with_what_needs_the_person_and_folds_the_rest(report, ws)


def test_many_long_questions_all_keep_their_commands_on_the_last_screen(project):
    for number in range(9):
        project.log(f"q{number}", f"### Todos\n- [ ] T1 Migrate\n### Open questions\n- Q1 {number} {QUESTION * 4}\n")

    printed = on_a_terminal(project, "takeover", "report", COLUMNS="80", LINES="24")

    shown = last_screen(re.sub(r"\x1b\[[\d;]*m", "", printed).splitlines(), 80, 24)
    assert "Needs you" in shown and all(f"takeover answer q{number}#Q1" in shown for number in range(9))


def test_a_job_that_waits_for_the_person_is_given_with_the_whole_path_of_its_brief(steps):
    steps.start("a")
    [job] = steps.status()["jobs"]

    assert job["brief"] in view.markdown(gather(steps.ws)).replace("\\", "")
