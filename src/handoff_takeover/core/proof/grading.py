"""Grading each todo, by taking its own change back and keeping the new tests.

A todo is `proven` if one of its own checks then fails, and `tested` if the new tests do. Otherwise it is only
`reviewed`.
"""

from collections import Counter
from functools import cache

from handoff_takeover.config import Checks
from handoff_takeover.core.checks import reports
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult, Proof, result_of
from handoff_takeover.core.proof import ownership
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.core.proof.runs import Runs
from handoff_takeover.phrases import phrase
from handoff_takeover.suites import test_files

_MOST_FILES_TO_EMPTY = 50  # a larger change is not looked at to see whether it is only functions


def grade(runs: Runs, checks: Checks, lane: Lane, change: SplitChange, proof: Proof) -> None:
    """`proof.without` gets the failures that show anything. With none, the lane has no proof."""
    # A todo that needed no change cannot fail without one.
    built = [todo for todo in lane.work.claimed if todo not in lane.work.needing_no_change]
    trial = _Trial(runs, change, proof)
    test = checks.test or ""
    has_new_tests = bool(test) and (change.brings_tests or _runs_more_tests(runs, change, test))
    for todo in built:
        own = ownership.own_code(todo, built, change.code, change.tests)
        if any(trial.needs(check, own) for check in todo.checks):
            proof.todos[todo.id] = "proven"
        elif has_new_tests and trial.new_tests_need(test, own):
            proof.todos[todo.id] = "tested"
    if built and has_new_tests and not proof.without:  # the tests may need a file that no todo names
        trial.needs(test, change.code)


def _runs_more_tests(runs: Runs, change: SplitChange, test: str) -> bool:
    """Tests can be added without a file for tests, as doctests are."""
    return _passed(result_of(test, runs.passed)) > _passed(runs.test_on_target(change.base))


def _passed(result: CheckResult | None) -> int:
    return result.tests.passed if result and result.tests else 0


def _skipped(result: CheckResult | None) -> int:
    return result.tests.skipped if result and result.tests else 0


class _Trial:
    """Runs commands with some of the code taken back. Each runs once, however many todos ask."""

    def __init__(self, runs: Runs, change: SplitChange, proof: Proof) -> None:
        self._runs = runs
        self._change = change
        self._proof = proof
        self._failure_without = cache(self._find_failure)

    def needs(self, command: str, paths: list[str]) -> CheckResult | None:
        """The command's failure without the lane's change to `paths`, if that shows anything."""
        failure = self._failure_without(command, self._examined(command, paths))
        if failure and not result_of(command, self._proof.without):
            self._proof.without.append(failure)
        return failure

    def new_tests_need(self, test: str, paths: list[str]) -> bool:
        """With only a part of the code taken back, it may be the old tests alone that fail."""
        if all(map(test_files.is_prose, paths)) and not all(map(test_files.is_prose, self._change.code)):
            return False
        if not self.needs(test, self._change.code):
            return False
        if set(paths) >= set(filter(_is_no_prose, self._change.code)):
            return True
        failure = self.needs(test, paths)
        return bool(failure and not self._fails_only_old_tests(failure, paths))

    def _fails_only_old_tests(self, failure: CheckResult, paths: list[str]) -> bool:
        """False unless the runner gives names."""
        before = reports.passing(self._runs.test_on_target(self._change.base))
        with_lane = reports.passing(result_of(failure.command, self._runs.passed))
        taken_back = reports.passing(failure)
        if before is None or with_lane is None or taken_back is None:
            return False
        failing = with_lane - taken_back
        if failing - before:
            return False
        # An edited test keeps its name. It is the edit that fails if the test passes as it was.
        as_they_were = self._runs.one(self._change.with_old_tests(without_code=paths), failure.command)
        return not as_they_were.has_passed and not failing & (reports.passing(as_they_were) or Counter())

    def _examined(self, command: str, paths: list[str]) -> tuple[str, ...]:
        """A check would fail without the script that it starts, whatever that script says. So the script stays."""
        itself = self._change.part_of(command)
        return tuple(path for path in paths if path not in itself)

    def _find_failure(self, command: str, paths: tuple[str, ...]) -> CheckResult | None:
        if not paths:
            return None
        result = self._runs.one(self._change.with_code_taken_back(paths), command)
        if result.command != command:  # `setup` has failed, so the command never ran
            self._proof.unsure = phrase("on the old code with the new tests, {verdict}", verdict=result.verdict)
            return None
        if result.has_passed:
            result = self._if_tests_went_with_the_code(result, paths)
        elif self._passes_on_empty_functions(command, paths):
            return None
        # A timeout or a kill says nothing of the code.
        if result.has_failed_by_itself and self._runs.passes_by_itself(self._change.head, command):
            return result
        return None

    def _passes_on_empty_functions(self, command: str, paths: tuple[str, ...]) -> bool:
        """If so, it has failed only because it imports them."""
        sources = list(filter(_is_no_prose, paths))
        if len(sources) > _MOST_FILES_TO_EMPTY:
            return False
        for path in sources:
            edit = self._change.edit(path)
            if edit and not edit.adds_only_functions():
                return False
        result = self._with_functions_emptied(command, paths)
        return bool(result and result.has_passed)

    def _if_tests_went_with_the_code(self, result: CheckResult, paths: tuple[str, ...]) -> CheckResult:
        """A test may go with the code that holds it, or skip itself. It can still fail on an empty function."""
        with_lane = result_of(result.command, self._runs.passed)
        if _passed(result) >= _passed(with_lane):
            return result
        emptied = self._with_functions_emptied(result.command, paths)
        if emptied and emptied.command == result.command:
            return emptied
        if _skipped(result) > _skipped(with_lane):
            self._proof.unsure = phrase("its tests skip themselves without the change")
        return result

    def _with_functions_emptied(self, command: str, paths: tuple[str, ...]) -> CheckResult | None:
        """None if there is no new function."""
        edits = filter(None, map(self._change.edit, paths[:_MOST_FILES_TO_EMPTY]))
        texts = {edit.path: edit.with_new_functions_emptied() for edit in edits if edit.new_functions}
        return self._runs.one(self._change.with_texts(texts), command) if texts else None


def _is_no_prose(path: str) -> bool:
    return not test_files.is_prose(path)
