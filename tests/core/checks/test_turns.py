"""Checks that run at the same time: their bound, their ports, and failures that only company causes."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handoff_takeover.core.checks import checker
from support.documents import proof
from support.meddling import SHORT, hook
from support.project import start, wait_until


@pytest.fixture
def threads(steps):
    with ThreadPoolExecutor(4) as pool:
        yield pool
        steps.takeover.stopping.set()  # after a failure, a check may still be waiting


def check_target(steps, command):
    return checker.beside_others(steps.takeover, steps.takeover.tip(), [command])


def until(condition):
    return f"until {condition}; do sleep 0.02; done"


def overlapping(project, meanwhile):
    """A check that notes when it begins and ends."""
    note = f"$HANDOFF_PORT >> {project.shared}/runs"
    return f"echo + {note}; {meanwhile}; echo - {note}"


def most_at_once(project):
    ports = []
    most = 0
    for sign, port in map(str.split, (project.shared / "runs").read_text().splitlines()):
        if sign == "+":
            assert port not in ports, "two checks share a port"
            ports.append(port)
        else:
            ports.remove(port)
        most = max(most, len(ports))
    return most


@pytest.mark.parametrize("jobs", [1, 3, None])
def test_as_many_checks_run_at_once_as_the_bound_allows(project, steps, threads, jobs):
    most = min(4, jobs or max(2, os.cpu_count() // 2))
    start(project, checks={"jobs": jobs, "timeout": 60})
    all_have_begun = until(f"test $(wc -l < {project.shared}/runs) -ge {most}")
    command = overlapping(project, f"{all_have_begun}; sleep 0.05; pwd >> {project.shared}/folders")
    steps.takeover.tip()  # the threads must find the run lock taken

    outcomes = list(threads.map(lambda _: check_target(steps, command), range(4)))

    assert not any(outcome.failure for outcome in outcomes)
    assert most_at_once(project) == most
    assert len(set((project.shared / "folders").read_text().split())) == most


def test_waiting_for_a_turn_is_not_counted_against_the_timeout(project, steps, threads):
    start(project, checks={"jobs": 1, "timeout": SHORT})

    with checker.clean_worktree(steps.takeover):
        waiting = threads.submit(check_target, steps, "sleep 0.05")
        time.sleep(SHORT + 0.1)
        assert not waiting.done()

    assert waiting.result().failure is None


def test_two_e2e_never_run_at_once(project, steps, threads):
    project.write("e2e/a", "")
    project.write("e2e/b", "")
    start(project, "a", "b", checks={"test": "true", "e2e": overlapping(project, "sleep 0.2")})
    lanes = [steps.built(topic, {f"e2e/{topic}": "1"}) for topic in "ab"]  # so that each one's proof runs the old `e2e`

    assert list(threads.map(steps.verify, lanes)) == [None, None]

    assert most_at_once(project) == 1
    assert (project.shared / "runs").read_text().count("+") == 2


def test_a_suite_that_fails_beside_another_costs_no_attempt(project):
    clash = project.shared / "clash"
    # The first lane holds the database until the second has found it taken.
    meets = f"if mkdir {project.shared}/database; then {until(f'test -e {clash}')}; else touch {clash}; false; fi"
    noted = overlapping(project, f"{meets}; code=$?")
    test = f'test -z "$HANDOFF_TOPIC" || test -e {clash} || {{ {noted}; exit $code; }}'
    start(project, "a", "b", checks={"test": test, "timeout": 60}, run={"attempts": 1})

    assert project.run()["finished"]

    assert clash.exists() and most_at_once(project) == 2
    assert len(project.calls()) == 4
    assert "set `jobs = 1`" in project.takeover("status").text


def test_a_run_on_the_old_code_that_fails_only_in_company_proves_nothing(project, steps, threads):
    clash = project.shared / "clash"
    is_old_code = "test -e tests/a && test ! -e a.txt"
    test = f"test -e {clash} || if {is_old_code}; then touch {clash}; exit 1; fi"
    start(project, "a", checks={"test": test, "jobs": 2, "test_files": ["tests/*"], "timeout": 60})
    steps.run_baseline()
    threads.submit(check_target, steps, until(f"test -e {clash}"))
    wait_until(lambda: steps.takeover.turns.running)

    steps.in_review(files={"a.txt": "", "tests/a": ""})

    assert proof(steps.status()) == {"todos": {"T1": "reviewed"}, "old_tests": "pass"}
    assert clash.exists()


def test_no_check_no_setup_and_no_hook_runs_beside_the_gate(project, steps, threads):
    shared = project.shared
    note = f"test ! -e {shared}/in-gate || touch {shared}/beside"
    e2e = f"touch {shared}/in-gate; sleep 0.4; rm {shared}/in-gate"
    start(project, "early", "late", "new", checks={"setup": note, "test": note, "e2e": e2e, "jobs": 4})
    early = steps.approved("early")
    late = steps.built("late")
    hook(project, "pre-commit", note)
    landing = threads.submit(steps.land, early)
    wait_until(lambda: (shared / "in-gate").exists() or landing.done())

    others = [threads.submit(steps.take, late), threads.submit(steps.open, "new")]
    assert check_target(steps, note).failure is None

    for step in landing, *others:
        step.result()
    assert (early.phase, late.phase) == ("finished", "committed")
    assert not (shared / "beside").exists()


def test_a_bad_bound_is_refused(project):
    project.configure(checks={"jobs": 0})

    assert "`checks.jobs` must be above 0" in project.takeover("plan", code=2).err
