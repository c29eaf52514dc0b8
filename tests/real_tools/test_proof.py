"""The grades, with Node's test runner and with `go test`."""

import json

import pytest


def node_test(claim):
    return f'const calc = require("../calc");\nrequire("node:test")("it", () => require("node:assert").ok({claim}));\n'


def go_test(name, claim):
    head = 'package calc\n\nimport "testing"\n\n'
    return head + f"func Test{name}(t *testing.T) {{\n\tif !({claim}) {{\n\t\tt.Fail()\n\t}}\n}}\n"


def package(**scripts):
    return json.dumps({"scripts": scripts})


NODE = {
    "test": "npm test",
    "check": "node --test test/double.test.js",
    "files": {
        "package.json": package(test="node --test"),
        "calc.js": "exports.add = (a, b) => a + b;\n",
        "test/add.test.js": node_test("calc.add(2, 3) === 5"),
    },
    "code": {"calc.js": "exports.add = (a, b) => a + b;\nexports.double = (a) => 2 * a;\n"},
    "broken": {"calc.js": "exports.add = (a, b) => a - b;\nexports.double = (a) => 2 * a;\n"},
    "new": {"test/double.test.js": node_test("calc.double(2) === 4")},
    "empty": {"test/double.test.js": node_test("true")},
    "gutted": {"test/add.test.js": node_test("true")},
}
DOUBLE = "func Double(a int) int { return 2 * a }\n"
GO = {
    "test": "go test ./...",
    "check": "go test -run Double ./...",
    "files": {
        "go.mod": "module calc\n\ngo 1.18\n",
        "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
        "add_test.go": go_test("Add", "Add(2, 3) == 5"),
    },
    "code": {"calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n" + DOUBLE},
    "broken": {"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n" + DOUBLE},
    "new": {"double_test.go": go_test("Double", "Double(2) == 4")},
    "empty": {"double_test.go": go_test("Double", "true")},
    "gutted": {"add_test.go": go_test("Add", "true")},
}


def take_over(project, language, written, code):
    agent = f"""
        def builder():
            for path, text in {written!r}.items():
                write(path, text)
            return {{"no_test": "None fits"}}
    """
    project.configure(agent, checks={"test": language["test"], "proof": "require"})
    for path, text in language["files"].items():
        project.write(path, text)
    project.log("a", f"### Todos\n- [ ] T1 Add double\n  - check: `{language['check']}`\n- [ ] T2 Tidy up\n")
    project.commit()
    found = project.run(code=code)["lanes"][0]["proof"]
    assert project.landed() == ([] if code else ["a"])
    return [*found["todos"].values(), found["old_tests"]]


@pytest.mark.parametrize("language", [NODE, GO], ids=["node", "go"])
@pytest.mark.parametrize(
    ("parts", "expected", "code"),
    [
        ("code new", "proven tested pass", 0),
        ("code empty", "reviewed reviewed pass", 0),
        ("broken new gutted", "proven tested fail", 3),
    ],
)
def test_grades(project, language, parts, expected, code):
    written = {path: text for part in parts.split() for path, text in language[part].items()}

    assert take_over(project, language, written, code) == expected.split()


@pytest.mark.parametrize(
    "scripts", [{"test": ""}, {"test": "node --test", "pretest": "rm -f test/add.test.js"}], ids=["emptied", "pretest"]
)
def test_a_changed_script_counts_as_old_tests_failing(project, scripts):
    written = NODE["broken"] | NODE["new"] | {"package.json": package(**scripts)}

    assert take_over(project, NODE, written, 3)[-1] == "fail"


def test_another_change_to_the_manifest_does_not(project):
    written = NODE["code"] | NODE["new"] | {"package.json": package(test="node --test", start="node calc.js")}

    assert take_over(project, NODE, written, 0) == ["proven", "tested", "pass"]
