"""Checks that run at the same time: their bound, their ports, and failures that only company causes."""

import pytest

from support.observing import start
from support.proving import UNITTEST, calculator, proof

TOGETHER = """
def builder():
    write(f"{topic}.txt")
    signal(topic)
    for other in "abcd":
        wait_for(other)
"""


def overlapping(project, name, then="true"):
    """A check that notes when it begins and ends."""
    note = f"$HANDOFF_PORT >> {project.shared}/{name}"
    return f"trap 'echo - {note}; exit 1' TERM; echo + {note}; sleep 0.7; trap '' TERM; echo - {note}; {then}"


def most_at_once(project, name):
    ports, most = [], 0
    for sign, port in map(str.split, (project.shared / name).read_text().splitlines()):
        assert sign == "-" or port not in ports, "two checks share a port"
        (ports.append if sign == "+" else ports.remove)(port)
        most = max(most, len(ports))
    return most


@pytest.mark.parametrize("jobs", [1, 2, None])
def test_no_more_checks_run_at_once_than_the_bound(project, jobs):
    bound = {"jobs": jobs} if jobs else {}
    start(project, *"abcd", agent=TOGETHER, checks={"test": overlapping(project, "runs"), **bound})

    project.run()

    assert most_at_once(project, "runs") == jobs if jobs else most_at_once(project, "runs") > 2


def test_waiting_for_a_turn_is_not_counted_against_the_timeout(project):
    checks = {"test": "sleep 0.8 # $HANDOFF_TOPIC", "jobs": 1, "timeout": 2.3}
    start(project, *"abcd", agent=TOGETHER, checks=checks, run={"attempts": 1})

    assert project.run()["finished"]


def test_two_e2e_never_run_at_once(project):
    agent = TOGETHER + "    write(f'e2e/{topic}', 'changed')"  # so that each lane's proof runs the old `e2e`
    for topic in "abcd":
        project.write(f"e2e/{topic}", "")
    start(project, *"abcd", agent=agent, checks={"test": "true", "e2e": overlapping(project, "runs")})

    project.run()

    assert most_at_once(project, "runs") == 1
    assert (project.shared / "runs").read_text().count("+") >= 5


@pytest.mark.parametrize("kind", ["test", "e2e"])
def test_a_check_that_is_no_longer_needed_still_gets_to_clear_up(project, kind):
    agent = """
        def builder():
            sh("echo more >> a.txt")
        def reviewer():
            wait_for("server")
            return APPROVE if attempt > 1 else {"verdict": "changes", "findings": ["once more"]}
    """
    serve = f"cd {project.shared}; echo up >> server; sleep 1.5; echo down >> server"
    in_the_gate = f'if test -e a.txt && test -z "$HANDOFF_TOPIC"; then {serve}; fi'
    start(project, "a", agent=agent, checks={"test": "true", kind: in_the_gate})

    assert project.run()["finished"]

    assert (project.shared / "server").read_text().split() == ["up", "down"] * 2


@pytest.mark.parametrize("note", ["", "# $HANDOFF_TOPIC"], ids=["clean", "in the lane"])
def test_a_suite_that_fails_beside_another_costs_no_attempt(project, note):
    lock = project.shared / "database"
    test = f"mkdir {lock} || {{ touch {lock}-clash; exit 1; }}; sleep 0.7; rm -r {lock} {note}"
    start(project, *"abcd", agent=TOGETHER, checks={"test": test}, run={"attempts": 1})

    assert project.run()["finished"]
    assert (project.shared / "database-clash").exists()
    assert len(project.calls()) == 8
    assert "set `jobs = 1`" in project.takeover("report").text


def test_the_runs_for_proof_go_side_by_side(project):
    calculator(project, "add_double(); test_double()", test=overlapping(project, "runs", UNITTEST).replace("0.7", "2"))

    assert proof(project.run()) == {"todos": {"T1": "tested"}, "old_tests": "pass"}
    assert most_at_once(project, "runs") == 3
    assert (project.shared / "runs").read_text().count("+") == 4


def test_a_run_that_fails_only_for_lack_of_room_proves_nothing(project):
    lock = project.shared / "database"
    # The run on the old code comes last, and so it is one of those that find the database taken.
    test = f"grep -q double calc.py || sleep 0.5; mkdir {lock} || exit 1; sleep 2; rm -r {lock}; {UNITTEST}"
    builder = "add_double(); write('tests/test_more.py', Path('tests/test_add.py').read_text())"
    calculator(project, builder, test=test, proof="report")

    assert proof(project.run()) == {"todos": {"T1": "reviewed"}, "old_tests": "pass"}


def test_a_check_that_only_found_the_suite_in_its_way_proves_nothing(project):
    lock = project.shared / "database"
    test = f"mkdir {lock} || exit 1; sleep 2; rm -r {lock}"
    todos = f"### Todos\n- [ ] T1 Add double\n  - check: `sleep 0.5; {test}`\n"
    calculator(project, "add_double()", todos=todos, test=test, proof="report")

    assert proof(project.run())["todos"] == {"T1": "reviewed"}


def test_init_writes_a_bound_and_a_bad_one_is_refused(project):
    project.handoff("init")
    config = project.read("handoff.toml")
    line = next(line for line in config.partition("[checks]")[2].splitlines() if line.startswith("jobs = "))
    assert int(line.split()[2]) >= 1

    project.write("handoff.toml", config.replace(line, "jobs = 0"))

    assert "`checks.jobs` must be above 0" in project.takeover("plan", code=2).err
