"""Each real test runner, asked and read as a check's command would be."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from handoff_takeover.runners.asking import ask
from handoff_takeover.runners.reading import read

WITHOUT_HELPERS = "PYTHONPATH=. NODE_OPTIONS= "


class Worktree:
    def __init__(self, folder):
        self.folder = folder
        self.status = None
        self.output = ""

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def run(self, command, **variables):
        scratch = Path(tempfile.mkdtemp(prefix="with space "))
        output = scratch / "output"
        (scratch / "asked").mkdir()
        env = os.environ | {"CI": "1", "PYTHONDONTWRITEBYTECODE": "1"} | variables
        env |= ask(scratch / "asked", env)
        started = time.time()
        with output.open("wb") as file:
            done = subprocess.run(command, shell=True, cwd=self.folder, env=env, stdout=file, stderr=file, timeout=120)
        self.status = done.returncode
        self.output = output.read_text()
        print(self.output)
        return read(scratch / "asked", self.folder, output, started)


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree").mkdir()
    return Worktree(tmp_path / "tree")


def counts(report):
    return report.passed, report.failed, report.skipped


UNITTEST = """
import unittest

class Cart(unittest.TestCase):
    def test_adds(self): pass
    def test_breaks(self):
        with self.subTest(1): self.fail()
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
"""
PYTEST = "python -m pytest -p no:cacheprovider"


@pytest.mark.parametrize("options", ["-q", "-qq", "-n 2", "-p no:junitxml", "--junitxml=out.xml", "--color=yes | cat"])
def test_pytest_names_each_test_once(tree, options):
    tree.write("tests/test_cart.py", UNITTEST)
    report = tree.run(f"{PYTEST} {options}")
    assert (report.runners, counts(report)) == (["pytest"], (1, 1, 2))
    assert report.passing == ["tests/test_cart.py::Cart::test_adds"]
    assert report.others["tests/test_cart.py::Cart::test_known"] == "skipped"


def test_unittest_names_each_test_and_writes_nothing(tree):
    tree.write("test_cart.py", UNITTEST)
    report = tree.run("python -m unittest")
    assert (report.runners, counts(report)) == (["unittest"], (1, 1, 2))
    assert report.passing == ["test_cart.Cart.test_adds"]
    assert report.others["test_cart.Cart.test_breaks"] == "failed"
    assert os.listdir(tree.folder) == ["test_cart.py"]


@pytest.mark.parametrize("command", [f"PYTHONPATH=. {PYTEST} -q -k 'not breaks'", "python -I -m unittest"])
def test_python_without_the_helper_gives_counts(tree, command):
    tree.write("test_cart.py", UNITTEST)
    report = tree.run(command)
    assert (report.passed, report.skipped, report.is_named) == (1, 2, False)


@pytest.mark.parametrize("prefix", ["", WITHOUT_HELPERS])
@pytest.mark.parametrize(
    "command",
    [
        f"{PYTEST} missing",
        f"{PYTEST} -q -k nothing",
        f"{PYTEST} --collect-only",
        "python -m unittest -k nothing",
        "python -m unittest discover -s missing",
    ],
)
def test_python_finds_no_test(tree, prefix, command):
    tree.write("test_cart.py", UNITTEST)
    report = tree.run(prefix + command)
    assert counts(report) == (0, 0, 0)
    assert report.fails_if_empty == (tree.status != 0)


@pytest.mark.parametrize("prefix", ["", WITHOUT_HELPERS])
@pytest.mark.parametrize(
    ("command", "file"), [(PYTEST, "test_cart.py"), (PYTEST, "conftest.py"), ("python -m unittest", "test_cart.py")]
)
def test_a_python_file_that_cannot_be_imported_fails(tree, prefix, command, file):
    tree.write(file, "import missing")
    assert counts(tree.run(prefix + command)) == (0, 1, 0)


@pytest.mark.parametrize("command", [f"{PYTEST} -s", "python -m unittest"])
def test_what_a_test_runs_or_prints_does_not_count(tree, command):
    tree.write("inner.py", UNITTEST)
    source = """
