"""A whole landing, rehearsed in a scratch worktree with no model. It stops where a run would.

1. Run `setup`, `test` and `e2e` on the target. `diagnosis.py` explains a failure.
2. Make each lock file again.
3. Commit as we would, through the project's hooks (`trial_commits.py`).
4. Break the sources, and see that `test` fails.
"""

from collections.abc import Iterator

from handoff_takeover import files
from handoff_takeover.config import FILE
from handoff_takeover.core.checks import commands, reports
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.journal.records import CheckResult, first_failure, result_of
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import paths_of
from handoff_takeover.notice import Notice
from handoff_takeover.onboarding import diagnosis, trial_commits
from handoff_takeover.phrases import counted, joined, listed, phrase
from handoff_takeover.report.takeover_warnings import skips
from handoff_takeover.suites import breaking


def rehearse(worktree: CleanWorktree) -> Iterator[tuple[str, Notice]]:
    """Each finding, with the name of its check."""
    checks = worktree.takeover.config.checks
    tip = worktree.takeover.tip()
    if checks.test is None:
        hint = phrase('set `test` under [checks] in {file}, or `test = ""` if there is none', file=FILE)
        yield "test", Notice(phrase("no test command, so each change of code waits for your review"), hint)
    worktree.check_out(tip)
    broken = worktree.set_up()
    results = [broken] if broken else worktree.run([checks.test, checks.e2e])
    if broken := first_failure(results):
        yield "baseline", diagnosis.explain(worktree, tip, broken)
        return
    if ran := [f"`{result.command}`" for result in results if not result.has_no_tests]:
        message = phrase("{passed} passed in a fresh worktree", passed=joined(phrase(" and "), ran))
        yield "baseline", Notice(message, level="ok")
    tested = result_of(checks.test, results)
    if tested:
        yield "runner", _what_ran(tested)
    yield from _lock_files(worktree, tip)
    yield from _commits(worktree, tip)
    if tested and not tested.has_no_tests:
        yield "test", _test_broken_sources(worktree, tested.command)


def _what_ran(result: CheckResult) -> Notice:
    tests = result.tests
    if tests is None:
        message = phrase("not one that we know, so only its exit code counts: a test that is deleted goes unseen")
        return Notice(message, level="ok")
    if result.has_no_tests:
        message = phrase("the project has no test yet, so a change of code that brings none waits for your review")
        return Notice(message, phrase("let a todo ask for the first test"))
    if notice := skips(result):
        return notice
    values = {"runners": listed(tests.runners), "tests": counted(tests.passed, "test")}
    if reports.passing(result) is None:
        return Notice(phrase("{runners}: {tests} passed; it gives counts, but no names", **values), level="ok")
    return Notice(phrase("{runners}: {tests} passed, and none was skipped", **values), level="ok")


def _lock_files(worktree: CleanWorktree, tip: str) -> Iterator[tuple[str, Notice]]:
    for path, command in worktree.takeover.config.merge.regenerate.items():
        if fault := _regenerate(worktree, tip, path, command):
            yield "merge", fault


def _regenerate(worktree: CleanWorktree, tip: str, path: str, command: str) -> Notice | None:
    """None if the command makes the lock file just as it is."""
    takeover = worktree.takeover
    hint = phrase("correct that line under [merge.regenerate] in {file}", file=FILE)
    if not repository.existing(worktree.git, tip, [path]):
        return Notice(phrase("{path} is no file of {target}", path=path, target=takeover.target), hint)
    result = commands.run(takeover, command, worktree.site, as_in_ci=False)
    if broken := first_failure([result]):
        return Notice(joined(": ", [broken.verdict, diagnosis.cause(files.tail(broken.output))]), hint, level="error")
    if path not in paths_of(repository.dirty(worktree.git)):
        return None
    working_tree.restore(worktree.git, [path])
    message = phrase(
        "`{command}` changes {path} though nothing else has changed, so its conflicts may need a builder",
        command=command,
        path=path,
    )
    return Notice(message, phrase("run that command yourself, and commit {path}", path=path))


def _commits(worktree: CleanWorktree, tip: str) -> Iterator[tuple[str, Notice]]:
    try:
        yield from trial_commits.make(worktree, tip)
    except HandoffError as error:
        yield "commits", Notice(error.message, error.hint, level="error")


def _test_broken_sources(worktree: CleanWorktree, test: str) -> Notice:
    """With the worktree's sources broken the tests must fail, or they test some other copy."""
    tracked = [path for path in repository.tracked(worktree.git) if not (worktree.folder / path).is_symlink()]
    sources = breaking.sources_among(tracked, test)
    for path in sources:
        if (worktree.folder / path).is_file():
            files.replace(worktree.folder / path, breaking.BROKEN.encode())
    if first_failure(worktree.run([test])):
        return Notice(phrase("it fails when the worktree's sources are broken"), level="ok")
    broken = counted(len(sources), "source file")
    message = phrase("`{test}` still passes with {files} of the worktree broken", test=test, files=broken)
    hint = phrase("it tests another copy of the code, or none: look for absolute paths and editable installs")
    return Notice(message, hint, level="error")
