"""A lane loses an attempt only for its own fault. While the target fails too, it waits."""

import signal

import pytest

from support.history import builders, status
from support.meddling import counting, hook, with_an_outage
from support.observing import is_alive, journal, start
from support.project import wait_until

BREAKS_THE_SERVICE = """
    def builder():
        write(f"{topic}.txt")
        if first("outage"):
            signal("down")
"""


def with_a_service(project, name):
    return {"test": "true", name: f"test ! -e {project.shared}/down"}


def failing(project, *which):
    """A command that fails in these of its runs on the lane's work, counted from 1."""
    return f"! ls *.txt || {{ {counting(project)}; {' && '.join(f'test $n != {n}' for n in which)}; }}"


def is_waiting(project):
    return any("is red without this lane" in need["message"] for need in status(project)["needs"])


@pytest.mark.parametrize("name", ["setup", "test", "e2e"])
def test_a_lane_waits_out_an_outage_at_no_cost(project, name):
    project.log("b", depends_on=["a"])
    start(project, "a", agent=BREAKS_THE_SERVICE, checks=with_a_service(project, name), run={"attempts": 1})
    run = project.spawn("takeover", "run", "--yes")

    wait_until(lambda: is_waiting(project))
    (project.shared / "down").unlink()

    assert run.wait(60) == 0
    assert (project.landed(), len(project.calls())) == (["a", "b"], 4)
    assert "flaky" not in project.takeover("report").text


@pytest.mark.parametrize("name", ["setup", "test", "e2e"])
def test_a_run_gives_up_with_exit_3_after_its_wait_and_the_next_carries_on(project, name):
    run = {"attempts": 1, "wait": 1, "jobs": 1}
    start(project, "a", "b", agent=BREAKS_THE_SERVICE, checks=with_a_service(project, name), run=run)

    for _ in range(2):  # in the second run the baseline and the lane meet the outage together
        found = project.run(code=3)
        assert (found["health"], project.landed()) == ("red", [])
        assert any("is red without this lane" in need["message"] for need in found["needs"])

    (project.shared / "down").unlink()
    assert project.run()["finished"] and builders(project) == ["a", "b"]


@pytest.mark.parametrize("name", ["setup", "test"])
def test_the_baseline_waits_out_an_outage_during_a_takeover(project, name):
    start(project, "a", "b", agent=BREAKS_THE_SERVICE, checks=with_a_service(project, name), run={"jobs": 1})
    first = project.spawn("takeover", "run", "--yes", "a")
    wait_until(lambda: is_waiting(project))
    first.send_signal(signal.SIGINT)
    first.wait(60)
    run = project.spawn("takeover", "run", "--yes", "b")

    wait_until(lambda: "no new lane opens" in run.output.read_text())
    assert "b" not in builders(project)
    (project.shared / "down").unlink()

    wait_until(lambda: project.landed() == ["b"])


def test_a_commit_during_an_outage_does_not_end_the_wait_or_leave_the_target_called_red(project):
    run = {"jobs": 1, "reviewer": "person"}
    start(project, "a", "b", agent=BREAKS_THE_SERVICE, checks=with_a_service(project, "test"), run=run)
    running = project.spawn("takeover", "run", "--yes")
    wait_until(lambda: is_waiting(project))

    project.git("commit", "--allow-empty", "-m", "A commit that has never passed")
    wait_until(lambda: "no new lane opens" in running.output.read_text())
    (project.shared / "down").unlink()

    assert running.wait(60) == 3  # for the person's reviews
    assert (status(project)["health"], builders(project)) == ("green", ["a", "b"])


def test_an_outage_that_ends_between_the_lanes_run_and_the_targets_is_not_called_flaky(project):
    # The baseline passes. Then the lane, the target and the lane's second try fail.
    start(project, "a", checks={"test": with_an_outage(project, "true", 2, 4)})

    assert project.run()["problems"] == []


def test_a_registry_that_goes_down_before_a_lane_is_set_up_is_waited_for(project):
    down = project.shared / "down"
    setup = f'test -z "$HANDOFF_TOPIC" || ! mkdir {project.shared}/once || touch {down}; test ! -e {down}'
    start(project, "a", checks={"setup": setup, "test": "true"})
    run = project.spawn("takeover", "run", "--yes")

    wait_until(lambda: is_waiting(project))
    down.unlink()

    assert (run.wait(60), project.landed()) == (0, ["a"])


def test_a_topic_that_mends_a_red_e2e_frees_the_lanes_that_wait(project):
    agent = f"""
        def builder():
            while topic == "mend" and "without this lane" not in Path("{journal(project)}").read_text():
                time.sleep(0.05)
            write(f"{{topic}}.txt")
    """
    start(project, "a", "mend", agent=agent, checks={"e2e": "test -e mend.txt"}, run={"attempts": 1})

    assert project.run()["finished"]

    assert (project.landed(), len(project.calls())) == (["mend", "a"], 4)


def test_a_lane_on_a_red_commit_that_has_been_mended_loses_nothing(project):
    project.write("both.txt", "red\n")
    mend = f"cd {project.root}; echo mended > both.txt; git rm -q expired; git commit -qam Mend; touch ../shared/late"
    agent = f"def builder(): write('both.txt', f'round {{attempt}}'); attempt == 1 and sh({mend!r})"
    project.write("expired", "")
    checks = {"test": f"test ! -e expired || test ! -e {project.shared}/late"}
    start(project, "a", agent=agent, checks=checks, run={"attempts": 1})

    assert project.run()["finished"]


