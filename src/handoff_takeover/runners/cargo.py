"""`cargo test`. With -q it prints only counts."""

import re
from collections.abc import Iterator

from handoff_takeover.runners.report import Outcome, Report, Test, of_counts

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_BINARY = re.compile(r" +Running (?:unittests )?([^(]*) \(.*/([^/]+)-[0-9a-f]{16}\)$")
_DOCTESTS = re.compile(r" +Doc-tests (\S+)$")
_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_RESULT = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; \d+ measured")
_FAILURE = re.compile(r"^error: (could not compile `|test failed, to rerun pass)", re.MULTILINE)


def read_cargo(text: str) -> Iterator[Report]:
    target = ""
    tests: list[Test] = []
    has_failed = False
    for line in text.split("\n"):
        if binary := _BINARY.match(line):
            target, tests = f"{binary[2]} {binary[1]}", []
        elif doctests := _DOCTESTS.match(line):
            target, tests = doctests[1], []
        elif test := _TEST.match(line):
            name = re.sub(r" ?\(line \d+\)", "", test[1])
            tests.append((f"{target} {name}".strip(), _OUTCOMES[test[2]]))
        elif result := _RESULT.match(line):
            passed, failed, ignored = map(int, result.groups())
            yield of_counts("cargo", passed, failed, ignored, tests)
            has_failed = has_failed or failed > 0
            tests = []
    if not has_failed and _FAILURE.search(text):  # it did not build, or it crashed before its result
        yield Report(["cargo"], failed=1)
