"""A command that fails and then passes on the same code is flaky, and the person is told so."""

from collections.abc import Sequence

from handoff_takeover.core import findings
from handoff_takeover.core.checks.checker import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Failure, Takeover


def note(takeover: Takeover, commit: str, outcome: Outcome, lanes: Sequence[Lane] = ()) -> None:
    """Remember a failure, and report the earlier ones that have not come back. `lanes` are those in `commit`."""
    broken = outcome.failure
    if not broken and not takeover.failures:
        return
    code = takeover.code_id(commit)
    for command in _passed(outcome, takeover.config.checks.setup):
        earlier = takeover.failures.get((code, command))
        if earlier and not _is_explained_by_leftovers(earlier, outcome):
            takeover.failures.pop((code, command), None)
            _report(takeover, command, earlier, lanes)
    if not broken or any(findings.are_read_by(takeover.ws, lane.topic, broken.command) for lane in lanes):
        return  # findings can change while the code stays the same
    if not _fails_on_the_target(takeover, broken.command):
        takeover.failures[code, broken.command] = Failure(broken.output, outcome.had_leftovers)


def forget_failures(takeover: Takeover) -> None:
    """The failures turned out to have a cause outside the code: an outage, or a log."""
    takeover.failures.clear()


def _passed(outcome: Outcome, setup: str) -> list[str]:
    """An outcome lists `setup` only when it fails. It has passed if any command after it has, or if nothing failed."""
    passed = [result.command for result in outcome.ran if result.has_passed]
    if passed or not outcome.failure:
        passed.append(setup)
    return passed


def _is_explained_by_leftovers(failure: Failure, passing: Outcome) -> bool:
    """What an earlier `setup` left may be why it passes now: a dependency that the lane has dropped, for one."""
    return passing.had_leftovers and not failure.had_leftovers


def _report(takeover: Takeover, command: str, failure: Failure, lanes: Sequence[Lane]) -> None:
    events = [e.Flaked(command, failure.output, lane=lane.number) for lane in lanes]
    takeover.record(*events or [e.Flaked(command, failure.output)])


def _fails_on_the_target(takeover: Takeover, command: str) -> bool:
    """If so, the command's failure is explained, and a later pass only means that an outage has ended."""
    verdict = takeover.ws.health.verdict_on(takeover.tip())
    return bool(verdict and verdict.command == command)
