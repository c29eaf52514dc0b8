"""What a test runner has said of a check. The journal has the counts, and a file beside the output has the names."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import and_
from pathlib import Path
from typing import NamedTuple

import msgspec

from handoff_takeover import files
from handoff_takeover.core.journal.records import CheckResult, TestCounts
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.runners.report import Report

_NUMBERED = re.compile(r"(?<=[^\W\d])\d+(?=[-\]])")


class Lost(NamedTuple):
    number: int
    names: list[str]  # empty if a runner has given only counts


def keep(ws: Workspace, report: Report, result: CheckResult) -> None:
    result.tests = TestCounts(report.passed, report.failed, report.skipped, report.runners)
    if report.is_named:
        files.replace(_names_file(result), msgspec.json.encode(ws.secrets.mask_document(report).passing))


def passing(result: CheckResult | None) -> Counter[str] | None:
    """How many tests of each name have passed. None if their names are not known."""
    if not (result and result.tests and _names_file(result).exists()):
        return None
    return Counter(msgspec.json.decode(_names_file(result).read_bytes(), type=list[str]))


def lost(before: list[CheckResult], after: list[CheckResult]) -> Lost:
    """The tests that have passed in all the runs `before`, and not in all the runs `after`."""
    runs_before = [names for names in map(passing, before) if names is not None]
    runs_after = [names for names in map(passing, after) if names is not None]
    if len(runs_before) < len(before) or len(runs_after) < len(after):
        return Lost(max(0, _fewest_passed(before) - _fewest_passed(after)), [])
    missing = _in_all(map(_unnumbered, runs_before)) - _in_all(map(_unnumbered, runs_after))
    names = [name for name in _in_all(runs_before) - _in_all(runs_after) if _without_numbers(name) in missing]
    return Lost(missing.total(), sorted(names))


def _in_all(runs: Iterable[Counter[str]]) -> Counter[str]:
    return reduce(and_, runs)


def _unnumbered(names: Counter[str]) -> Counter[str]:
    return Counter(map(_without_numbers, names.elements()))


def _without_numbers(name: str) -> str:
    """pytest names a case after its place in a list, as in `test[value3]`. A new case above it changes that name."""
    test, bracket, case = name.partition("[")
    return test + bracket + _NUMBERED.sub("", case)


def _fewest_passed(results: list[CheckResult]) -> int:
    return min(result.tests.passed if result.tests else 0 for result in results)


def _names_file(result: CheckResult) -> Path:
    return Path(f"{result.output}.passed")
