"""A revert that conflicts is a builder's work, and passes the review and the gate like any other."""

import pytest

from support.documents import lane_states
from support.landings import prepared
from support.observing import rev
from support.project import start
from support.proving import UNITTEST, case
from support.steps import Steps

TESTS = {name: case("menu", **{name: f"'{name}' in menu.ITEMS"}) for name in ("home", "a", "b")}
RESOLVED = {"menu.py": "ITEMS = ['home', 'b']\n"}


def land_a_and_then_b(project, goes_on=False):
    project.write("menu.py", "ITEMS = ['home']\n")
    project.write("tests/test_home.py", TESTS["home"])
    for name in "ab":
        project.log(name, f"### Todos\n- [ ] T1 Add {name}\n  - check: `grep -q \"'{name}'\" menu.py`\n")
    start(project, agent=None, checks={"test": UNITTEST, "proof": "require"})
    with Steps(project) as steps:
        for name, items in ("a", ["home", "a"]), ("b", ["home", "a", "b"]):
            lane = steps.in_review(name, {"menu.py": f"ITEMS = {items}\n", f"tests/test_{name}.py": TESTS[name]})
            steps.review(lane)
            steps.land_and_clean(lane)
        if goes_on:
            steps.start("c")
        steps.end()


def ask_for_the_undo(project):
    land_a_and_then_b(project)
    project.takeover("undo", "a", "--yes", code=3)


@pytest.fixture
def undoing(tmp_path):
    return prepared(tmp_path, ask_for_the_undo)


def test_it_lands_as_one_revert_and_the_topic_is_held_until_retry(undoing):
    tip = rev(undoing)
    undoing.takeover("undo", "a", code=3)  # again, which asks for no second one
    with Steps(undoing) as steps:
        lane = steps.lane("a")
        brief = steps.brief_of(lane)
        assert "conflicts in menu.py" in brief and "Add a test" not in brief
        assert "conflict markers" in str(steps.verify(lane).summary)
        assert steps.verify(lane, RESOLVED) is None
        assert lane.proof.old_tests != "fail", "its own test and its own check are meant to go"
        steps.review(lane)
        assert rev(undoing) == tip
        steps.land(lane)

    assert lane_states(undoing.next()) == {"a": "undone", "b": "closed"}
    assert undoing.git("log", "--format=%s", f"{tip}..").split("\n") == ["Record the results of a", "Revert a"]
    assert undoing.git("ls-files", "tests", "docs").split() == [
        "docs/handoffs/a/log.md",
        "docs/handoffs/done/b/log.md",
        "tests/test_b.py",
        "tests/test_home.py",
    ]
    assert (undoing.read("menu.py"), undoing.git("status", "--porcelain")) == (RESOLVED["menu.py"], "")
    assert [todo["state"] for todo in undoing.plan()["topics"][0]["todos"]] == ["open", "done"]
    assert undoing.takeover("report").out.count("### a:") == 1
    undoing.takeover("undo", "a", code=2)

    undoing.takeover("retry", "a")
    with Steps(undoing) as steps:
        lane = steps.start()
        assert list(lane.work.todos) == ["T1"] and "'a'" in (lane.worktree / "menu.py").read_text()


def test_later_work_that_it_loses_needs_a_reason(undoing):
    with Steps(undoing) as steps:
        lane = steps.lane("a")
        assert steps.verify(lane, {"menu.py": "ITEMS = ['home']\n", "tests/test_b.py": None}) is None
        assert [name.rpartition(".")[2] for name in lane.proof.lost] == ["test_b"]
        assert [broken.topic for broken in lane.proof.broken] == ["b"]
        steps.review(lane)
        assert lane.phase == "reviewing"


