"""The closing lines of Jest, Vitest and Mocha, for a run that left no record."""

import re
from collections import Counter
from collections.abc import Iterator

from handoff_takeover.runners.report import Report

_JEST = re.compile(r"^Test Suites: (.*)\nTests: +(.*)$", re.MULTILINE)
_VITEST = re.compile(r"^ *Test Files  (.*)\n +Tests  (.*)$", re.MULTILINE)
_MOCHA = re.compile(
    r"^  (\d{1,9}) passing \(\d+[a-z]+\)(?:\n  (\d{1,9}) pending)?(?:\n  (\d{1,9}) failing)?$", re.MULTILINE
)


def read_jest(text: str) -> Iterator[Report]:
    for files, tests in _JEST.findall(text):
        yield _of_summary("jest", files, tests)
    for code in re.findall(r"(?m)^No tests found, exiting with code (\d)", text):
        yield Report(["jest"], fails_if_empty=code != "0")


def read_vitest(text: str) -> Iterator[Report]:
    for files, tests in _VITEST.findall(text):
        yield _of_summary("vitest", files, tests)
    for code in re.findall(r"(?m)^No test files found, exiting with code (\d)", text):
        yield Report(["vitest"], fails_if_empty=code != "0")


def read_mocha(text: str) -> Iterator[Report]:
    for passing, pending, failing in _MOCHA.findall(text):
        yield Report(["mocha"], int(passing), int(failing or 0), int(pending or 0))
    if "\nError: No test files found" in text:
        yield Report(["mocha"], fails_if_empty=True)
    if re.search(r"(?m)^ ?Exception during run:", text):
        yield Report(["mocha"], failed=1)


def _of_summary(runner: str, files: str, tests: str) -> Report:
    counts = _counts(tests)
    failed = max(counts["failed"], _counts(files)["failed"])  # a file that cannot be loaded has no tests
    return Report([runner], counts["passed"], failed, counts["skipped"] + counts["todo"] + counts["expected"])


def _counts(line: str) -> Counter[str]:
    return Counter({word: int(number) for number, word in re.findall(r"(\d{1,9}) ([a-z]+)", line)})
