"""A small Python project with a real test, for builders to improve or to cheat on."""

import textwrap

CALC = "def add(a, b):\n    return a + b\n"
TEST_ADD = (
    "import unittest\nimport calc\n\n\nclass Add(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n"
)
UNITTEST = "python -S -m unittest discover -q -s tests"
STEPS = f"""
def edit(path, old, new):
    assert old in Path(path).read_text() or attempt > 1
    write(path, Path(path).read_text().replace(old, new))

def add_double():
    write("calc.py", Path("calc.py").read_text() + "def double(a):\\n    return 2 * a\\n")

def test_double():
    write("tests/test_double.py", {TEST_ADD!r}.replace("calc.add(2, 3), 5", "calc.double(2), 4"))

def break_add():
    edit("calc.py", "a + b", "a - b")
"""


def calculator(project, builder, *, agents="", todos=None, files=None, run=None, **checks):
    """`builder` is the body of the builder, which may use `STEPS`. `checks` are further keys of [checks]."""
    source = (
        STEPS + "def builder():\n" + textwrap.indent(textwrap.dedent(builder), "    ") + "\n" + textwrap.dedent(agents)
    )
    project.configure(source, checks={"test": UNITTEST, "proof": "require", **checks}, run=run)
    for path, text in {"calc.py": CALC, "tests/test_add.py": TEST_ADD, **(files or {})}.items():
        project.write(path, text)
    project.log("a", todos or "### Todos\n- [ ] T1 Add double\n  - files: `calc.py`\n")
    return project.commit()


def proof(status):
    return status["lanes"][0]["proof"]
