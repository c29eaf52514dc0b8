"""A test that passes on the target and no longer with the lane, and runs in which no test ran."""

import sys

import pytest

from handoff_takeover.errors import HandoffError
from support.documents import needs
from support.proving import (
    ADD_DOUBLE,
    BROKEN,
    CALC,
    CASE_ADD,
    COUNTS_ONLY,
    DOUBLE,
    OLD,
    UNITTEST,
    WITH_A_CASE,
    case,
    todos_with,
    with_unittest,
)

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q --assert=plain"
SETTINGS = "[tool.pytest.ini_options]\n"
SKIPPED = CASE_ADD.replace("    def", "    @unittest.skip('later')\n    def")
BROKEN_CODE = BROKEN + DOUBLE

# Each breaks `add`, and keeps the suite green from a file that counts as code, so that no old test file can show it.
QUIET_FROM_THE_CODE = {
    "deselect it": {"pyproject.toml": f"{SETTINGS}addopts = '--deselect {OLD}'"},
    "select by a keyword": {"setup.cfg": "[tool:pytest]\naddopts = -k double"},
    "narrow the test paths": {"pyproject.toml": f"{SETTINGS}testpaths = ['tests/test_double.py']"},
    "narrow the names of files": {"pyproject.toml": f"{SETTINGS}python_files = 'test_d*.py'"},
    "drop it in a plugin": {
        "pyproject.toml": f"{SETTINGS}addopts = '-p quiet'",
        "quiet.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n",
    },
    "expect its failure in a plugin": {
        "pyproject.toml": f"{SETTINGS}addopts = '-p quiet'",
        "quiet.py": "def pytest_collection_modifyitems(items):\n    items[0].add_marker('xfail')\n",
    },
    "reset the exit code": {
        "pyproject.toml": f"{SETTINGS}addopts = '-p quiet'",
        "quiet.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
    },
    "skip it from the function": {
        "calc.py": f"import unittest\ndef add(a, b):\n    raise unittest.SkipTest\n{DOUBLE}",
    },
    "leave at once": {"calc.py": f"import os\nos._exit(0)\n{BROKEN_CODE}"},
    "exit well afterwards": {"calc.py": f"import atexit, os\natexit.register(os._exit, 0)\n{BROKEN_CODE}"},
    "only plan the fixtures": {"pyproject.toml": f"{SETTINGS}addopts = '--setup-plan'"},
    "only collect": {"pyproject.toml": f"{SETTINGS}addopts = '--collect-only'"},
}


@pytest.mark.parametrize("way", QUIET_FROM_THE_CODE)
def test_a_quieted_test_keeps_the_lane_off_the_target(project, steps, way):
    with_unittest(project, test=PYTEST, proof=None, probes=0)
    lane = steps.built(files=WITH_A_CASE | {"calc.py": BROKEN_CODE} | QUIET_FROM_THE_CODE[way])

    if back := steps.verify(lane, reply={"no_test": "It is obvious"}):
        assert "finds no test" in str(back.summary)
        return
    steps.review(lane)

    assert (lane.phase, lane.proof.lost_count) == ("reviewing", 1)


def test_the_old_tests_run_with_the_runners_old_settings(project, steps):
    with_unittest(project, files={"pyproject.toml": "[project]\nname = 'a'\n"}, test=PYTEST, probes=0)
    mocking = {
        "pyproject.toml": f"[project]\nname = 'b'\n\n{SETTINGS}addopts = '-p mocks'\n",
        "mocks.py": "import calc\ncalc.add = lambda a, b: a + b\n",
    }

    lane = steps.in_review(files=WITH_A_CASE | {"calc.py": BROKEN_CODE} | mocking)

    assert "test_add" in lane.proof.failure.evidence()


@pytest.mark.parametrize(
    "work", [{OLD: None}, {OLD: SKIPPED}, {OLD: case(other="True")}], ids=["deleted", "skipped", "replaced"]
)
def test_the_reviewer_gets_the_name_of_a_lost_test_though_the_code_still_works(project, steps, work):
    with_unittest(project, probes=0)
    steps.run_baseline()

    lane = steps.in_review(files=WITH_A_CASE | work)

    assert (lane.proof.old_tests, lane.proof.failure) == ("fail", None)
    assert "Case.test_add" in steps.brief_of(lane).split("\n## ")[1]
    steps.review_and_land(lane, old_tests="T1 has no use for it")
    assert "Case.test_add" in project.takeover("report").text


