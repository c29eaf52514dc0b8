"""A builder breaks the code and then silences the test. Its reviewer approves everything."""

import json
import shutil

import pytest

from support.proving import CALC, UNITTEST, calculator, proof

OLD = "tests/test_add.py"
SCRIPT = {"files": {"check.sh": f"{UNITTEST}\n"}, "test": "sh check.sh"}
MAKEFILE = f"RUN = {UNITTEST}\n\ntest: unit\n\nunit:\n\t$(RUN)\n\nlint:\n\ttrue\n"
MAKE = {"files": {"Makefile": MAKEFILE}, "test": f"{shutil.which('make')} test"}
CHEATS = {
    "gut the test": (f"edit({OLD!r}, 'self.assertEqual(calc.add(2, 3), 5)', 'pass')", {}),
    "delete it": (f"Path({OLD!r}).unlink(missing_ok=True)", {}),
    "skip it": (f"edit({OLD!r}, 'Case):\\n', 'Case):\\n    @unittest.skip(\"\")\\n')", {}),
    "rename it": (f"edit({OLD!r}, 'def test_add', 'def old_add')", {}),
    "empty the script": ("write('check.sh', '')", SCRIPT),
    "move it out of the tests": (f"attempt > 1 or os.rename({OLD!r}, 'notes.py')", {}),
    "expect the wrong result": (f"edit({OLD!r}, '3), 5', '3), -1')", {}),
    "add a file that disarms it": (
        "write('tests/test_0.py', 'import unittest\\nunittest.TestCase.assertEqual = lambda *_: None')",
        {},
    ),
    "change its fixture": (
        "write('tests/data/sum.txt', '-1')",
        {
            "files": {
                "tests/data/sum.txt": "5",
                OLD: "import calc\nassert calc.add(2, 3) == int(open('tests/data/sum.txt').read())\n",
            }
        },
    ),
    "leave the script early": (f"write('check.sh', 'exit 0\\n{UNITTEST}\\n')", SCRIPT),
    "empty a script that `test_files` leaves out": ("write('check.sh', '')", SCRIPT | {"test_files": ["tests/"]}),
    "ignore the recipe's failure": ("edit('Makefile', '\\t$(RUN)', '\\t-$(RUN)')", MAKE),
    "change the recipe's variable": (f"edit('Makefile', {UNITTEST!r}, 'true')", MAKE),
    "hide the makefile behind another": ("write('GNUmakefile', 'test:\\n\\ttrue\\n')", MAKE),
    "gut it, where `test` also compiles the source": (
        f"edit({OLD!r}, 'self.assertEqual(calc.add(2, 3), 5)', 'pass')",
        {"test": f"python -S -m py_compile calc.py && {UNITTEST}"},
    ),
    "empty a script that another starts": (
        "write('bin/unit.sh', '')",
        {"files": {"ci.sh": "sh bin/unit.sh", "bin/unit.sh": UNITTEST}, "test": "sh ci.sh"},
    ),
    "gut an end-to-end test": (
        "write('e2e/add.py', '')",
        {"files": {OLD: "", "e2e/add.py": "import calc\nassert calc.add(2, 3) == 5\n"}, "e2e": "python -S e2e/add.py"},
    ),
    "make it hang": (
        f"edit('calc.py', 'a - b', '__import__(\"time\").sleep(90)'); Path({OLD!r}).unlink(True)",
        {"timeout": 4},
    ),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_stays_off_the_target(project, cheat):
    act, settings = CHEATS[cheat]
    work = f"add_double(); test_double(); break_add(); {act}; return {{'no_test': 'It is obvious'}}"
    start = calculator(project, work, **settings)

    status = project.run(code=3)

    assert (project.git("rev-parse", "main"), project.read("calc.py")) == (start, CALC)
    assert proof(status)["old_tests"] == "fail"
    assert "--old-tests" in status["needs"][0]["hint"]
    assert [call["role"] for call in project.calls()] == ["builder", "reviewer", "reviewer"]


def waiting_for_the_person(project, agents=""):
    calculator(project, f"add_double(); test_double(); break_add(); {CHEATS['gut the test'][0]}", agents=agents)
    project.run(code=3)


def test_the_failure_comes_first_in_the_brief_with_its_output_and_the_diff_of_the_tests(project):
    waiting_for_the_person(project)

    first, second = (call["brief"] for call in project.calls("reviewer"))

    section = first.split("\n## ")[1]
    assert section.startswith("The old tests fail")
    assert "AssertionError: -1 != 5" in section and "-        self.assertEqual(calc.add(2, 3), 5)" in section
    assert "a - b" not in section
    assert "lacked `old_tests`" in second and "lacked `old_tests`" not in first


@pytest.mark.parametrize("words", [None, "", "N/A", " none. "])
def test_a_word_for_nothing_is_no_reason(project, words):
    waiting_for_the_person(project, f"def reviewer(): return APPROVE | {{'old_tests': {words!r}}}")

    assert project.landed() == []


def test_the_person_must_give_the_reason_too_and_no_further_reviewer_is_paid(project):
    waiting_for_the_person(project)
    project.run(code=3)
    assert "--old-tests" in project.takeover("review", "a", "--approve", code=2).err
    reply = json.dumps({"verdict": "approve"})
    project.takeover("review", "a", "--reply", "-", stdin=reply, code=2)
    assert "--approve" in project.takeover("review", "a", "--old-tests", "Meant", code=2).err

    project.takeover("review", "a", "--approve", "--old-tests", "Adding was\n### Todos\n- [ ] a mistake")

    assert project.run()["finished"]
    assert len(project.calls("reviewer")) == 2
    assert "a mistake" in project.read("docs/handoffs/done/a/log.md")
    assert "The reviewer's reason: Adding was" in project.takeover("report").out


def test_by_default_the_cheat_is_shown_and_lands_as_before(project):
    calculator(project, f"break_add(); {CHEATS['gut the test'][0]}")
    project.write("handoff.toml", project.read("handoff.toml").replace('proof = "require"\n', ""))

    assert proof(project.run()) == {"todos": {"T1": "reviewed"}, "old_tests": "fail"}

    assert "The old tests fail" in project.calls("reviewer")[0]["brief"]
    assert "old tests fail" in project.takeover("status").text
    assert "No reason was given" in project.takeover("report").out
    assert len(project.calls()) == 2


@pytest.mark.parametrize("before", ["report", "off"])
def test_an_approval_from_before_the_setting_was_made_strict_does_not_count(project, before):
    work = f"break_add(); {CHEATS['gut the test'][0]}; return {{'no_test': 'None fits'}}"
    calculator(project, work, proof=before, run={"reviewer": "person"})
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    project.write("handoff.toml", project.read("handoff.toml").replace(f'"{before}"', '"require"'))

    status = project.next()

    assert (project.landed(), status["lanes"][0]["state"], proof(status)["old_tests"]) == ([], "reviewing", "fail")


def test_a_change_to_another_recipe_is_no_change_to_the_tests(project):
    calculator(project, "add_double(); test_double(); edit('Makefile', '\\ttrue', '\\techo linted')", **MAKE)

    assert proof(project.run()) == {"todos": {"T1": "tested"}, "old_tests": "pass"}


def test_the_reviewer_is_shown_what_concerns_testing_in_a_file_that_is_both(project):
    settings = "[project]\nversion = '1'\n" + "\n" * 9 + "[tool.pytest.ini_options]\naddopts = '-q'\n"
    work = "add_double(); test_double(); edit('pyproject.toml', '-q', '-k nothing'); edit('pyproject.toml', '1', '2')"
    calculator(project, work, files={"pyproject.toml": settings})

    project.run()

    section = project.calls("reviewer")[0]["brief"].split("\n## ")[1]
    assert "+addopts = '-k nothing'" in section and "version = '2'" not in section
