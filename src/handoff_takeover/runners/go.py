"""`go test`, with -v or -json. It prints no counts, so without either a package counts as one test."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from handoff_takeover.runners.report import Outcome, Report, Test, of_tests

_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
# A test's own output may lack its last newline, so a verdict need not start the line.
_TEST = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)[\t ](\d+\.\d+s|\(cached\)|\[[a-z ]+\])")


class _Event(msgspec.Struct, rename="pascal"):
    package: str
    output: str


def read_go(text: str) -> Iterator[Report]:
    lines = text.split("\n")
    yield from _packages(lines)
    for output in _outputs_in_json(lines):
        yield from _packages(output.split("\n"))


def _outputs_in_json(lines: list[str]) -> list[str]:
    """With -json the packages take turns, so the output of each is put together again."""
    outputs = defaultdict(list)
    for line in lines:
        if line.startswith('{"') and '"Action":"output"' in line:
            with suppress(msgspec.DecodeError, RecursionError):
                event = msgspec.json.decode(line, type=_Event)
                outputs[event.package].append(event.output)
    return ["".join(parts) for parts in outputs.values()]


def _packages(lines: list[str]) -> Iterator[Report]:
    started = set()
    tests: list[Test] = []
    for line in lines:
        test = _TEST.search(line)
        package = _PACKAGE.match(line)
        if line.startswith("=== RUN "):
            started.add(line.split()[-1])
        elif test and (test[2] in started or test[1] == "FAIL"):
            name = re.sub(r"#\d\d+(?=/|$)", "", test[2])  # Go numbers the subtests that share a name
            tests.append((name, _OUTCOMES[test[1]]))
        elif package and package[1] == "?   ":
            yield Report(["go"])
        elif package:
            yield _of_package(package[2], tests, line)
            started = set()
            tests = []


def _of_package(package: str, tests: list[Test], verdict: str) -> Report:
    report = of_tests("go", [(f"{package} {name}", outcome) for name, outcome in tests])
    if verdict.startswith("ok"):
        if not tests and "[no tests to run]" not in verdict:
            report.passed = 1
    elif not report.failed:  # it did not build, or it exited
        report.failed = 1
        report.others[package] = "failed"
    return report
