"""What `runners` makes of output, records and XML. `real_tools/test_runners.py` has the real runners."""

import json
import os

import pytest

from handoff_takeover.runners.asking import ask
from handoff_takeover.runners.reading import read

NODE_TOTALS = "ℹ tests 2\nℹ suites 0\nℹ pass 2\nℹ fail 0\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\nℹ duration_ms 9.1\n"
CARGO_TOTALS = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s\n"
XML = """<testsuite name="Cart">
<testcase classname="shop.Cart" name="adds"><flakyFailure/></testcase>
<testcase classname="shop.Cart" name="breaks"><error/></testcase>
<testcase classname="shop.Cart" name="later"><skipped/></testcase>
</testsuite>"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "asked").mkdir()
    return tmp_path / "asked"


@pytest.fixture
def reading(tmp_path, folder):
    def of(output="", files=None, started=0):
        for name, text in (files or {}).items():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tree" / name).write_text(text)
        (tmp_path / "output").write_text(output, errors="surrogateescape")
        return read(folder, tmp_path / "tree", tmp_path / "output", started)

    return of


def counts(report):
    return report.passed, report.failed, report.skipped


@pytest.mark.parametrize(
    ("output", "runner", "expected"),
    [
        ("== 3 passed, 1 xfailed, 2 deselected, 1 error in 61.20s (0:01:01) ==", "pytest", (3, 1, 1)),
        ("\x1b[32m2 passed\x1b[0m, 5 subtests passed in 0.10s\r\n1 passed in 0.20s", "pytest", (3, 0, 0)),
        ("\udcff\n4 deselected in 0.01s", "pytest", (0, 0, 0)),
        ("Ran 5 tests in 0.1s\n\nFAILED (failures=1, skipped=1, expected failures=1)", "unittest", (2, 1, 2)),
        (f"s.\n{'-' * 70}\nRan 1 test in 0.1s\n\nOK (skipped=1)", "unittest", (1, 0, 1)),
        ("Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 todo, 2 passed, 3 total", "jest", (2, 1, 1)),
        (" Test Files  1 passed (1)\n      Tests  2 passed | 1 skipped (3)", "vitest", (2, 0, 1)),
        ("  2 passing (4ms)\n  1 failing", "mocha", (2, 1, 0)),
        ("ok  \tshop/a\t0.01s\nok  \tshop/b\t0.01s [no tests to run]\nFAIL\tshop/c [build failed]", "go", (1, 1, 0)),
        (CARGO_TOTALS + "error: test failed, to rerun pass `--lib`", "cargo", (1, 1, 0)),
    ],
)
def test_closing_lines_give_counts(reading, output, runner, expected):
    report = reading(output)
    assert (report.runners, counts(report), report.passing) == ([runner], expected, [])


@pytest.mark.parametrize("output", ["", "All 3 passed", "12 modules built in 0.31s", "ok 1 - adds"])
def test_other_output_is_no_report(reading, output):
    assert reading(output) is None


def test_an_empty_run_beside_another_is_not_empty(reading):
    assert reading("no tests ran in 0.01s").fails_if_empty
    assert not reading("no tests ran in 0.01s\n  2 passing (4ms)").fails_if_empty


def test_node_counts_a_test_with_subtests_and_one_run_with_two_reporters(reading):
    report = reading(f"▶ cart\n  ✔ adds (0.1ms)\n✔ cart (0.4ms)\n{NODE_TOTALS}" * 2)
    assert (report.passed, report.passing) == (2, ["cart > adds", "cart"])


def test_names_that_do_not_add_up_are_dropped(reading):
    report = reading(f"test adds ... ok\ntest printed ... ok\n{CARGO_TOTALS}")
    assert (report.passed, report.is_named) == (1, False)


def test_go_names_have_no_ordinal(reading):
    tests = "".join(f"=== RUN   {name}\n--- PASS: {name} (0.00s)\n" for name in ("TestA/x", "TestA/x#01"))
    report = reading(f"{tests}--- PASS: TestPrinted (0.00s)\nok  \tshop\t(cached)")
    assert report.passing == ["shop TestA/x", "shop TestA/x"]


def test_xml_counts_once_beside_its_runner_or_a_merged_copy(reading):
    files = {"out.xml": XML, "merged.xml": f"<testsuites>{XML}</testsuites>"}
    assert counts(reading("", files)) == (1, 1, 1)
    report = reading("1 failed, 1 passed, 1 skipped in 0.01s", files)
    assert (report.runners, counts(report), report.passing) == (["pytest"], (1, 1, 1), ["shop.Cart > adds"])


def test_xml_of_maven_adds_to_another_runner(reading):
    report = reading("2 passed in 0.01s", {"api/target/surefire-reports/TEST-shop.Cart.xml": XML})
    assert (report.runners, counts(report)) == (["pytest", "junit"], (3, 1, 1))


def test_xml_that_is_old_copied_linked_or_broken_is_no_report(reading, tmp_path):
    files = {
        "node_modules/a/out.xml": XML,
        "target/test-classes/out.xml": XML,
        "cut.xml": XML[:-5],
        "encoding.xml": f'<?xml version="1.0" encoding="none"?>{XML}',
        "entity.xml": f'<!DOCTYPE a [<!ENTITY b "c">]>{XML}',
        "../outside/out.xml": XML,
    }
    assert reading("", files) is None
    (tmp_path / "tree/link.xml").symlink_to(tmp_path / "outside/out.xml")
    (tmp_path / "tree/link").symlink_to(tmp_path / "outside")
    os.mkfifo(tmp_path / "tree/pipe.xml")
    assert reading() is None
    assert reading("", {"old.xml": XML}, started=2**40) is None


def test_bad_records_leave_the_closing_lines(reading, folder, tmp_path):
    record = {"runner": "pytest", "tests": [["a", "passed"]], "start": [0, 0], "end": [0, 0]}
    (tmp_path / "elsewhere").write_text(json.dumps(record))
    (folder / "link.json").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(folder / "pipe.json")
    (folder / "folder.json").mkdir()
    (folder / "bytes.json").write_bytes(b'{"runner": "\xff"}')
    (folder / "deep.json").write_text('{"x":' + "[" * 100_000)
    with (folder / "huge.json").open("wb") as file:
        file.truncate(2**32)
    assert counts(reading("2 passed in 0.01s")) == (2, 0, 0)


def test_asking_keeps_what_the_variables_hold(folder):
    env = {"PYTHONPATH": "src", "NODE_OPTIONS": "--no-warnings", "GOFLAGS": "-count=1"}
    added = ask(folder, env)
    assert added.keys() == env.keys()
    assert all(env[name] in added[name] for name in env)
