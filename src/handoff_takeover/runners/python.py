"""The closing lines of pytest and unittest, for a run that left no record."""

import re
from collections import Counter
from collections.abc import Iterator

from handoff_takeover.runners.report import Report, of_counts

_PYTEST = re.compile(
    r"^(?:=+ )?(no tests (?:ran|collected)|\d{1,9}(?:/\d+)? [a-z ]+(?:, \d{1,9} [a-z ]+)*)(?: \(\d+ deselected\))?"
    r" in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$",
    re.MULTILINE,
)
_PYTEST_PASS = re.compile(r"^PASSED (\S+::.*)$", re.MULTILINE)
_PYTEST_WORDS = re.compile(r"passed|failed|skipped|error|deselected|warning|no tests|collected")
_UNITTEST = re.compile(
    r"(?:^([.sx]+)\n-{70}\n)?^Ran (\d{1,9}) tests? in \d+\.\d+s\n\n(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$",
    re.MULTILINE,
)


def read_pytest(text: str) -> Iterator[Report]:
    start = 0
    for summary in _PYTEST.finditer(text):
        if _PYTEST_WORDS.search(summary[1]):
            yield _of_pytest_summary(summary[1], _PYTEST_PASS.findall(text, start, summary.start()))
            start = summary.end()
    if "\nImportError while loading conftest '" in text:
        yield Report(["pytest"], failed=1)


def _of_pytest_summary(summary: str, passing: list[str]) -> Report:
    counts = Counter({word: int(number) for number, word in re.findall(r"(\d{1,9}) ([a-z ]+)", summary)})
    failed = counts["failed"] + counts["error"] + counts["errors"]
    skipped = counts["skipped"] + counts["xfailed"] + counts["xpassed"]
    report = of_counts("pytest", counts["passed"], failed, skipped, [(name, "passed") for name in passing])
    has_collected = "collected" in summary and not summary.startswith("no tests")
    report.fails_if_empty = report.is_empty and not has_collected
    return report


def read_unittest(text: str) -> Iterator[Report]:
    is_django = "\nFound 0 test(s).\n" in text  # it prints unittest's verdict, but exits with 0
    for progress, ran, verdict, details in _UNITTEST.findall(text):
        counts = Counter({word: int(number) for word, number in re.findall(r"(?:^|, )([a-z ]+)=(\d{1,9})", details)})
        failed = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        skipped = counts["skipped"] + counts["expected failures"]
        # A skipped class or subtest counts as skipped but not as run, so the dots know better.
        passed = max(int(ran) - failed - skipped, min(progress.count("."), int(ran)))
        yield Report(["unittest"], passed, failed, skipped, fails_if_empty=verdict == "NO TESTS RAN" and not is_django)
    if "\nImportError: Start directory is not importable: " in text:
        yield Report(["unittest"], fails_if_empty=True)
