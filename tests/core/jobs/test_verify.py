"""What sends a builder's work back before a reviewer is paid."""

import pytest

from support.project import start
from support.steps import write

ONCE = {"attempts": 1}


def why_it_fails(steps, files, reply=None):
    lane = steps.built(files=files)
    steps.verify(lane, reply=reply)
    assert lane.state == "failed" and not lane.worker.job
    return steps.status()["lanes"][0]["reason"]


def test_a_builder_that_changes_nothing_is_not_done(project):
    start(project, "a", agent="def builder(): pass", run=ONCE)
    before = project.git("rev-parse", "main")

    [lane] = project.run(code=1)["lanes"]

    assert (lane["state"], lane["reason"]) == ("failed", "nothing was changed")
    assert project.git("rev-parse", "main") == before
    assert not project.calls("reviewer")
    assert project.done() == []


def test_a_ticked_box_is_no_change(project, steps):
    start(project, "a", run=ONCE)
    ticked = {"docs/handoffs/a/log.md": "### Todos\n- [x] T1 Write the file\n"}

    assert why_it_fails(steps, ticked, None) == "nothing was changed"


def test_what_the_builder_left_is_committed_and_what_a_check_left_is_not(project, steps):
    project.write("edited.txt", "old")
    project.write("removed.txt", "old")
    start(project, "a", checks={"test": "echo x > coverage.xml; mkdir -p out; echo x > out/log; echo x >> README.md"})
    lane = steps.in_review(files={"edited.txt": "round 1", "new/1.txt": "", "removed.txt": None})
    steps.review(lane, "changes", findings=["once more"])
    steps.brief(lane)
    write(lane, {"edited.txt": "round 2", "new/2.txt": ""})

    assert steps.verify(lane) is None

    changes = project.git("diff", "--name-status", "--no-renames", "main", lane.head)
    assert changes.split("\n") == ["M\tedited.txt", "A\tnew/1.txt", "A\tnew/2.txt", "D\tremoved.txt"]
    assert project.git("show", f"{lane.head}:edited.txt") == "round 2"


def test_a_check_that_passes_only_thanks_to_an_ignored_file_fails(project, steps):
    project.write(".gitignore", "*.cfg\n")
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - check: `test -e local.cfg`\n")
    start(project, run=ONCE)

    assert "`test -e local.cfg` fails" in why_it_fails(steps, {"a.txt": "", "local.cfg": ""})


def test_a_lane_cannot_switch_off_its_own_tests(project, steps):
    start(project, "a", checks={"test": "test ! -e bug"}, run=ONCE)

    reason = why_it_fails(steps, {"bug": "", "handoff.toml": '[checks]\ntest = "true"\n'})

    assert "changes `test` in handoff.toml" in reason


@pytest.mark.parametrize(
    "work", [{"legacy/old.py": "x\n"}, {"legacy/old.py": None, "moved.py": "old\n"}], ids=["edited", "moved"]
)
def test_touching_what_a_todo_says_to_avoid_goes_back(project, steps, work):
    project.write("legacy/old.py", "old\n")
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - files: `**`\n  - avoid: `legacy/`\n")
    start(project, run=ONCE)

    assert "legacy/old.py, which T1 says to avoid" in why_it_fails(steps, {"a.txt": ""} | work)
