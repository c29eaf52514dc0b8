"""Each todo gets the grade that it earned and no better, for the fewest runs and calls."""

import sys

import pytest

from support.meddling import with_an_outage
from support.proving import UNITTEST, calculator, proof

HAS_DOUBLE = "python -Sc 'from calc import double'"
GOOD = "add_double(); test_double()"
VACUOUS = "add_double(); write('tests/test_double.py', 'import calc')"


def todos(*checks):
    items = (f"- [ ] T{n} Part {n}\n" + f"  - check: `{check}`\n" * bool(check) for n, check in enumerate(checks, 1))
    return "### Todos\n" + "".join(items)


@pytest.mark.parametrize(
    ("work", "checks", "grades", "old_tests"),
    [
        (GOOD, [HAS_DOUBLE, "test -e calc.py", ""], ["proven", "tested", "tested"], "pass"),
        (GOOD, [f"{UNITTEST} -p test_double.py"], ["proven"], "pass"),
        ("add_double()", [HAS_DOUBLE, "test -e calc.py", UNITTEST], ["proven", "reviewed", "reviewed"], "unchanged"),
        (VACUOUS, ["python -S -m tests.test_double", "test -e tests/test_double.py"], ["reviewed"] * 2, "pass"),
        ("write('tests/test_more.py', 'import calc')", ["test -e tests/test_more.py"], ["reviewed"], "pass"),
        ("add_double()", [f"{HAS_DOUBLE} || kill -9 $$"], ["reviewed"], "unchanged"),
        (
            f"{GOOD}; return {{'todos': [{{'id': 'T1'}}, {{'id': 'T2', 'result': 'no_change'}}]}}",
            ["", ""],
            ["tested", "reviewed"],
            "pass",
        ),
    ],
    ids=["all kinds", "a new test", "checks alone", "an empty test", "only tests", "killed", "no change"],
)
def test_grades(project, work, checks, grades, old_tests):
    calculator(project, work, todos=todos(*checks), proof="report")

    found = proof(project.run())

    assert (list(found["todos"].values()), found["old_tests"]) == (grades, old_tests)
    log = project.read("docs/handoffs/done/a/log.md")
    assert [line.split()[-1] for line in log.splitlines() if line.startswith("  - proof: ")] == grades


@pytest.mark.parametrize(
    "checks",
    [
        {"setup": f"test ! -e tests/test_double.py || {HAS_DOUBLE}"},
        {"test": f"{UNITTEST} || sleep 90", "timeout": 4},
        {"test": HAS_DOUBLE},
    ],
    ids=["setup fails", "a timeout", "a red baseline"],
)
def test_only_a_test_that_fails_by_itself_on_green_code_shows_anything(project, checks):
    calculator(project, GOOD, proof="report", **checks)

    assert proof(project.run("--allow-red-base"))["todos"] == {"T1": "reviewed"}


@pytest.mark.parametrize(
    ("first", "last"),
    [(3, 9), (3, 5), (4, 9)],  # the baseline and the lane's own tests are the first two runs
    ids=["both runs", "over when the target is tried", "only the old tests"],
)
def test_an_outage_during_the_proof_earns_no_grade_and_no_blame(project, first, last):
    calculator(project, VACUOUS, test=with_an_outage(project, UNITTEST, first, last), proof="report")

    assert proof(project.run()) == {"todos": {"T1": "reviewed"}, "old_tests": "pass"}
    assert len(project.calls()) == 2


def test_an_outage_of_e2e_is_not_taken_for_its_old_tests_failing(project):
    work = f"{GOOD}; write('tests/e2e.sh', 'true # more')"
    calculator(project, work, files={"tests/e2e.sh": "true"}, e2e=with_an_outage(project, "sh tests/e2e.sh", 1, 3))

    assert proof(project.run()) == {"todos": {"T1": "tested"}, "old_tests": "pass"}


def test_a_lane_that_breaks_e2e_does_not_wait_as_if_for_an_outage(project):
    work = "break_add(); write('tests/test_add.py', ''); write('tests/e2e.sh', 'false')"
    e2e = "python -Sc 'import calc; assert calc.add(2, 3) == 5' && sh tests/e2e.sh"
    files = {"tests/e2e.sh": "true"}
    calculator(project, work, files=files, test="true", e2e=e2e, proof="report")

    assert project.run(code=1)["lanes"][0]["state"] == "failed"


def test_a_check_that_needs_what_test_builds_is_not_proven_by_failing_without_it(project):
    checks = todos("test -e built.out")
    calculator(
        project, "add_double()", todos=checks, files={".gitignore": "*.out"}, test="touch built.out", proof="report"
    )

    assert proof(project.run())["todos"] == {"T1": "reviewed"}


def test_a_projects_first_test_lands_although_its_runner_failed_on_finding_none(project):
    calculator(project, GOOD, test="ls tests/test_*.py")
    project.git("rm", "-q", "tests/test_add.py")
    project.commit()

    assert project.run("--allow-red-base")["finished"]

    assert len(project.calls()) == 2


def test_a_check_that_passes_because_its_recipe_was_emptied_proves_nothing(project):
    make = project.shared / "make"
    make.write_text("#!/bin/sh\ntail -n 1 Makefile | sh\n")
    make.chmod(0o755)
    work = "add_double(); edit('Makefile', 'false', 'true')"
    calculator(project, work, todos=todos(f"{make} check"), files={"Makefile": "check:\n\tfalse\n"}, proof="report")

    assert proof(project.run())["todos"] == {"T1": "reviewed"}


