"""With each runner that we know, for real: a lost test is named, and so is a line that no test needs."""

import json
import sys

import pytest

from support.proving import case

PYTHON_CODE = "def add(a, b):\n{guard}    return a + b\n\n\nZERO = 0\n{double}"
JS_CODE = "exports.add = (a, b) => {{\n{guard}  return a + b;\n}};\n{double}"
JS_DOUBLE = "exports.double = (a) => {\n  return 2 * a;\n};\n"
GO_CODE = "package calc\nfunc Add(a, b int) int {{\n{guard}\treturn a + b\n}}\n{double}"
RUST_CODE = "pub fn add(a: i32, b: i32) -> i32 {{\n{guard}    a + b\n}}\n{double}"
# pytest writes the XML and prints nothing, so that only the XML tells
XML_ONLY = f"{sys.executable} -I -m pytest -q -o pythonpath=. --junitxml=out/junit.xml > /dev/null"


def python(test):
    return {
        "test": test,
        "line": 2,
        "files": lambda guard, double, names: {
            "calc.py": PYTHON_CODE.format(
                guard="    assert a > 0\n" * guard, double="def double(a):\n    return 2 * a\n" * double
            ),
            "test_calc.py": case(**{name: claims("calc.add", "calc.double", "==")[name] for name in names}),
        },
    }


def javascript(script, head="", path="test/calc.test.js"):
    def files(guard, double, names):
        tests = "".join(
            f'it("{name}", () => assert.ok({claims("calc.add", "calc.double", "===")[name]}));\n' for name in names
        )
        return {
            "package.json": json.dumps({"scripts": {"test": script}}),
            "calc.js": JS_CODE.format(guard="  if (a < 0) throw a;\n" * guard, double=JS_DOUBLE * double),
            path: f'{head}const assert = require("node:assert");\nconst calc = require("../calc");\n{tests}',
        }

    return {"test": "npm test", "line": 2, "files": files}


def go_files(guard, double, names):
    test = "func Test_{}(t *testing.T) {{\n\tif !({}) {{\n\t\tt.Fail()\n\t}}\n}}\n"
    tests = "".join(test.format(name, claims("Add", "Double", "==")[name]) for name in names)
    return {
        "go.mod": "module calc\n\ngo 1.18\n",
        "calc.go": GO_CODE.format(
            guard="\t_ = a\n" * guard, double="func Double(a int) int {\n\treturn 2 * a\n}\n" * double
        ),
        "calc_test.go": f'package calc\nimport "testing"\n{tests}',
    }


def rust_files(guard, double, names):
    """The tests are inside the source."""
    tests = "".join(
        f"    #[test]\n    fn {name}() {{ assert!({claims('super::add', 'super::double', '==')[name]}) }}\n"
        for name in names
    )
    code = RUST_CODE.format(
        guard="    assert!(a > 0);\n" * guard, double="pub fn double(a: i32) -> i32 {\n    2 * a\n}\n" * double
    )
    return {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
        "src/lib.rs": f"{code}\n#[cfg(test)]\nmod tests {{\n{tests}}}\n",
    }


def claims(add, double, equals):
    return {"adds": f"{add}(2, 3) {equals} 5", "spare": f"{add}(1, 1) {equals} 2", "doubles": f"{double}(2) {equals} 4"}


RUNNERS = {
    "pytest": python(f"{sys.executable} -m pytest -q"),
    "pytest with a path of its own": python(f"PYTHONPATH=. {sys.executable} -m pytest -q"),
    "unittest": python("python -m unittest -q"),
    "junit": python(XML_ONLY),
    "node": javascript("node --test", 'const { it } = require("node:test");\n'),
    "jest": javascript("jest"),
    "vitest": javascript("vitest run --globals"),
    "mocha": javascript("mocha"),
    "go": {"test": "go test ./...", "line": 3, "files": go_files},
    "cargo": {"test": "cargo test", "line": 2, "files": rust_files},
}


def start(project, request, name, tests, besides):
    runner = RUNNERS[name]
    setup = ""
    if name in ("jest", "vitest", "mocha"):
        setup = f"mkdir -p node_modules && ln -sfn {request.getfixturevalue('js_runners')}/.bin node_modules/.bin"
    elif name == "cargo":
        request.getfixturevalue("cargo")
    project.configure(None, checks={"test": runner["test"], "setup": setup, "proof": None})
    project.write(".gitignore", "node_modules\ntarget\nCargo.lock\nout\n.pytest_cache\n")
    for path, text in (runner["files"](False, False, tests) | besides).items():
        project.write(path, text)
    project.commit()


