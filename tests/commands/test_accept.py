"""No acceptance, new or old, finishes a topic over work that its draft lacks."""

import pytest

from handoff_takeover.commands import read
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from support.library import apply_reading, planned, refusal, statuses, workspace
from support.scouting import LOG, export

TASKS = "# Implementation Plan\n\n- [ ] Add the cart\n  - Create the class\n\n- [ ] Test the cart\n"
TODO = "## Todos\n- [ ] T1 Export\n"
CHECKLIST = f"{TODO}## Checklist\n- [ ] Test the cart\n"


def accept(project, *topics):
    read.accept(workspace(project), list(topics))


def append(project, kind, attributes=None, **sections):
    """An entry for the log as it is, without the checks that the commands make first."""
    ws = workspace(project)
    log = ws.handoffs.require("export")
    attributes = {"digest": log.digest} | (attributes or {})
    ws.handoffs.append(log, entries.render(kind, "en", attributes=attributes, **sections))


@pytest.mark.parametrize(("text", "line"), [
    (TASKS, 6),
    (CHECKLIST, 4),
    ("## Todos\n- [x] Add the cart\n  - [ ] Test the cart\n", 3),
    ("## Todos\n### [x] Add the cart\n\nIt is in.\n\n- [ ] Test the cart\n", 6),
    (f"{TODO}### Out of scope\n- \\[ \\] Test the cart\n", 4),
    (f"{TODO}## Decisions\n- D1 Use CSV\n  - [ ] Test the cart\n", 5),
])  # fmt: skip
def test_a_draft_that_leaves_out_an_open_box_is_refused_with_its_line(project, text, line):
    project.log("export", text)
    said = refusal(accept, project, "export")
    assert all(words in said for words in (f"line {line} ", "Test the cart", "### Todos", "takeover read export"))
    assert (project.read(LOG), statuses(project)) == (text, {"export": "needs_reading"})


@pytest.mark.parametrize("text", [
    "## Todos\n- [ ] Add the cart\n  - [ ] Test the cart\n",
    "## Todos\n### 1. Add the cart\n\nIt is new.\n\n#### Acceptance\n\n- [ ] It is fast\n",
    "## Todos\n1. [ ] Add the cart\n  - accept:\n    - [ ] It is fast\n",
    "## Todos\n| done | task |\n|-|-|\n| [ ] | Add the cart |\n",
    "## Context\n- [ ] Add the cart\n## Todos\n- [ ] None\n",
    f"{TODO}## Decisions\n- [ ] Use CSV\n## Context\n> - [ ] An example\n",
])  # fmt: skip
def test_a_box_that_is_part_of_an_open_todo_or_is_no_work_stands_in_nobodys_way(project, text):
    project.log("export", f"{text}## Thanks\nTo Dana.\n")
    accept(project, "export")
    assert statuses(project) == {"export": "ready"}


def test_a_draft_with_no_todo_is_refused_and_no_other_is_accepted_with_it(project):
    project.log("export", "Somebody should add an export.\n")
    project.log("cart", f"{TODO}## Thanks\nTo Dana.\n")
    assert "no todo" in project.takeover("read", "--accept", "cart", "export", code=2).text
    assert set(statuses(project).values()) == {"needs_reading"}


def test_status_does_not_offer_an_acceptance_that_would_be_refused_and_the_remedy_works(project):
    project.configure()
    project.log("export", TASKS)
    [need] = project.run(code=3)["needs"]
    assert ("--accept" in need["hint"], "Todos" in need["hint"]) == (False, True)

    project.log("export", TASKS.replace("Plan\n", "Plan\n### Todos\n"))
    accept(project, "export")

    assert len(planned(project, "export").workable) == 2


@pytest.mark.parametrize("text", [TASKS, "Somebody should add an export.\n"], ids=["boxes", "prose"])
def test_an_earlier_acceptance_of_a_draft_with_no_todo_finishes_nothing(project, text):
    project.log("export", text)
    append(project, "accepted")
    assert statuses(project) == {"export": "needs_reading"}


@pytest.mark.parametrize("kind", ["accepted", "begun"])
def test_work_on_a_draft_that_was_accepted_earlier_lands_and_the_box_left_out_keeps_the_topic_open(project, kind):
    project.configure()
    project.log("export", CHECKLIST)
    append(project, kind)

    [need] = project.run(code=3)["needs"]

    assert (project.landed(), project.done()) == (["export"], [])
    assert "Test the cart" in need["message"]
    apply_reading(project, export(left_out=[{"quote": "Test the cart", "reason": "a reminder"}]))
    assert statuses(project) == {"export": "finished"}


def test_a_reading_by_release_0_1_0_accounts_only_for_the_boxes_that_it_names(project):
    for text, status in (CHECKLIST, "needs_reading"), (f"{TODO}## Thanks\nTo Dana.\n", "finished"):
        project.log("export", text)
        append(project, "reading", {"restates": "todos"}, todos=[Line("T1", "Export", "x")])
        assert statuses(project) == {"export": status}
