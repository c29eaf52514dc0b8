"""A grade is one todo's own, and a shallow failure earns none."""

import pytest

from handoff_takeover.core.jobs import verify
from handoff_takeover.core.takeover import CheckOutage
from support.proving import ADD_DOUBLE, CALC, OLD, WITH_A_CASE, case, todos_with, with_unittest

TAX = {"tax.py": "def tax(x):\n    return x // 20\n"}
TEST_TAX = {"tests/test_tax.py": case("tax", tax="tax.tax(100) == 5")}
ONLY_IMPORTS = {"tests/test_tax.py": case("tax", tax="tax.tax")}
RUN_TEST_TAX = "python -m unittest -q tests/test_tax.py"
NEEDS_LATVIAN = case("os", lv="os.path.exists('lv.txt') or self.skipTest('It is not translated')")
DOCTESTS = "import doctest, calc\ndef load_tests(*_):\n    return doctest.DocTestSuite(calc)\n"


def grades(project, steps, todos, work, **settings):
    with_unittest(project, todos=todos_with(*todos), proof="report", probes=0, **settings)
    return list(steps.in_review(files=work).grades.values())


def test_each_todo_is_graded_by_its_own_files(project, steps):
    todos = [{"files": name} for name in ("tax.py", "fee.py", "GUIDE.md", "never_made.py", "tax.py")]
    todos.append({"files": "fee.py", "check": RUN_TEST_TAX})
    work = TAX | TEST_TAX | {"fee.py": "FEE = 3\n", "GUIDE.md": "Tax"}

    assert grades(project, steps, todos, work) == ["tested", "reviewed", "reviewed", "reviewed", "tested", "reviewed"]


def test_a_todo_that_only_the_old_tests_need_is_not_tested(project, steps):
    work = TAX | TEST_TAX | {"calc.py": f"import helper\n{CALC}", "helper.py": "X = 1\n"}
    todos = [{"files": "tax.py"}, {"files": "helper.py"}, {"files": "calc.py"}]

    assert grades(project, steps, todos, work) == ["tested", "reviewed", "reviewed"]


def test_a_row_that_is_added_to_an_old_test_is_a_new_test(project, steps):
    rows = "import unittest, calc\nROWS = [\n{}]\nclass Case(unittest.TestCase):\n"
    rows += "    def test(self):\n        assert all(calc.add(a, b) == total for a, b, total in ROWS)\n"
    work = TAX | TEST_TAX | {"calc.py": CALC.replace("+ b", "+ (b or 0)"), OLD: rows.format("(1, None, 1),\n")}
    todos = [{"files": "calc.py"}, {"files": "tax.py"}]

    assert grades(project, steps, todos, work, files={OLD: rows.format("")}) == ["tested", "tested"]


@pytest.mark.parametrize(("test", "grade"), [(TEST_TAX, "proven"), (ONLY_IMPORTS, "reviewed")])
def test_a_test_that_passes_on_empty_functions_earns_nothing(project, steps, test, grade):
    assert grades(project, steps, [{"check": RUN_TEST_TAX}], TAX | test) == [grade]


def test_a_constant_can_be_proven_beside_a_function_that_no_test_calls(project, steps):
    work = {"tax.py": "RATE = 5\n" + TAX["tax.py"], "tests/test_tax.py": case("tax", rate="tax.RATE == 5")}

    assert grades(project, steps, [{}], work) == ["tested"]


@pytest.mark.parametrize(
    ("check", "work", "grade"),
    [
        ("sh scripts/check_tax.sh", {"scripts/check_tax.sh": "exit 0"}, "reviewed"),
        ("sh scripts/check_tax.sh", TAX | {"scripts/check_tax.sh": "exit 0"}, "reviewed"),
        ("sh scripts/check_tax.sh", TAX | {"scripts/check_tax.sh": "grep 20 tax.py"}, "proven"),
        ("python migrate.py", {"migrate.py": "X = 1"}, "reviewed"),
        ("python -m tools.audit", {"tools/audit.py": "X = 1"}, "reviewed"),
        ("sh hello.sh | grep Hello", {"hello.sh": "echo Hello"}, "proven"),
        ("sh deploy.sh", {"deploy.sh": "echo mended"}, "proven"),
    ],
)
def test_a_check_that_is_itself_all_that_was_written_earns_nothing(project, steps, check, work, grade):
    assert grades(project, steps, [{"check": check}], work, files={"deploy.sh": "exit 1"}) == [grade]


