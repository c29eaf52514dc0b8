"""A command that fails and then passes on the same code is flaky, and the person is told so."""

from collections.abc import Sequence

from handoff_takeover.engine.checks.checker import Outcome
from handoff_takeover.engine.context import Failure, Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane


def note(takeover: Takeover, commit: str, outcome: Outcome, lanes: Sequence[Lane] = ()) -> None:
    """Remember a failure, and report the earlier ones that have not come back. `lanes` are those in `commit`."""
    if not (outcome.failure or takeover.failures):
        return
    code = takeover.ws.standing.code_id(commit)
    passed = [each.command for each in outcome.ran if each.status == 0]
    if passed or not outcome.failure:
        passed.append(takeover.config.checks.setup)
    for command in passed:
        earlier = takeover.failures.get((code, command))
        # Leftovers that the failure lacked may be why it passes now: a dependency that the lane dropped, for one.
        if earlier and (earlier.had_leftovers or not outcome.had_leftovers):
            takeover.failures.pop((code, command), None)
            numbers: list[int | None] = [lane.number for lane in lanes]
            takeover.record(*(e.Flaked(command, earlier.output, lane=number) for number in numbers or [None]))
    broken = outcome.failure
    if broken and not _fails_on_the_target(takeover, broken.command):
        takeover.failures[code, broken.command] = Failure(broken.output, outcome.had_leftovers)


def _fails_on_the_target(takeover: Takeover, command: str) -> bool:
    """If so, the command's failure is explained, and a later pass only means that an outage has ended."""
    checked = takeover.ws.standing.checked(takeover.tip())
    return bool(checked and checked.command == command)


def forget_failures(takeover: Takeover) -> None:
    """The failures turned out to have a cause outside the code: an outage, or a log."""
    takeover.failures.clear()
