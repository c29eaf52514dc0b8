"""The target moves only to the very commit that has passed the gate.

That commit holds the lane's work, and its log in `done/`. If the target has moved meanwhile, we merge and test again.
"""

import pytest

from support.observing import rev
from support.project import start


@pytest.mark.usefixtures("as_the_person")
def test_every_move_is_to_a_commit_that_passed_although_a_lane_fails_and_the_target_moves_meanwhile(project):
    passed = project.shared / "passed"
    meddled = project.shared / "meddled"
    commit_once = f"test -e {meddled} || {{ touch {meddled}; git -C {project.root} commit -q --allow-empty -m Mine; }}"
    e2e = f"test ! -e bad.txt && git rev-parse HEAD >> {passed} && {{ test ! -e good.txt || {commit_once}; }}"
    start(project, "good", "bad", checks={"test": "true", "e2e": e2e}, run={"attempts": 1})
    before = rev(project)

    found = project.run(code=1)
    assert {lane["topic"]: lane["state"] for lane in found["lanes"]} == {"good": "closed", "bad": "failed"}
    project.takeover("undo", "good")

    moves = project.git("reflog", "--format=%H", "main").split()
    undone, landed, mine = moves[: moves.index(before)]
    assert {undone, landed} <= set(passed.read_text().split())
    assert project.git("log", "-1", "--format=%s", mine) == "Mine" and mine in project.git("rev-list", landed)
    files = project.git("ls-tree", "-r", "--name-only", landed).split()
    assert {"good.txt", "docs/handoffs/done/good/log.md"} <= set(files) and "bad.txt" not in files


def test_a_dependent_starts_from_what_its_dependency_landed_and_nothing_is_left_behind(project):
    agent = """
        def builder():
            write(f"{topic}.txt", str(Path("db.txt").exists()))
            return {"learned": f"a lesson from {topic}"}
    """
    project.log("api", depends_on=["db"])
    start(project, "db", agent=agent)

    assert project.run()["finished"]

    assert project.landed() == ["db", "api"]
    assert project.read("api.txt") == "True"
    assert "a lesson from db" in project.calls("builder", "api")[0]["brief"]
    assert project.done() == ["api", "db"]
    assert project.git("status", "--porcelain") == ""
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert not project.root.with_name("shop.worktrees").exists()
