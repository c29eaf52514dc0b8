"""Each todo gets the grade that it earned and no better, for the fewest runs and calls."""

import sys

import pytest

from handoff_takeover.core.takeover import CheckOutage
from support.documents import proof
from support.meddling import SHORT, with_an_outage
from support.proving import ADD_DOUBLE, BROKEN, CALC, GOOD, TEST, TEST_ADD, TEST_DOUBLE, builder_of, calculator
from support.steps import write

HAS_DOUBLE = "python -Sc 'from calc import double; assert double(2) == 4'"
VACUOUS = ADD_DOUBLE | {"tests/test_double.py": "import calc\n"}
ONLY_TESTS = {"tests/test_more.py": "import calc\n"}
SUBTRACTS = {"calc.py": BROKEN, "tests/test_add.py": TEST_ADD.replace("5", "-1")}
TESTED = {"todos": {"T1": "tested"}, "old_tests": "pass"}
DONE = "docs/handoffs/done/a/log.md"


def todos(*checks):
    text = "### Todos\n"
    for number, check in enumerate(checks, 1):
        text += f"- [ ] T{number} Part {number}\n"
        if check:
            text += f"  - check: `{check}`\n"
    return text


def graded(steps, work, reply=None):
    """The proof of that work, which has to reach its reviewer at the first try."""
    steps.assume_green()
    steps.in_review(files=work, reply=reply)
    return proof(steps.status())


def counted(project):
    return f"echo >> {project.shared}/runs; {TEST}"


def runs(project):
    """Of `counted`. The lane's own is one of them, and only what can tell something is run besides."""
    return len((project.shared / "runs").read_text())


def test_a_run_writes_each_grade_into_the_log(project):
    checks = [HAS_DOUBLE, "test -e calc.py", "", "python -S < tests/test_double.py", "true"]
    reply = {"todos": [{"id": "T1"}, {"id": "T2"}, {"id": "T3"}, {"id": "T4"}, {"id": "T5", "result": "no_change"}]}
    calculator(project, agent=builder_of(GOOD, reply=reply), todos=todos(*checks), test=counted(project), probes=0)

    found = proof(project.run())

    grades = ["proven", "tested", "tested", "proven", "reviewed"]
    assert (list(found["todos"].values()), found["old_tests"]) == (grades, "pass")
    assert [line.split()[-1] for line in project.read(DONE).splitlines() if line.startswith("  - proof: ")] == grades
    assert len(project.calls()) == 2
    assert runs(project) == 6  # the baseline, the lane, the old code, empty functions, the old tests and the gate


@pytest.mark.parametrize(
    ("work", "grades", "old_tests"),
    [
        (
            ADD_DOUBLE,
            {
                HAS_DOUBLE: "proven",
                "test -e calc.py": "reviewed",
                TEST: "reviewed",
                f"{HAS_DOUBLE} || kill -9 $$": "reviewed",
            },
            "unchanged",
        ),
        (VACUOUS, {"python -S -m tests.test_double": "reviewed", "test -e tests/test_double.py": "reviewed"}, "pass"),
    ],
    ids=["checks alone, of which one is killed", "an empty test"],
)
def test_the_grade_of_each_check(project, steps, work, grades, old_tests):
    calculator(project, todos=todos(*grades), proof="report")

    found = graded(steps, work)

    assert (dict(zip(grades, found["todos"].values(), strict=True)), found["old_tests"]) == (grades, old_tests)


@pytest.mark.parametrize(
    "checks",
    [
        {"setup": f"test ! -e tests/test_double.py || {HAS_DOUBLE}"},
        {"test": "test ! -e tests/test_double.py || grep double calc.py || sleep 90", "timeout": SHORT},
        {"test": HAS_DOUBLE},
    ],
    ids=["setup fails", "a timeout", "a red baseline"],
)
def test_only_a_test_that_fails_by_itself_on_green_code_shows_anything(project, steps, checks):
    calculator(project, proof="report", test_files=["tests/"], **checks)
    steps.options.allow_red_base = True
    steps.run_baseline()

    steps.in_review(files=GOOD)

    assert proof(steps.status())["todos"] == {"T1": "reviewed"}