@pytest.mark.parametrize(("example", "grade"), [("double(2)\n    4", "tested"), ("2 + 2\n    4", "reviewed")])
def test_a_doctest_counts_if_it_needs_its_function(project, steps, example, grade):
    double = f'def double(a):\n    """\n    >>> {example}\n    """\n    return 2 * a\n'

    assert grades(project, steps, [{}], {"calc.py": CALC + double}, files={"tests/test_docs.py": DOCTESTS}) == [grade]


def test_a_function_that_its_doctest_needs_is_not_unguarded(project, steps):
    with_unittest(project, files={"tests/test_docs.py": DOCTESTS})
    double = 'def double(a):\n    """\n    >>> double(2)\n    4\n    """\n    return 2 * a\n'
    half = 'def half(a):\n    """\n    >>> 4 // 2\n    2\n    """\n    return a // 2\n'

    assert list(map(str, steps.in_review(files={"calc.py": CALC + double + half}).proof.unguarded)) == ["calc.py:9"]


def test_a_doctest_that_expects_something_else_now_is_an_old_test_that_fails(project, steps):
    half = 'def half(a):\n    """\n    >>> half(3)\n    {}\n    """\n    return a {} 2\n'
    with_unittest(project, files={"calc.py": CALC + half.format(1.5, "/"), "tests/test_docs.py": DOCTESTS}, probes=0)

    lane = steps.in_review(files=WITH_A_CASE | {"calc.py": WITH_A_CASE["calc.py"] + half.format(1, "//")})

    assert "half(3)" in lane.proof.failure.evidence()


def test_a_test_that_skips_itself_without_the_change_earns_nothing_and_holds_nothing_up(project, steps):
    with_unittest(project, proof=None)

    lane = steps.in_review(files={"lv.txt": "Sveiki\n", "tests/test_lv.py": NEEDS_LATVIAN})

    assert (lane.grades, lane.worker.awaits_person) == ({"T1": "reviewed"}, False)
    assert "skip themselves" in steps.brief_of(lane)


def test_a_place_without_which_a_test_skips_is_not_unguarded(project, steps):
    with_unittest(project)

    lane = steps.in_review(files=WITH_A_CASE | {"lv.txt": "Sveiki\n", "tests/test_lv.py": NEEDS_LATVIAN})

    assert (lane.proof.unguarded, lane.proof.probing.probed) == ([], 3)


@pytest.mark.parametrize(("line", "is_asked"), [("# Sums", False), ("ZERO = 0  # Sums", True)])
def test_no_test_is_asked_for_a_comment(project, steps, line, is_asked):
    with_unittest(project)

    assert bool(steps.verify(steps.built(files={"calc.py": f"{line}\n{CALC}"}))) is is_asked


def passing_at(project, *turns):
    """A claim that is true in those of its runs, counted from 1."""
    tally = project.shared / "tally"
    tally.touch()
    return f"calc.double and open('{tally}', 'a').write('x') and len(open('{tally}').read()) in {turns}"


def test_a_new_test_that_comes_and_goes_sends_the_lane_back(project, steps):
    with_unittest(project)
    lane = steps.built(files=ADD_DOUBLE | {"tests/test_new.py": case(new=passing_at(project, 2))})

    back = steps.verify(lane)

    assert "only some of the time" in str(back.summary) and "test_new" in back.evidence


def test_a_new_test_that_stops_passing_first_waits_as_in_an_outage(project, steps):
    with_unittest(project)
    lane = steps.built(files=ADD_DOUBLE | {"tests/test_new.py": case(new=passing_at(project, 1))})

    with pytest.raises(CheckOutage):
        steps.verify(lane)
    (project.shared / "tally").write_text("")
    verify.verify(steps.takeover, lane)

    assert "only some of the time" in str(lane.returns[-1].summary)


def test_an_old_test_that_comes_and_goes_is_not_held_against_the_lane(project, steps):
    comes_and_goes = case(old=f"not hasattr(calc, 'double') or {passing_at(project, 2)}")
    with_unittest(project, files={OLD: comes_and_goes})

    with pytest.raises(CheckOutage):
        steps.verify(steps.built(files=WITH_A_CASE))


def test_proof_is_required_of_the_lane_and_not_of_each_todo(project, steps):
    with_unittest(project, todos=todos_with({"files": "calc.py"}, {"files": "tax.py"}), proof=None)

    lane = steps.in_review(files=WITH_A_CASE | TAX)

    assert (lane.grades, lane.worker.awaits_person) == ({"T1": "tested", "T2": "reviewed"}, False)
