"""Tests and their settings inside a file of code."""

import json

import pytest

from handoff_takeover.sources import inner_tests

# Each has places for the code before its tests, for a value in those tests, and for the code after them.
FILES = [
    ("a.rs", "fn @A() {}\n\n#[cfg(test)]\nmod tests {\n    fn t() { @T }\n}\n\nfn @B() {}\n"),
    ("a.rs", 'fn @A() {}\n\n/// Why\n#[should_panic(expected = "@T")]\n#[test]\nfn t() {}\nfn @B() {}'),
    (
        "a.rs",
        'fn @A() {}\n#[tokio::test]\nasync fn t<\'a>() {\n    r#"\n}\n""#; \'}\'; "}"; // }\n    @T\n}\nfn @B() {}\n',
    ),
    ("a.rs", "fn @A() {}\r\n\r\n#[test]\r\nfn t() {\r\n    @T\r\n}\r\n\r\n#[test]\r\nfn u() { @T }\r\nfn @B() {}\r\n"),
    ("a.rs", "#[cfg(test)]\nmod more;\nfn @A() {}\n#[test]\nfn t() { @T }\nfn @B() {}\n"),
    ("a.ts", "@A;\nif (import.meta.vitest) {\n  it('}', () => `}`);\n  @T;\n}\n@B;\n"),
    ("pyproject.toml", "[a]\nx = '@A'\n\n[tool.pytest.ini_options]\naddopts = [\n  '@T',\n]\n\n[b]\nx = '@B'\n"),
    ("lib/setup.cfg", "[a]\nx = @A\n[tool:pytest]\naddopts = @T\n[b]\nx = @B\n"),
    (
        "package.json",
        json.dumps({"name": "@A", "jest": {"x": "@T"}, "author": "陳@B"}, indent=2, ensure_ascii=False) + "\n",
    ),
]


def version(text, code, tests):
    return text.replace("@A", code).replace("@B", code).replace("@T", tests)


@pytest.mark.parametrize(("path", "text"), FILES)
def test_the_tests_of_one_version_go_into_the_code_of_another(path, text):
    old, new, mixed = version(text, "old", "old"), version(text, "new", "new"), version(text, "new", "old")

    assert inner_tests.with_those_of(path, new, old) == mixed
    assert inner_tests.of(path, mixed) == inner_tests.of(path, old) != inner_tests.of(path, new)
    assert inner_tests.all_but(path, mixed) == inner_tests.all_but(path, new) != inner_tests.all_but(path, old)


def test_tests_that_only_one_version_has_come_and_go_with_their_blank_lines():
    code = "fn f() {}\n"
    tested = f"{code}\n#[cfg(test)]\nmod tests {{\n}}\n"

    assert inner_tests.with_those_of("a.rs", code, tested) == tested
    assert inner_tests.with_those_of("a.rs", tested, code) == code


@pytest.mark.parametrize("text", ["", "{", "[1]", "[" * 100_000])
def test_a_manifest_that_is_no_object_is_all_code(text):
    assert inner_tests.with_those_of("package.json", text, '{"jest": {}}') == text
