"""A lane loses an attempt only for its own fault. While the target fails too, it waits."""

import pytest

from handoff_takeover.core.lanes import worktree
from handoff_takeover.core.takeover import CheckOutage
from support.documents import needs
from support.meddling import SHORT, with_an_outage
from support.observing import builders, journal
from support.project import start, wait_until
from support.steps import write

WAITS = "is red without this lane"
ONCE = {"attempts": 1}
BREAKS_THE_SERVICE = """
    def builder():
        write(f"{topic}.txt")
        if first("outage"):
            signal("down")
"""


@pytest.fixture
def down(project):
    """While this file exists, the service is down."""
    return project.shared / "down"


def needing(down, name):
    return {"test": "true", name: f"test ! -e {down}"}


def test_a_run_waits_out_an_outage_at_no_cost_and_does_not_call_it_flaky(project):
    project.log("b", depends_on=["a"])
    # The baseline passes. Then the lane, the target and the lane's second try fail.
    start(project, "a", checks={"test": with_an_outage(project, "true", 2, 4)}, run=ONCE)

    assert project.run()["problems"] == []

    assert (project.landed(), len(project.calls())) == (["a", "b"], 4)
    assert "flaky" not in project.takeover("report").text


@pytest.mark.parametrize("name", ["setup", "test"])
def test_a_lane_and_the_baseline_both_wait_while_the_target_fails(project, steps, down, name):
    start(project, "a", checks=needing(down, name), run=ONCE)
    lane = steps.built()
    down.touch()

    with pytest.raises(CheckOutage, match=WAITS):
        steps.verify(lane)
    assert steps.status()["health"] == "red"
    with pytest.raises(CheckOutage, match="no new lane opens"):
        steps.run_baseline()

    down.unlink()
    steps.run_baseline()
    assert steps.verify(lane) is None
    assert (lane.returns, steps.status()["health"], steps.status()["problems"]) == ([], "green", [])


def test_a_lane_waits_in_the_queue_while_e2e_fails_on_the_target(project, steps, down):
    start(project, "a", checks=needing(down, "e2e"), run=ONCE | {"wait": 0.1})
    steps.approved()
    steps.release()
    down.touch()

    found = project.run(code=3)

    assert (found["health"], project.landed()) == ("red", [])
    assert WAITS in needs(found)
    lane = steps.lane()
    steps.land(lane)
    assert lane.phase == "approved" and steps.takeover.setbacks["a"].patient_until
    down.unlink()
    steps.land(lane)
    assert (project.landed(), lane.returns, steps.status()["problems"]) == (["a"], [], [])


def test_a_run_gives_up_with_exit_3_after_its_wait_and_the_next_carries_on(project, down):
    run = ONCE | {"wait": 0.1, "jobs": 1}
    start(project, "a", "b", agent=BREAKS_THE_SERVICE, checks=needing(down, "test"), run=run)

    for _ in range(2):  # in the second run the baseline and the lane meet the outage together
        found = project.run(code=3)
        assert (found["health"], project.landed()) == ("red", [])
        assert WAITS in needs(found)

    down.unlink()
    assert project.run()["finished"] and builders(project) == ["a", "b"]


def test_the_baseline_waits_out_an_outage_during_a_takeover(project, steps, down):
    start(project, "a", "b", checks=needing(down, "setup"), run={"reviewer": "person"})
    lane = steps.built()
    down.touch()
    with pytest.raises(CheckOutage):
        steps.verify(lane)
    steps.release()
    run = project.spawn("takeover", "run", "--yes", "b")

    wait_until(lambda: "no new lane opens" in run.output.read_text())
    assert builders(project) == []
    down.unlink()

    assert run.wait(60) == 3  # for the person's review
    assert steps.lane("b").phase == "reviewing"


def test_a_commit_during_an_outage_does_not_end_the_wait_or_leave_the_target_called_red(project, down):
    run = {"jobs": 1, "reviewer": "person"}
    start(project, "a", "b", agent=BREAKS_THE_SERVICE, checks=needing(down, "test"), run=run)
    running = project.spawn("takeover", "run", "--yes")
    wait_until(lambda: WAITS in running.output.read_text())
    assert WAITS in needs(project.status())

    project.git("commit", "--allow-empty", "-m", "A commit that has never passed")
    wait_until(lambda: "no new lane opens" in running.output.read_text())
    down.unlink()

    assert running.wait(60) == 3  # for the person's reviews
    assert (project.status()["health"], builders(project)) == ("green", ["a", "b"])


