"""What one run of a test runner found, or several runs together."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Outcome = Literal["passed", "failed", "skipped"]
Test = tuple[str, Outcome]


class Report(Struct):
    runners: list[str]
    passed: int = 0
    failed: int = 0  # errors too: a collection, import or build failure counts as at least one
    skipped: int = 0  # xfail, todo, pending and ignored too. Deselected tests count nowhere
    passing: list[str] = []  # a name that two tests share stands twice
    others: dict[str, Literal["failed", "skipped"]] = {}  # as far as they are known
    fails_if_empty: bool = False  # no test was found, and this runner then exits non-zero

    @property
    def is_named(self) -> bool:
        return len(self.passing) == self.passed

    @property
    def is_empty(self) -> bool:
        return self.passed + self.failed + self.skipped == 0


def of_tests(runner: str, tests: Iterable[Test]) -> Report:
    report = Report([runner])
    for name, outcome in tests:
        if outcome == "passed":
            report.passed += 1
            report.passing.append(name)
        elif outcome == "failed":
            report.failed += 1
            report.others[name] = outcome
        else:
            report.skipped += 1
            report.others.setdefault(name, outcome)
    return report


def of_counts(runner: str, passed: int, failed: int, skipped: int, tests: Iterable[Test] = ()) -> Report:
    """The counts are believed. A test's own output can hide or imitate a line with a name, so names must add up."""
    named = of_tests(runner, tests)
    report = Report([runner], passed, failed, skipped, others=named.others)
    if named.passed == passed:
        report.passing = named.passing
    return report


def total(reports: list[Report]) -> Report:
    found = Report([])
    for report in reports:
        found.runners += [runner for runner in report.runners if runner not in found.runners]
        found.passed += report.passed
        found.failed += report.failed
        found.skipped += report.skipped
        found.passing += report.passing
        found.others |= report.others
    found.fails_if_empty = found.is_empty and any(report.fails_if_empty for report in reports)
    return found