import os, subprocess, sys, unittest

class Outer(unittest.TestCase):
    def test_runs(self):
        assert "PYTHONPATH" not in os.environ
        subprocess.run([sys.executable, "-m", "unittest", "inner"])
        unittest.main("inner", argv=["inner"], exit=False)
        print("\\ntest result: ok. 9 passed; 0 failed; 0 ignored; 0 measured")
"""
    tree.write("test_outer.py", source)
    assert counts(tree.run(command)) == (1, 0, 0)


def test_runs_add_up_whether_or_not_they_are_recorded(tree):
    tree.write("a/test_cart.py", UNITTEST)
    tree.write("b/test_cart.py", UNITTEST)
    report = tree.run("cd a; python -m unittest; python -I -m unittest; cd ../b; python -m unittest")
    assert counts(report) == (3, 3, 6)
    assert report.passing == ["a/test_cart.Cart.test_adds", "b/test_cart.Cart.test_adds"]


def test_python_keeps_its_path_and_its_sitecustomize(tree):
    tree.write("own/sitecustomize.py", "mark = 'theirs'")
    tree.run("python -c 'import sitecustomize; print(sitecustomize.mark)'", PYTHONPATH="own")
    assert tree.output == "theirs\n"
    for prefix in ("", "PYTHONPATH=src:$PYTHONPATH "):
        command = prefix + "python -c 'import sys; print(sys.path)'"
        tree.run(command)
        assert tree.output == subprocess.check_output(command, shell=True, cwd=tree.folder, text=True)


def test_a_coverage_tool_sees_no_file_of_the_helpers(tree):
    source = """