def test_a_todos_own_check_is_never_excused_by_the_target(project):
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - check: `test -e never`\n")
    start(project, run={"attempts": 1})

    assert project.run(code=1)["lanes"][0]["state"] == "failed"


def test_with_a_red_base_allowed_a_lane_that_does_not_mend_it_fails(project):
    start(project, "a", checks={"test": "false"}, run={"attempts": 1})

    assert project.run("--allow-red-base", code=1)["lanes"][0]["state"] == "failed"


@pytest.mark.parametrize("checks", [{"setup": "false"}, {"test": "false"}], ids=["setup with no test", "test"])
def test_a_red_baseline_ends_the_run_at_once_and_pays_nobody(project, checks):
    start(project, "a", checks=checks, run={"wait": 3600})

    assert "is already red" in project.run(code=1)["needs"][0]["message"]
    assert (project.calls(), project.lanes()) == ([], {})


def test_a_run_that_watches_tries_a_red_baseline_again(project):
    start(
        project, "a", checks={"test": f"test -e {project.shared}/tried || {{ touch {project.shared}/tried; false; }}"}
    )

    project.spawn("takeover", "run", "--yes", "--watch")

    wait_until(lambda: project.done() == ["a"])
    assert "is flaky" in project.takeover("status").text


@pytest.mark.parametrize(
    ("name", "fails"),
    [("test", [1]), ("test", [2]), ("setup", [1]), ("e2e", [1]), ("e2e", [1, 3])],
    ids=["in the lane", "in the gate", "setup", "e2e", "every other time"],
)
def test_a_command_that_fails_and_then_passes_costs_nothing_and_is_called_flaky(project, name, fails):
    start(project, "a", checks={"test": "true", name: failing(project, *fails)}, run={"attempts": 1})

    found = project.run()

    assert ["is flaky" in problem["message"] for problem in found["problems"]] == [True]
    assert project.takeover("report").text.count("flaky") == 1
    assert project.git("status", "--porcelain") == ""


def test_a_batch_that_fails_and_then_passes_piece_by_piece_is_called_flaky(project):
    start(project, "a", "b", "c", checks={"e2e": failing(project, 1)}, run={"reviewer": "person"})
    for job in project.run(code=3)["jobs"]:
        project.command(*job["then"], "--approve", code=0)

    assert project.run()["finished"]

    assert "flaky" in project.takeover("report").text


def test_a_timeout_in_the_gate_is_not_repeated_while_another_lane_is_live(project):
    e2e = f"test ! -e a.txt || {{ echo >> {project.shared}/hung; sleep 60; }}"
    start(project, "a", "b", checks={"e2e": e2e, "timeout": 2}, run={"reviewer": "person", "attempts": 1})
    project.run(code=3)
    project.takeover("review", "a", "--approve")

    found = project.run(code=1)

    assert "timed out" in found["lanes"][0]["reason"]
    assert (project.shared / "hung").read_text() == "\n"


def test_a_timeout_that_the_target_has_too_costs_nothing(project):
    checks = {"test": f"test ! -e {project.shared}/down || sleep 60", "timeout": 2}
    start(project, "a", agent=BREAKS_THE_SERVICE, checks=checks, run={"attempts": 1, "wait": 0})

    assert "red without this lane" in project.run(code=3)["needs"][0]["message"]


@pytest.mark.parametrize(
    ("name", "when", "code"),
    [
        ("commit-msg", "true", 1),
        ("pre-commit", "true", 1),
        ("pre-commit", "! git diff --cached --quiet -- docs", 0),
        ("post-merge", "true", 0),
    ],
    ids=["commit-msg", "pre-commit", "pre-commit of a log", "post-merge"],
)
def test_a_hook_that_hangs_is_ended_with_all_that_it_started(project, name, when, code):
    start(project, "a", checks={"test": "true", "timeout": 2})
    hook(project, name, f"if {when}; then sleep 300 & echo $! > {project.shared}/pid; wait; fi")

    assert "timed out" in project.takeover("run", "--yes", code=code).text

    assert not is_alive((project.shared / "pid").read_text())
    assert len(builders(project)) <= 1


@pytest.mark.parametrize(("command", "what"), [("run", "test"), ("run", "hook"), ("doctor", "test")])
def test_a_second_ctrl_c_ends_what_ignored_the_first(project, set_waits, command, what):
    set_waits(grace=300)
    note = project.shared / "pid"
    stubborn = f"trap 'touch {project.shared}/told' TERM; echo $$ > {note}.new; mv {note}.new {note}"
    stubborn += "; while :; do sleep 0.1; done"
    start(project, "a", checks={"test": stubborn if what == "test" else "true"})
    hook(project, "pre-commit", stubborn)
    run = project.spawn("takeover", command, "--yes")
    wait_until(note.exists)

    run.send_signal(signal.SIGINT)
    wait_until((project.shared / "told").exists)
    run.send_signal(signal.SIGINT)

    assert run.wait(60) == 130
    assert not is_alive(note.read_text())