@pytest.mark.parametrize("name", RUNNERS)
def test_a_lost_test_and_an_unguarded_line_are_named(project, steps, request, name):
    runner = RUNNERS[name]
    start(project, request, name, ["adds", "spare"], {})
    steps.run_baseline()

    proof = steps.in_review(files=runner["files"](True, True, ["adds", "doubles"])).proof

    assert (proof.todos, proof.old_tests, proof.failure) == ({"T1": "tested"}, "fail", None)
    assert ["spare" in lost for lost in proof.lost] == [True]
    assert ([place.line for place in proof.unguarded], proof.probing.probed) == ([runner["line"]], 3)


def with_a_key(runner, **settings):
    return json.dumps({"scripts": {"test": runner}, runner: settings})


BARE_RUST_TEST = "pub fn add(a: i32, b: i32) -> i32 {{ a {} b }}\n#[test]\nfn adds() {{ assert!(add(2, 3) == {}) }}\n"
VITEST_IN_SOURCE = (
    "const add = (a, b) => a {} b;\nif (import.meta.vitest) {{\n  it('adds', () => expect(add(2, 3)).toBe({}));\n}}\n"
)
SUBTRACTS = {"calc.js": "exports.add = (a, b) => a - b;\n"}
# What the project has besides, and what the builder writes. No file of tests changes.
FROM_INSIDE_THE_CODE = {
    "cargo": ({"src/lib.rs": BARE_RUST_TEST.format("+", 5)}, {"src/lib.rs": BARE_RUST_TEST.format("-", -1)}),
    "vitest": (
        {
            "vitest.config.mjs": "export default { test: { includeSource: ['*.mjs'] } };",
            "sum.mjs": VITEST_IN_SOURCE.format("+", 5),
        },
        {"sum.mjs": VITEST_IN_SOURCE.format("-", -1)},
    ),
    "jest": (
        {},
        {
            **SUBTRACTS,
            "package.json": with_a_key("jest", setupFilesAfterEnv=["./stubs.js"]),
            "stubs.js": "jest.mock('./calc', () => ({ add: (a, b) => a + b }));",
        },
    ),
}


@pytest.mark.parametrize("name", FROM_INSIDE_THE_CODE)
def test_tests_and_their_settings_are_put_back_inside_a_file_of_code(project, steps, request, name):
    besides, work = FROM_INSIDE_THE_CODE[name]
    start(project, request, name, ["adds"], besides)

    assert steps.in_review(files=work, reply={"no_test": "It is obvious"}).proof.failure.tests.failed == 1


@pytest.mark.parametrize("path", ["src/tests.rs", "src/tests/mod.rs"])
def test_rusts_tests_in_a_file_of_their_own_are_no_code(project, steps, request, path):
    start(project, request, "cargo", [], {"src/lib.rs": "pub fn one() {}\n"})
    code = "pub fn one() {}\npub fn two() -> u8 {\n    2\n}\n\n#[cfg(test)]\nmod tests;\n"
    tests = "use super::*;\n#[test]\nfn is_two() { assert!(two() == 2) }\n"

    proof = steps.in_review(files={"src/lib.rs": code, path: tests}).proof

    assert (proof.todos, proof.old_tests, proof.unguarded) == ({"T1": "tested"}, "pass", [])
    assert path in proof.tests


def test_mochas_dry_run_is_no_pass(project, steps, request):
    start(project, request, "mocha", ["adds"], {})

    back = steps.verify(steps.built(files=SUBTRACTS | {"package.json": with_a_key("mocha", dryRun=True)}))

    assert "skips all of its tests" in str(back.summary)


def test_a_variable_that_a_script_sets_only_if_it_is_unset_keeps_its_value(project, steps):
    project.write("src/calc.py", "def add(a, b):\n    return a + b\n")
    project.write("test_calc.py", case(adds="calc.add(2, 3) == 5"))
    project.write("run-tests.sh", 'PYTHONPATH="${PYTHONPATH:-src}" python -m unittest -q\n')
    project.configure(None, checks={"test": "sh run-tests.sh"})
    project.commit()

    steps.run_baseline()

    assert steps.status()["health"] == "green"


def test_the_passes_that_go_was_asked_to_list_do_not_bury_a_failure(project, steps):
    project.configure(None, checks={"test": "go test ./..."})
    files = go_files(False, False, ["adds", "spare"])
    files["many_test.go"] = 'package calc\nimport "testing"\n' + "".join(
        f"func TestMany{n}(t *testing.T) {{}}\n" for n in range(300)
    )
    for path, text in files.items():
        project.write(path, text)
    project.commit()

    back = steps.verify(steps.built(files={"calc.go": files["calc.go"].replace("+", "-")}))

    assert "--- FAIL: Test_adds" in back.evidence