def test_dropping_its_todo_leaves_the_topic_as_it_was(undoing):
    undoing.takeover("drop", "a#T2", "--why", "It can stay")
    assert undoing.next(code=0)["finished"]
    assert (undoing.done(), undoing.git("status", "--porcelain")) == (["a", "b"], "")
    assert undoing.read("menu.py") == "ITEMS = ['home', 'a', 'b']\n"
    assert "stopped" not in undoing.takeover("status").out and "Not landed" not in undoing.takeover("report").out

    undoing.takeover("undo", "a", code=3)
    assert [todo["state"] for todo in undoing.plan()["topics"][0]["todos"]] == ["done", "dropped", "open"]
    assert [job["role"] for job in undoing.status()["jobs"]] == ["builder"]


def test_a_plain_undo_after_one_that_was_dropped_holds_the_topic_until_retry(undoing):
    undoing.takeover("drop", "a#T2", "--why", "First b")
    undoing.next(code=0)
    undoing.takeover("undo", "b")

    undoing.takeover("undo", "a")

    assert undoing.next()["jobs"] == []
    undoing.takeover("retry", "a")
    with Steps(undoing) as steps:
        assert "'a'" in (steps.start().worktree / "menu.py").read_text()


def test_its_own_check_does_not_bind_it_in_the_takeover_that_landed_it(project):
    land_a_and_then_b(project, goes_on=True)
    project.takeover("undo", "a", "--yes", code=3)
    with Steps(project) as steps:
        lane = steps.lane("a")
        steps.approve(lane, RESOLVED)
        steps.land(lane)
        assert lane.phase == "undone"


def test_another_todo_of_the_topic_never_shares_its_lane(undoing):
    undoing.handoff("new", "a", "--from", "-", stdin="### Todos\n- [ ] T3 Something else\n")
    undoing.takeover("tell", "a", "Keep b")
    undoing.next()
    with Steps(undoing) as steps:
        assert list(steps.lane("a").work.todos) == ["T2"]

    undoing.takeover("drop", "a#T2", "--why", "It can stay")
    undoing.next()

    with Steps(undoing) as steps:
        assert (list(steps.lane("a").work.todos), steps.lane("a").is_undo) == (["T3"], False)


def test_after_abandon_and_retry_it_is_still_an_undo(undoing):
    undoing.takeover("abandon", "a")
    undoing.takeover("retry", "a")
    with Steps(undoing) as steps:
        lane = steps.start()
        steps.approve(lane, RESOLVED)
        steps.land(lane)
    assert lane_states(undoing.next())["a"] == "undone"


def test_with_an_agent_it_takes_one_command(project):
    start(project, "a", agent="def builder(): write('README.md', 'later' if todos == ['T2'] else 'a')")
    project.run()
    project.write("README.md", "a, later")
    project.commit()

    assert project.takeover("undo", "a", "--json").json["state"] == "undone"

    assert (project.read("README.md"), len(project.calls())) == ("later", 4)


@pytest.mark.parametrize("how", ["ignored logs", "another branch", "squash"])
def test_it_works_however_the_topic_has_landed(project, how):
    if how == "ignored logs":
        project.write(".gitignore", "docs/handoffs/\n")
    agent = "def builder(): write('README.md', 'later' if todos == ['T2'] else 'a')"
    start(project, "a", agent=agent, extra='[land]\nhow = "squash"' if how == "squash" else "")
    project.run()
    project.write("README.md", "a, later")
    project.commit()
    if how == "another branch":
        project.git("switch", "-qc", "mine")

    project.takeover("undo", "a")

    project.git("switch", "-q", "main")
    assert (project.read("README.md"), project.done(), project.git("status", "--porcelain")) == ("later", [], "")
    assert lane_states(project.run(code=3)) == {"a": "undone"}


def test_after_a_reset_takes_it_away_it_can_be_asked_for_again(project):
    start(project, "a", agent="def builder(): write('README.md', 'a' if todos == ['T1'] else 'later')")
    project.run()
    project.write("README.md", "a, later")
    tip = project.commit()
    project.takeover("undo", "a")
    project.git("reset", "-q", "--hard", tip)
    assert project.run()["finished"] and "Not landed" not in project.takeover("report").out

    project.takeover("undo", "a")

    assert project.read("README.md") == "later"
