"""The morning's report is a minute's read, however much the agents wrote."""

import html
import re

from rich.cells import cell_len

from support.observing import start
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
        write(f"{topic}.txt")
        if topic == "payments":
            write("broken")
        said = dict.fromkeys(("learned", "needs", "risk", "untouched"), PARAGRAPHS)
        noticed = ["**A bug:** `cart.py` rounds twice. " + PARAGRAPHS] * (topic == "topic-01")
        return {"todos": [{"id": "T1", "note": PARAGRAPHS}], "noticed": noticed, **said}

    def reviewer():
        verdict = "changes" if topic == "topic-02" and attempt == 1 else "approve"
        return {"verdict": verdict, "findings": [PARAGRAPHS]}
"""
QUESTION = "Do we keep the **old column** until the mobile app has moved, or drop it now and force an update?"
DEPLOY = "Rotate the **production** key in the provider's console, and tell the support team when that is done"


def a_night(project, plain_topics):
    for number in range(1, plain_topics + 1):
        todo = f"- [ ] T1 Give **handler {number}** a timeout\n  - files: `topic-{number:02}.txt`\n"
        assumed = "### Decisions\n#### Pending\n- D1 Wait **five** seconds\n" * (number == 1)
        project.log(
            f"topic-{number:02}", f"{assumed}### Todos\n{todo}" + "  - check: `test -f topic-01.txt`\n" * (number == 1)
        )
    project.log("schema", f"### Todos\n- [ ] T1 Migrate\n### Open questions\n- Q1 {QUESTION}\n")
    project.log("keys", f"### Todos\n- [ ] T1 {DEPLOY}\n  - owner: person\n")
    start(project, "payments", agent=WORDY, checks={"test": "test ! -e broken"}, run={"attempts": 2})
    project.run(code=1)


def screen(project, columns, rows):
    """What a terminal still shows when the report has ended, above the next prompt."""
    printed = on_a_terminal(project, "takeover", "report", COLUMNS=str(columns), LINES=str(rows))
    lines = re.sub(r"\x1b\[[\d;]*m", "", printed).splitlines()
    assert max(map(cell_len, lines)) <= columns
    return " ".join(" ".join(lines[1 - rows :]).split())


def outside_code(text):
    return re.sub(r"`[^`\n]*`|<code>.*?</code>", "", text)


def test_twenty_wordy_topics_fit_a_minute_and_what_needs_the_person_comes_first(project):
    a_night(project, 17)
    commands = ["takeover answer schema#Q1", "takeover retry payments", "takeover done keys#T1"]

    text = project.takeover("report").out
    assert re.findall("^## (.*)", text, re.M) == ["Needs you", "Landed", "Not landed", "Assumed", "Noticed by agents"]
    assert all(command in text.partition("## Landed")[0] for command in commands)
    topics = re.findall(r"^### (topic-\d+).*\n((?:- .*\n)*)", text, re.M)
    assert len(topics) == 17 and topics[-1][0] == "topic-01"  # the best proven comes last
    assert max(lines.count("\n") for _, lines in topics) <= 4 and max(len(lines) for _, lines in topics) < 500
    assert "*" not in outside_code(text) and " ## " not in text and "THE-LAST-WORDS" not in text

    for size in (80, 24), (120, 40):
        shown = screen(project, *size)
        assert all(command in shown for command in commands) and "force an update?" in shown

    whole = project.takeover("show", "topic-02").text
    assert "THE-LAST-WORDS" in whole and "`src/**/*.py`" in whole and "*" not in outside_code(whole)

    project.takeover("report", "--html", project.shared / "page.html")
    page = (project.shared / "page.html").read_text().partition("<body>")[2]
    first = html.unescape(page.partition("</section>")[0])
    assert all(command in first for command in commands)
    assert "<details open" not in page and "*" not in outside_code(page)
    assert page.count('<span class="added">+done') == 17 + 2


def test_many_long_questions_all_keep_their_commands_on_the_last_screen(project):
    for number in range(9):
        project.log(f"q{number}", f"### Todos\n- [ ] T1 Migrate\n### Open questions\n- Q1 {number} {QUESTION * 4}\n")

    shown = screen(project, 80, 24)

    assert "Needs you" in shown and all(f"takeover answer q{number}#Q1" in shown for number in range(9))


def test_a_job_that_waits_for_the_person_is_given_with_the_whole_path_of_its_brief(project):
    start(project, "a", agent=None)
    [job] = project.next()["jobs"]

    assert job["brief"] in project.takeover("report").out.replace("\\", "")