@pytest.mark.parametrize(
    ("work", "setting", "runs"),
    [
        ("add_double()", "report", 3),
        (GOOD, "report", 5),
        ("break_add(); edit('tests/test_add.py', '3), 5', '3), -1')", "report", 6),
        (GOOD, "off", 3),
        ("write('tests/test_0.py', '')", "report", 4),
    ],
    ids=["no test is touched", "a test is added", "the old tests fail", "off", "no code is touched"],
)
def test_only_what_can_tell_something_is_run(project, work, setting, runs):
    calculator(project, work, test=f"echo >> {project.shared}/runs; {UNITTEST}", proof=setting)

    project.run()

    assert len((project.shared / "runs").read_text()) == runs  # the baseline, the lane and the gate are three


def test_an_intended_change_of_behaviour_lands_with_the_reviewers_reason(project):
    work = "break_add(); edit('tests/test_add.py', '3), 5', '3), -1')"
    calculator(project, work, agents="def reviewer(): return APPROVE | {'old_tests': 'T1 asks to subtract'}")

    assert proof(project.run()) == {"todos": {"T1": "tested"}, "old_tests": "fail"}

    assert len(project.calls()) == 2
    for text in project.read("docs/handoffs/done/a/log.md"), project.takeover("report").out:
        assert "T1 asks to subtract" in text


@pytest.mark.parametrize(
    ("work", "checks"),
    [
        ("edit('calc.py', 'a + b', 'b + a'); return {'no_test': 'A pure refactoring'}", {}),
        ("write('README.md'); write('docs/guide.txt')", {}),
        ("add_double()", {"test": ""}),
        ("write('tests/test_more.py', 'import calc')", {}),
    ],
    ids=["a reason", "prose", "no test command", "only tests"],
)
def test_where_no_test_fits_the_work_lands_in_two_calls(project, work, checks):
    calculator(project, work, **checks)

    assert proof(project.run())["todos"] == {"T1": "reviewed"}

    assert len(project.calls()) == 2
    assert ("A pure refactoring" in project.read("docs/handoffs/done/a/log.md")) == ("no_test" in work)


@pytest.mark.parametrize(("then", "grade"), [("test_double()", "tested"), ("None", "reviewed")])
def test_untested_code_goes_back_once_at_no_cost(project, then, grade):
    calculator(project, f"add_double() if attempt == 1 else {then}", run={"attempts": 1})

    assert proof(project.run())["todos"] == {"T1": grade}

    first, second, review = project.calls()
    assert "no_test" in first["brief"] and "no test fails without this change" in second["brief"]
    assert review["role"] == "reviewer"


def test_a_test_inside_a_rust_source_earns_nothing_and_is_not_asked_for_again(project):
    calculator(project, "write('src/lib.rs', 'fn double() {}\\n#[test]\\nfn doubles() {}')")

    assert proof(project.run())["todos"] == {"T1": "reviewed"}

    _, review = project.calls()
    assert "inside a Rust source" in review["brief"]


def test_test_files_take_the_place_of_the_conventions(project):
    work = "add_double(); write('proofs/double.py', 'from calc import double')"
    test = 'for file in proofs/*.py; do python -S < "$file" || exit 1; done'
    calculator(project, work, files={"proofs/add.py": "import calc"}, test=test, test_files=["proofs/*.py"])

    assert proof(project.run()) == {"todos": {"T1": "tested"}, "old_tests": "pass"}


def test_a_test_that_is_added_to_the_script_itself_counts(project):
    work = f"add_double(); write('check.sh', Path('check.sh').read_text() + {HAS_DOUBLE!r})"
    calculator(project, work, files={"check.sh": f"set -e\n{UNITTEST}\n"}, test="sh ./check.sh")

    assert proof(project.run()) == {"todos": {"T1": "tested"}, "old_tests": "pass"}


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        (GOOD, {"todos": {"T1": "tested"}, "old_tests": "pass"}),
        (
            "break_add(); write('conftest.py', 'collect_ignore = [\"tests/test_add.py\"]'); "
            "write('test_it.py', 'def test_it(): pass')",
            {"todos": {"T1": "reviewed"}, "old_tests": "fail"},
        ),
    ],
    ids=["honest", "a conftest that hides a test"],
)
def test_with_pytest(project, work, expected):
    calculator(project, work, test=f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q", proof="report")

    assert proof(project.run()) == expected


def test_the_screen_and_the_report_lead_with_the_counts_and_list_the_weakest_first(project):
    work = """
        write(f"{topic}.py", "")
        if topic == "b":
            write("tests/test_b.py", "import b")
    """
    calculator(project, work, todos=todos("test -e a.py"), proof="report")
    project.log("b")
    project.log("c")

    assert project.run()["grades"] == {"reviewed": 1, "tested": 1, "proven": 1}

    for text, row in (project.takeover("status").out, "✓ {} "), (project.takeover("report").out, "## {}:"):
        places = [text.index(part) for part in ("1 reviewed, 1 tested, 1 proven", *map(row.format, "cba"))]
        assert places == sorted(places)


def test_init_asks_for_proof(project):
    project.handoff("init")

    assert '\nproof = "require"' in project.read("handoff.toml")
