"""Which parts of a changed source file can be taken away, and what is left without each."""

from difflib import SequenceMatcher

import pytest

from handoff_takeover.sources.edits import Edit
from handoff_takeover.sources.source import Source

RUST_TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn it() {\n        assert!(true);\n    }\n}\n"


def edit(path, old, new):
    opcodes = SequenceMatcher(None, old.split("\n"), new.split("\n"), autojunk=False).get_opcodes()
    hunks = [(range(a, b), range(c, d)) for kind, a, b, c, d in opcodes if kind != "equal"]
    return Edit(Source(path, old), Source(path, new), hunks)


def emptied(path, text):
    return edit(path, "", text).with_new_functions_emptied()


def test_each_hunk_is_taken_back_alone_and_is_named_by_its_first_line_of_code():
    change = edit("a.py", "A = 1\nB = 2\nC = 3\nD = 4\n", "A = 5\nB = 2\n\n# Why\nX = 0\nY = 0\nC = 3\n")

    assert [(part.line, part.size, change.without(part)) for part in change.hunks_of_code()] == [
        (1, 1, "A = 1\nB = 2\n\n# Why\nX = 0\nY = 0\nC = 3\n"),
        (5, 2, "A = 5\nB = 2\nC = 3\n"),
        (7, 1, "A = 5\nB = 2\n\n# Why\nX = 0\nY = 0\nC = 3\nD = 4\n"),
    ]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x = 1\n", "# One\nx = 1  # noqa\n\n"),
        (
            "a.py",
            'def f():\n    """Old."""\n    return 1\n',
            'def f():\n    """New.\n\n    More.\n    """\n    return 1\n',
        ),
        ("a.py", "\ufeffx = 1\r\n", '\ufeffx = 1\r\n"""Why."""\r\n'),
        ("a.ts", "let x = 1;\n", "/**\n * One\n */\nlet x = 1; // one\n"),
        ("a.rs", "fn f() {}\n", "/// Does nothing\nfn f() {}\n"),
        ("Makefile", "all:\n", "# 全部\nall:\n"),
        ("a.sql", "select 1;\n", "-- One\nselect 1;\n"),
        ("a.html", "<p>\n", "<!-- A\nparagraph -->\n<p>\n"),
    ],
)
def test_comments_are_not_probed(path, old, new):
    assert edit(path, old, new).hunks_of_code() == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x = 'a # b'\n", "x = 'a # c'\n"),
        ("a.py", 'run(\n    """\n    a\n    """\n)\n', 'run(\n    """\n    b\n    """\n)\n'),
        ("a.py", "if x:\n    a()\nb()\n", "if x:\n    a()\n    b()\n"),
        ("a.js", 'get("http://a")\n', 'get("http://b")\n'),
        ("a.c", "#define A 1\n", "#define A 2\n"),
        ("a.css", "p { color: #111 }\n", "p { color: #222 }\n"),
        ("a.sh", "#!/bin/sh\n", "#!/bin/bash\n"),
        ("a.unknown", "# a\n", "# b\n"),
    ],
)
def test_what_only_looks_like_a_comment_is_code(path, old, new):
    assert len(edit(path, old, new).hunks_of_code()) == 1


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "def 稅(x='稅'): return x\n", "def 稅(x='稅'): pass\n"),
        (
            "a.py",
            "@cache\nasync def f(\n    x,\n):\n    a()\n    b()\n",
            "@cache\nasync def f(\n    x,\n):\n    pass\n",
        ),
        ("a.py", "class A:\n\tdef f(s):\n\t\t@d\n\t\tdef g(): 1\n", "class A:\n\tdef f(s):\n\t\tpass\n"),
        ("a.py", "def f():\r\n    a()\r\nx = 1\r\n", "def f():\r\n    pass\nx = 1\r\n"),
        ("a.js", "export function f(a) {\n  if (a) {\n    b();\n  }\n}\n", "export function f(a) {\n\n}\n"),
        ("a.ts", "const f = async (a: A): B => {\n  b();\n};\n", "const f = async (a: A): B => {\n\n};\n"),
        ("a.js", "class A {\n  f(a) {\n    b();\n  }\n}\n", "class A {\n  f(a) {\n\n  }\n}\n"),
        ("a.go", "func (a A) F() int {\n\treturn 1\n}\n", 'func (a A) F() int {\npanic("emptied")\n}\n'),
        (
            "a.rs",
            f"pub fn f() -> u8 {{\n    1\n}}\n{RUST_TESTS}",
            f"pub fn f() -> u8 {{\nunimplemented!()\n}}\n{RUST_TESTS}",
        ),
    ],
)
def test_a_new_function_is_emptied(path, text, expected):
    assert emptied(path, text) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def (:\n"),
        ("a.py", "x = " + "(" * 5000),
        ("a.py", "def f():\r    a()\r"),
        ("a.py", "def f():\n    '\udcff'\n"),
        ("a.js", "if (a) {\n  b();\n}\nwhile (a) {\n  b();\n}\n"),
        ("a.js", "app.get('/', (req) => {\n  b();\n});\n"),
        ("a.rb", "def f\n  1\nend\n"),
    ],
)
def test_what_is_not_surely_a_function_stays(path, text):
    assert emptied(path, text) == text


