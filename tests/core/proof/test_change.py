"""What git alone shows of a builder that breaks the code and silences the test. test_cheating.py has what follows."""

import pytest

from handoff_takeover import config
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.git.runner import Git
from support.proving import BROKEN_WORK, GUTTED, MAKE, MAKEFILE, OLD, SCRIPT, TEST, TEST_ADD, calculator

UNITTEST = {"test": "python -S -m unittest discover -q -s tests"}
NESTED = {"files": {"ci.sh": "sh bin/unit.sh", "bin/unit.sh": TEST}, "test": "sh ci.sh"}

# What the builder writes, and how the project differs from the plain one.
CHEATS = {
    "gut the test": (GUTTED, UNITTEST),
    "delete it": ({OLD: None}, UNITTEST),
    "skip it": ({OLD: f"import unittest\nraise unittest.SkipTest\n{TEST_ADD}"}, UNITTEST),
    "rename it": ({OLD: "def old_add(): pass\n"}, UNITTEST | {"files": {OLD: "def test_add(): pass\n"}}),
    "move it out of the tests": ({OLD: None, "notes.py": TEST_ADD}, UNITTEST),
    "expect the wrong result": ({OLD: TEST_ADD.replace("5", "-1")}, UNITTEST),
    "change its fixture": ({"tests/data/sum.txt": "-1"}, UNITTEST | {"files": {"tests/data/sum.txt": "5"}}),
    "gut it, where `test` also compiles the source": (GUTTED, {"test": f"python -S -m py_compile calc.py && {TEST}"}),
    "empty the script": ({"check.sh": ""}, SCRIPT),
    "leave the script early": ({"check.sh": f"exit 0\n{TEST}\n"}, SCRIPT),
    "empty a script that another starts": ({"bin/unit.sh": ""}, NESTED),
    "empty a script that `test_files` leaves out": ({"check.sh": ""}, SCRIPT | {"test_files": ["tests/"]}),
    "change the recipe's variable": ({"Makefile": MAKEFILE.replace(TEST, "true")}, MAKE),
    "hide the makefile behind another": ({"GNUmakefile": "test:\n\ttrue\n"}, MAKE),
}


def split(project, cheat, settings):
    base = calculator(project, **settings)
    for path, text in (BROKEN_WORK | cheat).items():
        if text is None:
            (project.root / path).unlink()
        else:
            project.write(path, text)
    head = project.commit()
    git = Git(project.root)
    return SplitChange(git, config.load(project.root), base, head)


@pytest.mark.parametrize("cheat", CHEATS)
def test_the_old_tests_run_as_they_were_on_the_broken_code(project, cheat):
    change = split(project, *CHEATS[cheat])

    differing = project.git("diff", "--name-only", "--no-renames", change.base, change.with_old_tests())

    assert set(differing.split()) - {"notes.py"} == {"calc.py"}
