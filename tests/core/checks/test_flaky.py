"""A command that fails and then passes on the same code costs nothing, and the person is told that it is flaky."""

import pytest

from support.meddling import counting
from support.project import start, wait_until


def failing(project, *which):
    """A command that fails in these of its runs on the lane's work, counted from 1."""
    return f"! ls *.txt || {{ {counting(project)}; {' && '.join(f'test $n != {n}' for n in which)}; }}"


def assert_called_flaky_once(project, status):
    assert ["is flaky" in problem["message"] for problem in status["problems"]] == [True]
    assert project.takeover("report").text.count("flaky") == 1
    assert project.git("status", "--porcelain") == ""


def test_a_run_repeats_a_gate_that_fails_once(project):
    start(project, "a", checks={"e2e": failing(project, 1)}, run={"attempts": 1})

    found = project.run()

    assert found["finished"] and len(project.calls("builder")) == 1
    assert_called_flaky_once(project, found)


@pytest.mark.parametrize("name", ["setup", "test"])
def test_in_the_lane(project, steps, name):
    start(project, "a", checks={"test": "true", name: failing(project, 1)})

    assert steps.in_review().returns == []

    assert_called_flaky_once(project, steps.status())


@pytest.mark.parametrize(("name", "fails"), [("test", [1]), ("e2e", [1, 3])], ids=["test", "every other time"])
def test_in_the_gate(project, steps, name, fails):
    start(project, "a", checks={"test": "true", name: failing(project, *fails)})

    assert steps.landed().returns == []

    assert_called_flaky_once(project, steps.status())


def test_a_batch_that_fails_and_then_passes_piece_by_piece(project, steps):
    start(project, "a", "b", "c", checks={"e2e": failing(project, 1)})

    steps.land(*map(steps.approved, "abc"))

    assert project.landed() == ["a", "b", "c"]
    assert "flaky" in project.takeover("report").text


def test_a_run_that_watches_tries_a_red_baseline_again(project):
    start(project, "a", checks={"test": f"! mkdir {project.shared}/tried"})

    project.spawn("takeover", "run", "--yes", "--watch")

    wait_until(lambda: project.done() == ["a"])
    assert "is flaky" in project.takeover("status").text
