"""`retry`, `abandon` and `undo`."""

from pathlib import Path

import pytest

from support.documents import lane_states
from support.landings import land, prepared
from support.library import look, undo
from support.observing import rev
from support.project import start
from support.steps import Steps

SEES_OLD_WORK = "def builder(): write(f'{topic}-{len(list(Path().glob(topic + \"-*\")))}.txt')"


def land_with_an_e2e(project):
    start(project, "a", agent=SEES_OLD_WORK, checks={"test": "true", "e2e": "test -e a-0.txt -o ! -e needs-a"})
    project.run()


@pytest.fixture
def landed(tmp_path):
    return prepared(tmp_path, land_with_an_e2e)


def assert_still_landed(project, tip):
    assert rev(project) == tip
    assert "a" in project.done()
    assert lane_states(look(project))["a"] == "closed"


def todo_states(project):
    return [todo["state"] for todo in project.plan()["topics"][0]["todos"]]


def test_retry_gives_a_failed_lane_fresh_attempts_with_its_work(project):
    start(project, "a", agent=SEES_OLD_WORK, checks={"test": "test ! -e a-0.txt -o -e a-3.txt"}, run={"attempts": 2})
    project.run(code=1)
    project.run(code=1)
    assert len(project.calls()) == 2

    project.takeover("retry", "a")

    assert project.run()["finished"]
    assert project.git("ls-files", "a-*").split() == [f"a-{number}.txt" for number in range(4)]


def test_abandon_keeps_the_work_and_holds_the_topic_until_retry(project):
    start(project, "a", agent=SEES_OLD_WORK)
    found = project.next()
    [lane], [job] = found["lanes"], found["jobs"]
    Path(lane["worktree"], "a-0.txt").write_text("half done")
    project.takeover("retry", "a", code=2)
    assert "takeover abandon a" in project.takeover("undo", "a", code=2).err

    project.takeover("abandon", "a")

    assert project.git("show", f"{lane['branch']}:a-0.txt") == "half done"
    project.command(*job["then"], code=2)
    assert project.run(code=3)["lanes"][0]["state"] == "abandoned"
    assert project.calls() == []

    project.takeover("retry", "a")
    assert project.run()["lanes"][0]["branch"] != lane["branch"]
    assert project.git("ls-files", "a-*").split() == ["a-0.txt", "a-1.txt"]


def test_abandon_in_the_middle_of_a_conflict_loses_nothing(project, steps):
    start(project, "a")
    lane = steps.approved("a", {"README.md": "the lane"})
    project.write("README.md", "the user")
    project.commit()
    steps.land(lane)
    steps.brief(lane)
    assert "conflicts" in steps.status()["lanes"][0]["reason"]
    steps.release()

    project.takeover("abandon", "a")
    project.takeover("retry", "a")

    lane = steps.start()
    text = (lane.worktree / "README.md").read_text()
    assert "the lane" in text
    assert "the user" in text
    assert any("markers" in line and "README.md" in line for line in steps.brief_of(lane).splitlines())


def test_undo_reverts_reopens_and_holds_until_retry_brings_the_work_back(landed):
    tip = rev(landed)
    log = landed.read("docs/handoffs/done/a/log.md")
    landed.write("README.md", "mine\n")
    assert "takeover undo a" in landed.takeover("abandon", "a", code=2).err

    landed.takeover("undo", "a")

    assert tip in landed.git("rev-list", "main")
    assert not (landed.root / "a-0.txt").exists()
    assert landed.read("docs/handoffs/a/log.md").startswith(log)
    assert todo_states(landed) == ["open"]
    assert landed.git("status", "--porcelain") == " M README.md"
    landed.takeover("undo", "a", code=2)
    assert lane_states(landed.run(code=3)) == {"a": "undone"}

    landed.takeover("retry", "a")
    assert landed.run()["finished"]
    assert landed.git("ls-files", "a-*").split() == ["a-0.txt", "a-1.txt"]
    assert landed.done() == ["a"]


def test_undo_refuses_while_a_dependent_is_landed(landed):
    landed.log("b", depends_on=["a"])
    land(landed, "b")
    tip = rev(landed)

    assert "takeover undo b" in landed.takeover("undo", "a", code=2).err
    assert_still_landed(landed, tip)

    undo(landed, "b")
    undo(landed, "a")
    assert landed.git("ls-files", "*.txt") == ""


def test_a_revert_that_fails_the_gate_does_not_land(landed):
    landed.write("needs-a", "later\n")
    tip = landed.commit()
    assert "needs-a" in landed.takeover("undo", "a", code=1).err
    assert_still_landed(landed, tip)


def test_undo_waits_for_a_colliding_local_change(landed):
    tip = rev(landed)
    landed.write("a-0.txt", "mine\n")

    said = landed.takeover("undo", "a", code=3).err

    assert "a-0.txt" in said
    assert landed.read("a-0.txt") == "mine\n"
    assert_still_landed(landed, tip)
    assert "takeover run" not in said  # which would not carry the undo on
    landed.git("checkout", "a-0.txt")
    undo(landed, "a")
    assert not (landed.root / "a-0.txt").exists()


def test_a_lane_built_on_what_was_undone_does_not_land(landed):
    landed.log("b", depends_on=["a"])
    with Steps(landed) as steps:
        steps.approved("b")

    undo(landed, "a")

    landed.run(code=3)
    assert landed.git("ls-files", "*.txt") == ""


def test_a_landing_can_be_undone_after_a_later_lane_of_its_topic_was_abandoned(project, steps):
    project.log("a", "### Todos\n- [ ] T1 Write the file\n- [ ] T2 Polish it\n")
    start(project)
    lane = steps.start()
    (lane.worktree / "a.txt").write_text("done\n")
    steps.verify(lane, reply={"todos": [{"id": "T1"}]})
    steps.review(lane)
    steps.land(lane)
    steps.clean(lane)
    steps.start()
    steps.release()
    project.takeover("abandon", "a")
    assert (project.root / "a.txt").exists()

    undo(project, "a")

    assert not (project.root / "a.txt").exists()
    assert todo_states(project) == ["open", "open"]