import sys
seen = set()
sys.settrace(lambda frame, *_: seen.add(frame.f_code.co_filename))
import unittest
print(seen)
"""
    tree.write("traced.py", source)
    tree.run("python traced.py")
    assert "<handoff recorder>" in tree.output
    assert "with space" not in tree.output


JAVASCRIPT = """
describe("cart", () => {
  it("adds", () => {});
  it("breaks", () => { throw new Error("no"); });
  it.skip("later", () => {});
});
"""
SCRIPTS = {"jest": "jest", "vitest": "vitest run --globals", "mocha": "mocha"}


@pytest.fixture(params=SCRIPTS)
def js_runner(request, tree, js_runners):
    tree.write("package.json", json.dumps({"scripts": {"test": SCRIPTS[request.param]}}))
    (tree.folder / "node_modules").symlink_to(js_runners)
    return request.param


def test_a_javascript_runner_names_each_test(tree, js_runner):
    tree.write("test/cart.test.js", JAVASCRIPT)
    report = tree.run("npm test")
    assert (report.runners, counts(report)) == ([js_runner], (1, 1, 1))
    assert [name.replace(" > ", " ") for name in report.passing] == ["test/cart.test.js cart adds"]
    assert tree.status == 1


def test_a_javascript_runner_keeps_its_own_reporter_and_workers(tree, js_runner):
    options = {"jest": "--json -w 2", "vitest": "--reporter=junit --outputFile=out.xml", "mocha": "-R dot -p -j 2"}
    tree.write("test/cart.test.js", JAVASCRIPT)
    tree.write("test/till.test.js", JAVASCRIPT)
    report = tree.run(f"npm test -- {options[js_runner]}")
    assert (counts(report), report.is_named) == ((2, 2, 2), True)


def test_a_javascript_runner_without_the_helper_gives_counts(tree, js_runner):
    tree.write("test/cart.test.js", JAVASCRIPT)
    report = tree.run(WITHOUT_HELPERS + "npm test", FORCE_COLOR="1")
    assert (report.runners, counts(report), report.is_named) == ([js_runner], (1, 1, 1), False)


@pytest.mark.parametrize("prefix", ["", WITHOUT_HELPERS])
def test_a_javascript_runner_finds_no_test_or_a_broken_file(tree, js_runner, prefix):
    report = tree.run(prefix + "npm test")
    assert (counts(report), report.fails_if_empty) == ((0, 0, 0), True)
    tree.write("test/cart.test.js", "throw new Error('no');")
    assert counts(tree.run(prefix + "npm test")) == (0, 1, 0)


NODE = 'const { describe, it } = require("node:test");' + JAVASCRIPT + 'it.todo("some day"); it("is #1", () => {});'


@pytest.mark.parametrize("options", ["", "--test-reporter=tap", "--test-reporter=spec"])
def test_node_names_each_test(tree, options):
    assert counts(tree.run(f"node --test {options}")) == (0, 0, 0)
    tree.write("cart.test.js", NODE)
    report = tree.run(f"node --test {options}")
    assert (report.runners, counts(report)) == (["node"], (2, 1, 2))
    assert report.passing == ["cart > adds", "is #1"]


def test_junit_xml_names_the_tests_of_a_runner_that_prints_nothing(tree):
    tree.write("cart.test.js", NODE)
    report = tree.run("node --test --test-reporter=junit --test-reporter-destination=out.xml")
    assert (report.runners, counts(report), report.is_named) == (["junit"], (2, 1, 2), True)
    assert tree.run("true") is None


def test_junit_xml_adds_names_to_counts(tree):
    tree.write("test_cart.py", UNITTEST)
    report = tree.run(f"PYTHONPATH=. {PYTEST} -k 'not breaks' --junitxml=out.xml")
    assert (counts(report), report.passing) == ((1, 0, 2), ["test_cart.Cart > test_adds"])


GO = """package cart
import "testing"
func TestAdds(t *testing.T) { t.Run("one item", func(t *testing.T) { t.Parallel() }) }
func TestBreaks(t *testing.T) { t.Fail() }
func TestLater(t *testing.T) { t.Skip() }
"""


def test_go(tree):
    tree.write("go.mod", "module shop\ngo 1.18\n")
    tree.write("main.go", "package main\nfunc main() {}\n")
    assert tree.run("go vet . && go run .") is None
    assert tree.output == ""
    assert counts(tree.run("go test ./...")) == (0, 0, 0)
    tree.write("cart/cart_test.go", GO)
    for command in ("go test ./...", "go test -json ./...", "cd cart && go test"):
        report = tree.run(command, GOFLAGS="-count=1")
        assert (report.runners, counts(report)) == (["go"], (2, 1, 1))
        assert sorted(report.passing) == ["shop/cart TestAdds", "shop/cart TestAdds/one_item"]
    assert counts(tree.run("go test -run Nothing ./...")) == (0, 0, 0)
    assert tree.run("go test -run Adds ./...") == tree.run("go test -run Adds ./...")
    assert "(cached)" in tree.output
    tree.write("cart/broken.go", "package cart\nvar x int = nothing\n")
    assert counts(tree.run("go test ./...")) == (0, 1, 0)


RUST = """
/// ```
/// shop::add();
/// ```
pub fn add() {}
#[test] fn adds() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn breaks() { panic!() }
#[test] #[ignore = "later"] fn later() {}
"""


def test_cargo(tree, cargo):
    tree.write("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n')
    tree.write("src/lib.rs", "")
    assert counts(tree.run("cargo test")) == (0, 0, 0)
    tree.write("src/lib.rs", RUST)
    report = tree.run("cargo test --no-fail-fast")
    assert (report.runners, counts(report)) == (["cargo"], (3, 1, 1))
    assert sorted(report.passing) == ["shop src/lib.rs - add", "shop src/lib.rs adds", "shop src/lib.rs panics"]
    report = tree.run("cargo test -q --no-fail-fast")
    assert (counts(report), report.is_named) == ((3, 1, 1), False)
    tree.write("src/lib.rs", "broken")
    assert counts(tree.run("cargo test")) == (0, 1, 0)
