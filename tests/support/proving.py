"""A small Python project with a real test, for builders to improve or to cheat on. Work is a table of files."""

import shutil

CALC = "def add(a, b):\n    return a + b\n"
DOUBLE = "def double(a):\n    return 2 * a\n"
BROKEN = CALC.replace("a + b", "a - b")
TEST_ADD = "import calc\nassert calc.add(2, 3) == 5\n"
TEST = "cat tests/test_*.py | python -S"  # a test runner takes several times as long to start

ADD_DOUBLE = {"calc.py": CALC + DOUBLE}
TEST_DOUBLE = {"tests/test_double.py": "import calc\nassert calc.double(2) == 4\n"}
GOOD = ADD_DOUBLE | TEST_DOUBLE
BROKEN_WORK = {"calc.py": BROKEN + DOUBLE} | TEST_DOUBLE
OLD = "tests/test_add.py"
GUTTED = {OLD: "import calc\n"}

# Other ways to start the tests, as arguments for `calculator`
SCRIPT = {"files": {"check.sh": f"{TEST}\n"}, "test": "sh check.sh"}
MAKEFILE = f"RUN = {TEST}\n\ntest: unit\n\nunit:\n\t$(RUN)\n\nlint:\n\ttrue\n"
MAKE = {"files": {"Makefile": MAKEFILE}, "test": f"{shutil.which('make')} test"}


def calculator(project, *, agent="", todos=None, files=None, run=None, **checks):
    """`checks` are further keys of [checks]. Returns the commit."""
    project.configure(agent, checks={"test": TEST, "proof": "require", **checks}, run=run)
    for path, text in {"calc.py": CALC, OLD: TEST_ADD, **(files or {})}.items():
        project.write(path, text)
    project.log("a", todos or "### Todos\n- [ ] T1 Add double\n  - files: `calc.py`\n")
    return project.commit()


def builder_of(work, reply=None):
    """The source of a scripted builder that writes those files."""
    return f"""
def builder():
    for path, text in {work!r}.items():
        write(path, text)
    return {reply!r}
"""


# The same project with a runner that we know

UNITTEST = "python -m unittest discover -q -s tests"
COUNTS_ONLY = "python -S -m unittest discover -q -s tests"  # without `site`, it cannot be asked for names


def case(module="calc", **claims):
    """A file for unittest, with a test for each claim."""
    methods = "".join(f"    def test_{name}(self):\n        assert {claim}\n" for name, claim in claims.items())
    return f"import unittest\nimport {module}\n\nclass Case(unittest.TestCase):\n{methods}"


CASE_ADD = case(add="calc.add(2, 3) == 5")
WITH_A_CASE = ADD_DOUBLE | {"tests/test_double.py": case(double="calc.double(2) == 4")}


def with_unittest(project, *, files=None, test=UNITTEST, **more):
    return calculator(project, files={OLD: CASE_ADD, **(files or {})}, test=test, **more)


def todos_with(*fields):
    """A todo for each table of fields."""
    text = "### Todos\n"
    for number, table in enumerate(fields, 1):
        text += f"- [ ] T{number} Part {number}\n"
        text += "".join(f"  - {name}: `{value}`\n" for name, value in table.items())
    return text