def test_a_registry_that_goes_down_before_a_lane_is_set_up_is_waited_for(project, steps, down):
    start(project, "a", checks=needing(down, "setup"))
    steps.run_baseline()
    down.touch()

    with pytest.raises(CheckOutage, match=WAITS):
        steps.open()

    down.unlink()
    lane = steps.lane()
    worktree.prepare(steps.takeover, lane)
    assert lane.was_prepared and lane.failures == 0 and steps.brief(lane)


def test_a_topic_that_mends_a_red_e2e_frees_the_lanes_that_wait(project):
    agent = f"""
        def builder():
            while topic == "mend" and "without this lane" not in Path("{journal(project)}").read_text():
                time.sleep(0.05)
            write(f"{{topic}}.txt")
    """
    start(project, "a", "mend", agent=agent, checks={"e2e": "test -e mend.txt"}, run=ONCE)

    assert project.run()["finished"]

    assert (project.landed(), len(project.calls())) == (["mend", "a"], 4)


def test_a_lane_on_a_red_commit_that_has_been_mended_loses_nothing(project, steps):
    project.write("both.txt", "red\n")
    start(project, "a", checks={"test": "! grep red both.txt"}, run=ONCE)
    lane = steps.built(files={"both.txt": "red, and changed\n"})
    project.write("both.txt", "mended\n")
    project.commit()

    assert steps.verify(lane).cause == "conflict"

    steps.brief(lane)
    write(lane, {"both.txt": "mended, and changed\n"})
    assert (steps.verify(lane), lane.failures) == (None, 0)


def test_a_todos_own_check_is_never_excused_by_the_target(project, steps):
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - check: `test -e never`\n")
    start(project, run=ONCE)
    lane = steps.built()

    steps.verify(lane)

    assert lane.state == "failed"


def test_allowing_a_red_base_lands_only_what_makes_it_green(project):
    start(project, "fix", "other", checks={"test": "test -e fix.txt"}, run=ONCE)

    assert project.run("other", "--allow-red-base", code=1)["lanes"][0]["state"] == "failed"
    assert project.landed() == []

    project.run("fix", "--allow-red-base")
    assert project.landed() == ["fix"]


@pytest.mark.parametrize("checks", [{"setup": "false"}, {"test": "false"}], ids=["setup with no test", "test"])
def test_a_red_baseline_ends_the_run_at_once_and_pays_nobody(project, checks):
    start(project, "a", checks=checks, run={"wait": 3600})

    found = project.run(code=1)

    assert "is already red" in found["needs"][0]["message"]
    assert (project.calls(), found["lanes"]) == ([], [])


def test_a_red_target_stops_the_run_before_a_scout_is_paid(project):
    start(project, "a", "b", checks={"test": "false"}, run={"scout": "scripted"})

    text = project.takeover("run", "--yes", code=1).text

    assert "main is already red" in text and "--allow-red-base" in text
    assert project.calls() == []


def test_a_timeout_in_the_gate_is_not_repeated_while_another_lane_is_live(project, steps):
    e2e = f"test ! -e a.txt || {{ echo >> {project.shared}/hung; sleep 60; }}"
    start(project, "a", "b", checks={"e2e": e2e, "timeout": SHORT}, run=ONCE)
    lane = steps.approved()
    steps.open("b")

    steps.land(lane)

    assert lane.state == "failed" and "timed out" in steps.status()["lanes"][0]["reason"]
    assert (project.shared / "hung").read_text() == "\n"


def test_a_timeout_that_the_target_has_too_costs_nothing(project, steps):
    start(project, "a", checks={"test": "sleep 60", "timeout": SHORT}, run=ONCE)
    lane = steps.built()

    with pytest.raises(CheckOutage, match=WAITS):
        steps.verify(lane)

    assert lane.returns == []
