"""`handoff why` leads from code to its handoff, with nothing but git and the logs."""

import json
from pathlib import Path

import pytest

from handoff_takeover import wiring
from handoff_takeover.memory.why import why
from support import half_done
from support.library import refusal, workspace
from support.meddling import pull_rebase
from support.observing import rev

TAX = """
    ### Decisions
    #### Approved
    - D1 Round **half up**
      - reason: the tax office does
    - D2 Use floats
      - withdrawn: they drift
    #### Pending
    - D3 Keep the rate in the code
    ### Todos
    - [ ] T1 Work out the tax
      - files: `價格 表.py`
      - check: `grep -q RATE_IN_PERCENT 價格*`
    - [ ] T2 Document it
      - files: `tax.txt`
    ### Open questions
    - Q1 Which rate?
      - answer: Five percent
"""
FILE = "價格 表.py"
BY_HAND = "def price_of(item):\n    return item.cents_before_any_discount\n"
BUILT = "def tax_on(amount_in_cents):\n    return (amount_in_cents * RATE_IN_PERCENT + 50) // 100\n"
WORK = {FILE: BY_HAND + BUILT, "tax.txt": "done\n"}


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.chdir(project.root)  # a file is looked for in the current folder first
    return project


def hand_off_tax(project, **config):
    """Gives the commit. Lines 1 and 2 of the file are a person's, and 3 and 4 will be the handoff's."""
    project.configure(None, **config)
    project.write(FILE, BY_HAND)
    project.log("tax", TAX)
    return project.commit("Price things")


def topics(project, place):
    return [handoff.topic for handoff in why(workspace(project), place).handoffs]


def test_a_landed_line_gives_its_todo_decisions_answers_grade_and_log_except_in_a_shallow_clone(project, steps):
    hand_off_tax(project)
    steps.finish(steps.start("tax"), WORK)

    [found] = project.handoff("why", f"{FILE}:4", "--json").json["handoffs"]
    assert found["todos"] == [{"id": "T1", "text": "Work out the tax", "grade": "proven"}]
    assert [(each["id"], each["approved"]) for each in found["decisions"]] == [("D1", True), ("D3", False)]
    assert found["commit"] == project.git("rev-list", "--merges", "main")
    said = project.handoff("why", FILE).text
    for words in "line 3-4", "Round half up", "the tax office does", "Five percent", "docs/handoffs/done/tax/log.md":
        assert words in said
    assert "floats" not in said

    by_hand = project.handoff("why", f"{FILE}:1").text
    assert "No handoff wrote" in by_hand and "Price things" in by_hand
    assert project.handoff("why", f"../{FILE}:4:12", "--json", cwd=project.root / "docs").json["handoffs"] == [found]

    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(project.shared / "shallow"))
    said = project.handoff("why", f"{FILE}:4", cwd=project.shared / "shallow").text
    assert "git fetch --unshallow" in said and "No handoff wrote" not in said


def test_it_follows_lines_that_move_and_lets_go_of_those_that_are_rewritten(project):
    hand_off_tax(project)
    project.git("switch", "-qc", "lane")
    project.write(FILE, BY_HAND + BUILT)
    project.commit("Work out the tax")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Land tax\n\nHandoff: tax", "lane")

    project.write(FILE, "# not committed\n" + BY_HAND + BUILT)
    assert topics(project, f"{FILE}:5") == ["tax"] and topics(project, f"{FILE}:3") == []
    assert "It is not committed" in project.handoff("why", f"{FILE}:1").text

    project.write(FILE, BY_HAND)
    project.write("lib/tax.py", "import decimal\n" + BUILT)
    project.commit("Move the tax into a file of its own")
    assert topics(project, "lib/tax.py:3") == ["tax"] and topics(project, "lib/tax.py:1") == []

    project.git("mv", "lib/tax.py", "lib/vat.py")
    project.commit("Rename it")
    project.write("lib/vat.py", "import decimal\n" + BUILT.replace("50", "49"))
    project.commit("Round half down")
    assert topics(project, "lib/vat.py:2") == ["tax"] and topics(project, "lib/vat.py:3") == []


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_it_works_in_a_fresh_clone_and_after_a_rebase(project, steps, monkeypatch, how):
    before = hand_off_tax(project, extra=f'[land]\nhow = "{how}"')
    steps.landed("tax", WORK)

    def found_in(folder):
        monkeypatch.chdir(folder)
        handoffs = why(wiring.open_workspace(folder), f"{FILE}:4").handoffs
        return [(each.topic, len(each.decisions)) for each in handoffs]

    def everywhere(name):
        clone = project.shared / name
        project.git("clone", "-q", "--no-local", ".", str(clone))
        return [found_in(clone), found_in(project.root)]

    assert everywhere("fresh") == [[("tax", 2)]] * 2
    landed = rev(project)
    pull_rebase(project, before)
    assert landed not in project.git("rev-list", "main")
    assert everywhere("rebased") == [[("tax", 2)]] * 2
    assert topics(project, f"{FILE}:1") == topics(project, "theirs.txt") == []


def test_it_reads_what_the_first_release_landed(project):
    stored = Path(__file__).parents[1] / "stored" / "half-done-0.1.0.json"
    half_done.unpack(project, json.loads(stored.read_text(encoding="utf-8")))

    said = project.handoff("why", "closed-old.txt:1").text

    assert "T1" in said and "no grade was recorded" in said and "docs/handoffs/done/closed/log.md" in said


def test_a_place_that_is_no_line_of_this_repository_is_refused(project):
    project.write("empty", "")
    project.write("picture", b"\xff\xfe\0\n\x80")
    (project.shared / "outside").touch()
    project.commit()
    project.write("untracked", "one\n")

    for place, words in {
        "README.md:0": "has no line 0",
        "README.md:2": "it ends at line 1",
        "empty:1": "has no line 1",
        "READNE.md:1": "README.md",
        "README.md:one": "there is no file",
        "x" * 5000: "there is no file",
        ".": "is no file of this repository",
        "": "is no file of this repository",
        "../shared/outside": "is no file of this repository",
    }.items():
        assert words in refusal(why, workspace(project), place)
    assert "has no line 0" in project.handoff("why", "README.md:0", code=2).text
    for place in "empty", "picture:2", "untracked:1":
        assert "No handoff wrote" in project.handoff("why", place).text


def test_the_open_handoffs_that_name_the_file_are_pointed_out(project):
    project.log("words", "### Todos\n- [ ] T1 Reword it\n  - files: `*.md`\n")
    project.log("other")

    assert project.handoff("why", "README.md", "--json").json["planned"] == ["docs/handoffs/words/log.md"]
    assert "mean to change this file: docs/handoffs/words/log.md" in project.handoff("why", "README.md").text