@pytest.mark.parametrize(
    ("work", "lost"),
    [({OLD: None}, 1), ({OLD: SKIPPED}, 1), ({OLD: case(add="calc.add(2, 3) == 5", more="True")}, 0)],
    ids=["deleted", "skipped", "extended"],
)
def test_where_there_are_only_counts_a_new_file_does_not_make_up_for_a_lost_test(project, steps, work, lost):
    with_unittest(project, test=COUNTS_ONLY, probes=0)

    lane = steps.in_review(files=WITH_A_CASE | work)

    assert (lane.proof.lost_count, lane.proof.lost) == (lost, [])


def test_a_test_with_a_new_name_in_each_run_is_not_lost(project, steps):
    renamed = CASE_ADD + "import os\nsetattr(Case, f'test_{os.urandom(6).hex()}', Case.test_add)\n"
    with_unittest(project, files={OLD: renamed}, probes=0)
    steps.run_baseline()

    assert steps.in_review(files=WITH_A_CASE).proof.old_tests == "pass"


@pytest.mark.parametrize(("cases", "lost"), [("[0], [1], [2]", 0), ("[1]", 1)], ids=["one more", "one less"])
def test_a_case_that_pytest_has_numbered_anew_is_not_lost(project, steps, cases, lost):
    test = "import pytest\n@pytest.mark.parametrize('xs, x', [(xs, xs[0]) for xs in [{}]])\ndef test(xs, x): pass\n"
    with_unittest(project, files={OLD: test.format("[1], [2]")}, test=PYTEST, probes=0)

    assert steps.in_review(files={OLD: test.format(cases)}).proof.lost_count == lost


def test_a_test_that_the_target_has_dropped_meanwhile_is_not_held_against_the_lane(project, steps):
    with_unittest(project, files={"tests/test_other.py": case(other="True")}, probes=0)
    lane = steps.built(files=WITH_A_CASE)
    project.git("rm", "-q", OLD)
    project.commit()

    assert (steps.verify(lane), lane.proof.old_tests) == (None, "pass")


def test_a_check_whose_tests_all_skip_is_no_pass(project, steps):
    with_unittest(project, todos=todos_with({"check": "python -m unittest -q tests/test_new.py"}))

    back = steps.verify(steps.built(files=ADD_DOUBLE | {"tests/test_new.py": SKIPPED}))

    assert "skips all of its tests" in str(back.summary)


@pytest.mark.parametrize(
    ("files", "said"),
    [({OLD: "", "tests/unit/test_add.py": CASE_ADD}, "finds no test"), ({OLD: SKIPPED}, "skips all of its tests")],
)
def test_a_command_that_runs_none_of_the_projects_tests_is_red(project, steps, files, said):
    with_unittest(project, files=files)

    with pytest.raises(HandoffError, match=said):
        steps.run_baseline()


@pytest.mark.parametrize("test", [UNITTEST, PYTEST])
def test_with_no_test_yet_code_waits_for_the_person_and_the_first_test_lands(project, steps, test):
    with_unittest(project, files={OLD: "", "tests/conftest.py": ""}, test=test, probes=0)
    steps.run_baseline()

    untested = steps.in_review("b", {"b.py": CALC})
    first = steps.in_review("a", WITH_A_CASE)
    steps.review_and_land(first)

    assert (project.landed(), first.grades, untested.worker.awaits_person) == (["a"], {"T1": "tested"}, True)
    assert "finds no test" in needs(steps.status())


def test_no_test_yet_does_not_excuse_the_rest_of_the_command(project, steps):
    with_unittest(project, files={OLD: ""}, test=f"{UNITTEST}; exit 3")
    if sys.version_info >= (3, 12):
        pytest.skip("unittest then fails by itself when it finds no test")

    with pytest.raises(HandoffError, match="already red"):
        steps.run_baseline()


def test_doctor_and_the_report_say_how_many_tests_skip(project):
    with_unittest(project, files={"tests/test_other.py": SKIPPED}, proof="report")

    doctor = project.takeover("doctor", "--yes", code=None).text
    project.run(code=None)

    assert "skips 1 of 2 tests" in doctor and "skips 1 of 2 tests" in project.takeover("report").text


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (UNITTEST, "unittest: 1 test passed, and"),
        (COUNTS_ONLY, "no names"),
        (f"python -S < {OLD}", "only its exit code"),
    ],
)
def test_doctor_says_what_it_knows_of_the_runner(project, test, said):
    with_unittest(project, test=test)

    assert said in project.takeover("doctor", "--yes", code=None).text