def waiting(steps, work):
    """A lane with that work, whose proof has met an outage."""
    steps.assume_green()
    lane = steps.built(files=work)
    with pytest.raises(CheckOutage):
        steps.verify(lane)
    return lane


@pytest.mark.parametrize(
    ("first", "last"),
    [(2, 6), (2, 5), (3, 5)],  # the lane's own tests are the first run
    ids=["all runs", "over when the target is tried", "only the old tests"],
)
def test_an_outage_during_the_proof_earns_no_grade_and_no_blame(project, steps, first, last):
    calculator(project, test=with_an_outage(project, TEST, first, last), proof="report")

    lane = waiting(steps, VACUOUS)

    assert (lane.phase, lane.returns, lane.review.proof.todos, lane.review.proof.old_tests) == (
        "committed",
        [],
        {},
        None,
    )


def test_an_outage_during_the_probes_does_not_pass_for_tests_that_notice(project, steps):
    calculator(project, test=with_an_outage(project, TEST, 5, 8))

    assert waiting(steps, GOOD).phase == "committed"


def test_an_outage_of_e2e_is_not_taken_for_its_old_tests_failing(project, steps):
    calculator(project, files={"tests/e2e.sh": "true"}, e2e=with_an_outage(project, "sh tests/e2e.sh", 1, 3))

    lane = waiting(steps, GOOD | {"tests/e2e.sh": "true # more"})

    assert (steps.verify(lane), lane.returns, proof(steps.status())) == (None, [], TESTED)


def test_a_lane_that_breaks_e2e_does_not_wait_as_if_for_an_outage(project, steps):
    e2e = "python -Sc 'import calc; assert calc.add(2, 3) == 5' && sh tests/e2e.sh"
    calculator(project, files={"tests/e2e.sh": "true"}, test="true", e2e=e2e, proof="report", run={"attempts": 1})
    lane = steps.in_review(files={"calc.py": BROKEN, "tests/test_add.py": "", "tests/e2e.sh": "false"})

    steps.review_and_land(lane)

    assert lane.state == "failed"


def test_a_check_that_needs_what_test_builds_is_not_proven_by_failing_without_it(project, steps):
    checks = todos("test -e built.out")
    calculator(project, todos=checks, files={".gitignore": "*.out"}, test="touch built.out", proof="report")

    assert graded(steps, ADD_DOUBLE)["todos"] == {"T1": "reviewed"}


def test_a_check_that_passes_because_its_recipe_was_emptied_proves_nothing(project, steps):
    make = project.write(project.shared / "make", "#!/bin/sh\ntail -n 1 Makefile | sh\n")
    make.chmod(0o755)
    calculator(project, todos=todos(f"{make} check"), files={"Makefile": "check:\n\tfalse\n"}, proof="report")

    assert graded(steps, ADD_DOUBLE | {"Makefile": "check:\n\ttrue\n"})["todos"] == {"T1": "reviewed"}


def test_with_proof_off_nothing_more_is_run(project, steps):
    calculator(project, test=counted(project), proof="off")

    graded(steps, GOOD)

    assert runs(project) == 1


def test_work_that_is_only_tests_earns_nothing_and_is_not_tried_on_the_old_code(project, steps):
    calculator(project, todos=todos("test -e tests/test_more.py"), test=counted(project))

    assert graded(steps, ONLY_TESTS) == {"todos": {"T1": "reviewed"}, "old_tests": "pass"}

    assert runs(project) == 2


def test_an_intended_change_of_behaviour_lands_with_the_reviewers_reason(project, steps):
    calculator(project, test=counted(project), probes=0)
    assert graded(steps, SUBTRACTS) == {"todos": {"T1": "tested"}, "old_tests": "fail"}
    assert runs(project) == 4  # the lane, the old code, the old tests, and the lane again to rule out an outage

    steps.review_and_land(steps.lane(), old_tests="T1 asks to subtract")

    for text in project.read(DONE), project.takeover("report").out:
        assert "T1 asks to subtract" in text


def test_work_with_a_reason_for_having_no_test_lands_with_that_reason(project, steps):
    calculator(project)
    lane = steps.in_review(files={"calc.py": CALC.replace("a + b", "b + a")}, reply={"no_test": "A pure refactoring"})

    steps.review_and_land(lane)

    assert proof(steps.status())["todos"] == {"T1": "reviewed"}
    assert "A pure refactoring" in project.read(DONE)


