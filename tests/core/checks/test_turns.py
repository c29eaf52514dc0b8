"""Checks that run at the same time: their bound, their ports, and failures that only company causes."""

import os

import pytest

from support.meddling import hook
from support.observing import start
from support.proving import proof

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


@pytest.mark.parametrize("jobs", [1, 3, None])
def test_no_more_checks_run_at_once_than_the_bound(project, jobs):
    bound = {"jobs": jobs} if jobs else {}
    start(
        project,
        *"abcd",
        agent=TOGETHER,
        checks={"test": overlapping(project, "runs", f"pwd >> {project.shared}/folders"), **bound},
    )

    project.run()

    most = jobs or max(2, os.cpu_count() // 2)
    assert min(2, most) <= most_at_once(project, "runs") <= most
    assert len(set((project.shared / "folders").read_text().split())) <= most


def test_waiting_for_a_turn_is_not_counted_against_the_timeout(project):
    checks = {"test": "sleep 0.8", "jobs": 1, "timeout": 2.3}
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


def test_a_suite_that_fails_beside_another_costs_no_attempt(project):
    lock = project.shared / "database"
    test = f"mkdir {lock} || {{ touch {lock}-clash; exit 1; }}; sleep 0.7; rm -r {lock}"
    start(project, *"abcd", agent=TOGETHER, checks={"test": test}, run={"attempts": 1})

    assert project.run()["finished"]
    assert (project.shared / "database-clash").exists()
    assert len(project.calls()) == 8
    assert "set `jobs = 1`" in project.takeover("status").text


def test_a_run_on_the_old_code_that_fails_only_in_company_proves_nothing(project):
    shared = project.shared
    # The run for b holds the database until a's run on the old code has found it taken.
    holds = f"mkdir {shared}/database; until test -e {shared}/clash; do sleep 0.05; done; rm -r {shared}/database"
    clashes = f"until test -e {shared}/database; do sleep 0.05; done; touch {shared}/clash; exit 1"
    is_old_code = "test -e tests/a && test ! -e a.txt"
    test = f"test -e {shared}/clash || if test -e b.txt; then {holds}; elif {is_old_code}; then {clashes}; fi"
    agent = "def builder(): write(f'{topic}.txt'); topic == 'a' and write('tests/a')"
    start(project, "a", "b", agent=agent, checks={"test": test, "jobs": 2, "test_files": ["tests/*"], "timeout": 60})

    assert proof(project.run()) == {"todos": {"T1": "reviewed"}, "old_tests": "pass"}
    assert (shared / "clash").exists()


def test_no_check_and_no_hook_runs_beside_the_gate(project):
    shared = project.shared
    agent = """
        def builder():
            if topic == "late":
                wait_for("gating")
            write(f"{topic}.txt")
    """
    note = f"test ! -e {shared}/in-gate || touch {shared}/beside"
    e2e = f"touch {shared}/in-gate {shared}/gating; test -e late.txt || sleep 2; rm {shared}/in-gate"
    start(project, "early", "late", agent=agent, checks={"setup": note, "test": note, "e2e": e2e, "jobs": 4})
    hook(project, "pre-commit", note)

    assert project.run()["finished"]

    assert not (shared / "beside").exists()


def test_a_bad_bound_is_refused(project):
    project.configure(checks={"jobs": 0})

    assert "`checks.jobs` must be above 0" in project.takeover("plan", code=2).err
