"""A joint in a file of tests needs no agent, if the runner shows that the tests of both sides still run.

Passing is not enough: a test that has slipped into another, or is hidden by one of the same name, fails nothing.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from handoff_takeover.core.checks import checker, reports
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import CheckResult, result_of
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.merging import Joint
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.sources import python
from handoff_takeover.suites import test_files

_MOST_NAMES = 50


class Side(NamedTuple):
    """A lane's own run of `test`."""

    target: str  # the commit of the target that it was on top of
    ran: list[CheckResult]


def for_a_reviewer(ws: Workspace, joints: Sequence[Joint]) -> list[str]:
    """The files whose joints a reviewer must see. With a runner that gives no counts, that is all of them."""
    paths = list(dict.fromkeys(joint.path for joint in joints))
    if not paths or not _runner_counts(ws):
        return paths
    return [path for path in paths if not test_files.is_test(path, ws.config.checks.test_files, ())]


def lost(
    takeover: Takeover, tip: str, sides: Sequence[Side], merged: list[CheckResult], joints: Sequence[Joint]
) -> e.Returned | None:
    """`merged` is the run of `sides` on top of `tip`. It must have the target's tests, and what each side has added."""
    test = takeover.config.checks.test
    count = 0
    names: Counter[str] = Counter()
    with_signs = [(1, _test_on(takeover, tip)), (-1, result_of(test, merged))]
    for side in sides:
        own = result_of(test, side.ran) or _test_on(takeover, side.target)
        with_signs += [(1, own), (-1, _test_on(takeover, side.target))]
    for sign, result in with_signs:
        count += sign * (result.tests.passed if result and result.tests else 0)
        names.update({name: sign * times for name, times in (reports.passing(result) or {}).items()})
    if count <= 0:
        return None
    paths = list(dict.fromkeys(joint.path for joint in joints))
    summary = phrase(
        "merged with {target}, not all tests in {paths} still run", target=takeover.target, paths=listed(paths)
    )
    evidence = [f"Both sides have added tests there, and both were kept. Together they run {count} fewer than apart."]
    return e.Returned("together", summary, "\n".join([*evidence, *sorted(+names)[:_MOST_NAMES]]), paths=paths)


def defined_twice(takeover: Takeover, onto: str, merged: str, paths: list[str]) -> e.Returned | None:
    """Git merges two tests of one name without a conflict, if they stand apart. Python then runs only the second."""
    for path in paths:
        if not path.endswith(".py") or not test_files.is_test(path, takeover.config.checks.test_files, ()):
            continue
        before, after = (_repeated_tests(repository.text_of(takeover.git, tree, path)) for tree in (onto, merged))
        if names := sorted(after - before):
            summary = phrase(
                "merged with {target}, {path} defines {names} twice",
                target=takeover.target,
                path=path,
                names=listed(names),
            )
            return e.Returned("together", summary, "Only the later one runs. Give yours another name.", paths=[path])
    return None


def _repeated_tests(text: str) -> set[str]:
    """With the classes of tests, whose names may as well end in `Test` or `Tests`."""
    return {name for name in python.repeated_names(text) if "test" in name.rpartition(".")[2].lower()}


def _runner_counts(ws: Workspace) -> bool:
    """Going by the latest run of `test` on the target that has passed."""
    with ws.journal.guard:
        for checked in reversed(ws.state.checked.values()):
            result = result_of(ws.config.checks.test, checked.ran)
            if result and result.has_passed:
                return result.tests is not None
    return False


def _test_on(takeover: Takeover, commit: str) -> CheckResult | None:
    """For a commit of the target. The baseline or a gate has usually run it."""
    test = takeover.config.checks.test
    verdict = takeover.ws.health.verdict_on(commit)
    return result_of(test, verdict.ran if verdict else checker.from_nothing(takeover, commit, [test]).ran)