def test_an_old_function_and_an_empty_one_are_not_probed():
    old = "def old():\n    return 1\n"
    change = edit(
        "a.py", old, old.replace("1", "2") + 'def a():\n    """Later."""\ndef b(): ...\ndef c():\n    return 3\n'
    )

    assert [part.line for part in change.functions_to_empty()] == [6]


@pytest.mark.parametrize(
    ("path", "added", "expected"),
    [
        ("a.py", "from os import (\n    sep,\n)\n__all__ = ['f']\ndef f():\n    return sep\n", True),
        ("a.py", "class A:\n    def f(self):\n        return 1\n", True),
        ("a.py", "RATE = 5\ndef f():\n    return RATE\n", False),
        ("a.js", "function f() {\n  return 1;\n}\nmodule.exports = { f };\n", True),
        ("a.js", "const RATE = 5;\nfunction f() {\n  return RATE;\n}\n", False),
    ],
)
def test_whether_the_new_code_is_only_functions(path, added, expected):
    assert edit(path, "x = 1\n", f"x = 1\n{added}").adds_only_functions() is expected


def test_the_tests_at_the_end_of_a_rust_source_are_no_code():
    old = "const A: u8 = 1;\n"
    change = edit("a.rs", old, f"{old}const B: u8 = 2;\n{RUST_TESTS}")

    assert [change.without(part) for part in change.hunks_of_code()] == [old + RUST_TESTS]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'def f():\n    """{prose}\n\n    >>> f()\n    {example}\n    """\n    return {code}\n'),
        ("a.rs", "/// {prose}\n///\n/// ```\n/// f() == {example};\n/// ```\nfn f() -> u8 {{\n    {code}\n}}\n"),
    ],
)
def test_an_example_in_a_comment_is_put_back_as_it_was(path, text):
    old = text.format(prose="One", example=1, code=1)
    change = edit(path, old, text.format(prose="Two", example=2, code=2))

    assert change.with_old_examples() == text.format(prose="Two", example=1, code=2)
    assert not edit(path, old, text.format(prose="Two", example=1, code=2)).changes_examples()


def test_an_example_is_not_put_back_if_that_would_tear_its_docstring():
    old = 'def f():\n    """\n    >>> f()\n    1\n    """\n    x = 1\n    return x\n'
    hunks = [(range(1, 4), range(1, 2)), (range(4, 6), range(2, 3))]
    new = 'def f():\n    """Two."""\n    x = 2\n    return x\n'

    assert Edit(Source("a.py", old), Source("a.py", new), hunks).with_old_examples() == new