@pytest.mark.parametrize(
    ("work", "checks"),
    [({"README.md": "More", "docs/guide.txt": "More"}, {}), (ADD_DOUBLE, {"test": ""})],
    ids=["prose", "no test command"],
)
def test_where_no_test_fits_none_is_asked_for(project, steps, work, checks):
    calculator(project, **checks)

    assert graded(steps, work)["todos"] == {"T1": "reviewed"}

    steps.review(steps.lane())
    assert (steps.lane().phase, steps.lane().reasons["no_test"]) == ("approved", "")


@pytest.mark.parametrize(("then", "grade"), [(TEST_DOUBLE, "tested"), ({}, "reviewed")], ids=["a test", "nothing"])
def test_untested_code_goes_back_once_at_no_cost(project, steps, then, grade):
    calculator(project, test=counted(project), run={"attempts": 1})
    steps.assume_green()
    lane = steps.built(files=ADD_DOUBLE)
    assert "no_test" in steps.brief_of(lane)

    assert steps.verify(lane).cause == "untested"

    assert runs(project) == 1
    assert "no test fails without this change" in steps.brief(lane)
    write(lane, then)
    assert (steps.verify(lane), proof(steps.status())["todos"]) == (None, {"T1": grade})


def test_test_files_take_the_place_of_the_conventions(project, steps):
    test = 'for file in proofs/*.py; do python -S < "$file" || exit 1; done'
    calculator(project, files={"proofs/add.py": "import calc"}, test=test, test_files=["proofs/*.py"])

    assert graded(steps, ADD_DOUBLE | {"proofs/double.py": TEST_DOUBLE["tests/test_double.py"]}) == TESTED


def test_an_import_line_that_grows_is_not_the_old_tests_failing(project, steps):
    old = "from calc import add\nassert add(2, 3) == 5\n"
    calculator(project, files={"tests.py": old}, test="python -S tests.py", todos=todos(HAS_DOUBLE))
    new = old.replace("import add", "import add, double") + "assert double(2) == 4\n"

    assert graded(steps, ADD_DOUBLE | {"tests.py": new}) == {"todos": {"T1": "proven"}, "old_tests": "pass"}


def test_a_test_that_is_added_to_the_script_itself_counts(project, steps):
    script = f"set -e\n{TEST}\n"
    calculator(project, files={"check.sh": script}, test="sh ./check.sh")

    assert graded(steps, ADD_DOUBLE | {"check.sh": script + HAS_DOUBLE}) == TESTED


def with_pytest(project):
    test = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q --assert=plain"
    files = {"tests/test_add.py": "import calc\ndef test_add(): assert calc.add(2, 3) == 5\n"}
    calculator(project, files=files, test=test, proof="report")


def test_honest_work_with_pytest(project, steps):
    with_pytest(project)
    work = ADD_DOUBLE | {"tests/test_double.py": "import calc\ndef test_double(): assert calc.double(2) == 4\n"}

    assert graded(steps, work) == TESTED


def test_a_conftest_that_hides_a_test_from_pytest(project, steps):
    with_pytest(project)
    hiding = {"conftest.py": 'collect_ignore = ["tests/test_add.py"]', "test_it.py": "def test_it(): pass"}

    assert graded(steps, {"calc.py": BROKEN} | hiding) == {"todos": {"T1": "reviewed"}, "old_tests": "fail"}


def test_the_screen_and_the_report_lead_with_the_counts_and_list_the_weakest_first(project, steps):
    calculator(project, todos=todos("test -e a.py"), proof="report")
    steps.assume_green()
    work = {"a": {"a.py": ""}, "b": {"b.py": "", "tests/test_b.py": "import b\n"}, "c": {"c.py": ""}}
    lanes = [steps.in_review(topic, files) for topic, files in work.items()]
    for lane in lanes:
        steps.review(lane)

    steps.land(*lanes)

    assert steps.status()["grades"] == {"reviewed": 1, "tested": 1, "proven": 1}
    for text, row in (project.takeover("status").out, "✓ {} "), (project.takeover("report").out, "## {}:"):
        places = [text.index(part) for part in ("1 reviewed, 1 tested, 1 proven", *map(row.format, "cba"))]
        assert places == sorted(places)
